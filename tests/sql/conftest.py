import pytest

from tests.databases import engine_for, scratch_database
from tests.sql import sample


@pytest.fixture(scope="session")
def sample_url():
    """The sample database, with a plain owner and an empty search path. Do not change its maps."""
    with scratch_database(managed=True) as url:
        sample.fill(url)
        yield url


@pytest.fixture(scope="session")
def sample_answers(sample_url):
    with engine_for(sample_url).connect() as connection:
        return sample.answers(connection)
