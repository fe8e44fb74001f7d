"""Building this folder's C into the user's cache, and calling it with NumPy's arrays."""

import ctypes
import hashlib
import logging
import os
import platform
import re
import shlex
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import platformdirs
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

# As PostgreSQL assumes, and no fused multiply-adds: they would round unlike NumPy and PL/pgSQL.
FLAGS = ("-O3", "-fPIC", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno")

_HERE = Path(__file__).parent
_CORE = next(  # in the package once installed, and beside it in a checkout
    path for root in _HERE.parents[:2] if (path := root / "sql" / "native" / "core").is_dir()
)
_LINKING = ("-shared", "-fvisibility=hidden")
_SHARED = ("grid.c", "lattice.c", "projection.c")
_PROTOTYPE = re.compile(r"^KERNEL\n(\w+)\(([^)]*)\)", re.MULTILINE)
_PARAMETER = re.compile(r"(\w+?)(?:_t)? (\*?)\w+(?:,|$)")

log = logging.getLogger("hexdb")


def is_ready() -> bool:
    """Whether the kernels have been built on this machine, and may be used."""
    return os.environ.get("HEXDB_NATIVE") != "0" and bool(_kernels())


def call(name: str, *arguments: Any) -> int:
    """Run a kernel. Each array must have its parameter's type, and lie in one piece."""
    function, types = _kernels()[name]
    values = []
    for argument, dtype in zip(arguments, types, strict=True):
        if dtype is not None and (argument.dtype != dtype or not argument.flags.c_contiguous):
            raise TypeError(f"{name} takes contiguous {dtype}, and was given {argument.dtype}.")
        values.append(argument if dtype is None else argument.ctypes.data)
    if (result := function(*values)) < 0:
        raise MemoryError
    return result


@cache
def build() -> None:
    """Compile the kernels unless that is done. It takes a second or two, once for each release."""
    if os.environ.get("HEXDB_NATIVE") == "0" or _kernels():
        return
    if (compiler := find_compiler()) is None:
        log.info("There is no C compiler: with one, this would run several times as fast.")
        return
    sources = [*sorted(_HERE.glob("*.c")), *(_CORE / name for name in _SHARED)]
    try:
        _path().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_path().parent) as folder:
            draft = Path(folder, _path().name)
            command = [*compiler, *FLAGS, *_LINKING, "-I", _CORE, *sources, "-lm", "-o", draft]
            subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
            draft.replace(_path())  # it appears whole, so builders need no lock
    except (OSError, subprocess.CalledProcessError) as error:
        log.info("Working without C, which is slower: %s", getattr(error, "stderr", error))
    _kernels.cache_clear()


def find_compiler() -> list[str] | None:
    for candidate in filter(None, (os.environ.get("CC", "").strip(), "cc", "gcc", "clang")):
        if shutil.which((command := shlex.split(candidate))[0]):
            return command
    return None


@cache
def _path() -> Path:
    """Named by a checksum of the source, so that the C always matches the Python it came with."""
    sources = [*_HERE.glob("*.[ch]"), *_CORE.glob("*.h"), *(_CORE / name for name in _SHARED)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    return platformdirs.user_cache_path("hexdb") / f"loader-{platform.machine()}-{digest[:12]}.so"


@cache
def _kernels() -> dict[str, tuple[Any, list[np.dtype[Any] | None]]]:
    """Each function, with the type of each parameter that is an array."""
    try:
        library = ctypes.CDLL(str(_path()))
    except OSError:
        return {}
    kernels = {}
    source = "".join(path.read_text("utf-8") for path in _HERE.glob("*.c"))
    for name, text in _PROTOTYPE.findall(source):
        function, parameters = library[name], _PARAMETER.findall(text)
        function.restype = ctypes.c_int64
        function.argtypes = [
            ctypes.c_void_p if is_array else getattr(ctypes, f"c_{kind}")
            for kind, is_array in parameters
        ]
        kernels[name] = function, [np.dtype(kind) if star else None for kind, star in parameters]
    return kernels
