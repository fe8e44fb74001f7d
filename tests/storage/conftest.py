"""Like the loader's tests, these make and break maps."""

from tests.load.conftest import *  # noqa: F403
