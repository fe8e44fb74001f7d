"""Warnings about files, of which a folder of tiles would otherwise give thousands."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from hexdb.errors import HexdbWarning


def warn(message: str) -> None:
    warnings.warn(message, HexdbWarning, stacklevel=2)


@contextmanager
def one_warning_of_each_kind() -> Iterator[None]:
    """Of the warnings that one line of code gives, pass on the first, and count the rest."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    kinds = defaultdict(list)
    for warning in caught:
        kinds[warning.filename, warning.lineno].append(warning)
    for first, *rest in kinds.values():
        more = f" The same goes for {len(rest):,} more." if rest else ""
        warnings.warn_explicit(
            f"{first.message}{more}", first.category, first.filename, first.lineno
        )
