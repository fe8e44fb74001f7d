"""These tests are of the C kernels, and need a server that has them or can build them."""

import os
import shutil

import pytest

from hexdb.db import native
from tests.databases import is_managed


@pytest.fixture(scope="session", autouse=True)
def _native(db):
    if is_managed() or os.environ.get("HEXDB_NATIVE") == "0" or not shutil.which("cc"):
        pytest.skip("runs without the C kernels")
    native.install(db.link)  # raises the compiler's words, where `init` only fell back
