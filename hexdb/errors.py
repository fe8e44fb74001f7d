"""What hexdb raises and warns of. Each message gives the cause; the hint gives the remedy."""

import sys
import warnings
from importlib import import_module
from types import FrameType, ModuleType


class HexdbError(Exception):
    """The base of every error that a user can put right."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message


class InputError(HexdbError, ValueError):
    """An argument or a file cannot be used as given."""


class NotFoundError(HexdbError, LookupError):
    """A map, layer or profile of that name does not exist."""


class ConflictError(HexdbError):
    """What is stored stands in the way: a name is taken, or costs are out of date."""


class DatabaseError(HexdbError):
    """The database is unreachable, lacks something, or refused the work."""


class MissingExtraError(HexdbError, ImportError):
    """An optional library is not installed."""


class HexdbWarning(UserWarning):
    """hexdb went on by an assumption that the user should know of."""


def warn_user(message: str) -> None:
    """Give a HexdbWarning that points at the user's own line, however deep its cause lies."""
    frame: FrameType | None = sys._getframe()
    level, ours = 1, ("hexdb", "contextlib")
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ours:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, HexdbWarning, stacklevel=level)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, which is not installed.",
            f"Install hexdb with its '{extra}' extra: pip install 'hexdb[{extra}]'",
        ) from error
