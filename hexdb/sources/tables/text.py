"""Files as text, in UTF-8, UTF-16 or Windows-1252 unless the user names another encoding."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse
from typing import Any, TextIO

import chardet

from hexdb.errors import InputError
from hexdb.sources.files import Source

# With more to choose from, short Western files are mistaken for others.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE_BYTES = 1 << 16
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def encoding_of(sample: bytes) -> str:
    return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "cp1252"


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[TextIO]:
    """The file as text, without a byte-order mark; line ends are left as they are."""
    try:
        with source.open() as file:
            head = file.read(_SAMPLE_BYTES)
            _check_is_text(head, source)
            codec = codecs.lookup(encoding or encoding_of(_sample(head, file))).name
            file.seek(0)
            errors = "replace" if codec == "cp1252" and not encoding else "strict"
            with io.TextIOWrapper(
                file, "utf-8-sig" if codec == "utf-8" else codec, errors, newline=""
            ) as text:
                yield text
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        hint = "Give its encoding with --encoding (encoding= in Python), or save it as UTF-8."
        raise source.unreadable(error, hint) from error
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise source.unreadable(error, "Check that the file is whole and readable.") from error


def guessed_encoding(codec: str, given: str | None) -> str | None:
    """The encoding in use, unless it was given or is one of Unicode's."""
    return None if given or codec.lower().startswith("utf") else codec


def _check_is_text(head: bytes, source: Source) -> None:
    if not head:
        raise InputError(f"{source.name} is empty.", "Export or download it again.")
    if head.startswith(_WORKBOOKS):
        raise InputError(
            f"{source.name} is a workbook or an archive, not text.",
            "Give it its true suffix, or save it again as CSV.",
        )


def _sample(head: bytes, file: Any) -> bytes:
    """The start of the file, and the next stretch that is not plain ASCII, which may be late."""
    stretches = iter(partial(file.read, _SAMPLE_BYTES), b"")
    return head + next(filterfalse(bytes.isascii, stretches), b"") + file.read(64)
