"""Opening text files in whatever encoding they were saved."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from hexdb.errors import InputError
from hexdb.sources.files import Source

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CHUNK_BYTES = 1 << 20


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[TextIO]:
    """The file as text, without a byte-order mark; line ends are left as they are."""
    if source.size == 0:
        raise InputError(f"{source.name} is empty.", "Export or download it again.")
    try:
        with _open_bytes(source) as file:
            codec = codecs.lookup(encoding or _detect(file, source)).name
            file.seek(0)
            with io.TextIOWrapper(
                file, "utf-8-sig" if codec == "utf-8" else codec, newline=""
            ) as text:
                yield text
    except (UnicodeError, LookupError) as error:
        if isinstance(error, KeyError | IndexError):
            raise
        hint = "Give its encoding with --encoding (encoding= in Python), or save it as UTF-8."
        raise source.unreadable(error, hint) from error
    except (OSError, EOFError, zlib.error) as error:
        raise source.unreadable(error, "Check that the file is whole and readable.") from error


def guessed_encoding(file: TextIO, given: str | None) -> str | None:
    """The encoding of an open file, unless it was given or is one of Unicode's."""
    return None if given or file.encoding.startswith("utf") else file.encoding


def _open_bytes(source: Source) -> Any:
    path = Path(source.location)
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _detect(file: Any, source: Source) -> str:
    chunk = file.read(_CHUNK_BYTES)
    for mark, encoding in _MARKS.items():
        if chunk.startswith(mark):
            return encoding
    if chunk.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(
            f"{source.name} is a workbook or an archive, not text.",
            "Give it its true suffix, or save it again as CSV.",
        )
    if chunk.count(0) > len(chunk) / 4:
        return "utf-16-le" if chunk[1::2].count(0) > chunk[::2].count(0) else "utf-16-be"
    decoder = codecs.getincrementaldecoder("utf-8")()
    while chunk:
        try:
            decoder.decode(chunk)
        except UnicodeDecodeError:
            return _guess(chunk)
        chunk = file.read(_CHUNK_BYTES)
    return "utf-8"


def _guess(sample: bytes) -> str:
    """A legacy encoding. Statistics mistake short Western files, so those are tried first."""
    from charset_normalizer import from_bytes

    runs = re.findall(rb"[\x80-\xff]+", sample)
    only_accents = sum(len(run) > 2 for run in runs) <= len(runs) / 10
    if only_accents and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", sample):
        return "cp1252"
    lines = [line for line in sample.splitlines() if not line.isascii()]
    best = from_bytes(b"\n".join(lines)).best()
    return best.encoding if best else "latin-1"
