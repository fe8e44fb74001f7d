"""Files as text, in the encoding that the user names, or else in the one that chardet finds."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hexdb.errors import InputError
from hexdb.sources.files import Source

GIVE_ENCODING = "Give its encoding with --encoding (encoding= in Python), or save it as UTF-8."

# With more to choose from, short Western files are mistaken for others.
_UTF_8 = ("ascii", "utf-8")
_ENCODINGS = (*_UTF_8, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE_BYTES = 16 << 20


def encoding_of(sample: bytes, source: Source) -> str:
    import chardet  # each worker of a load would take a while to import it

    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(
            f"{source.name} is not text: it may be a workbook or an archive.",
            "Give it its true suffix, or save it again as CSV. If it is text, give --encoding.",
        )
    return found["encoding"]


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[TextIO]:
    """The file as text, without a byte-order mark; line ends are left as they are.

    Unless the encoding is named, bad bytes become U+FFFD: their column may never be read.
    """
    try:
        with source.open() as file:
            if not file.peek(1):
                raise InputError(f"{source.name} is empty.", "Export or download it again.")
            codec = codecs.lookup(encoding or encoding_of(file.read(_SAMPLE_BYTES + 1), source))
            file.seek(0)
            name = "utf-8-sig" if codec.name in _UTF_8 else codec.name
            errors = "strict" if encoding else "replace"
            with io.TextIOWrapper(file, name, errors, newline="") as text:
                yield text
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise source.unreadable(error, GIVE_ENCODING) from error
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise source.unreadable(error, "Check that the file is whole and readable.") from error
