import pytest

import hexdb


@pytest.fixture
def globe(load, tx):
    """A small map, through a transaction that is rolled back."""
    return hexdb.connect(tx).map(load(hexdb.Grid(frequency=8), elevation="etopo5").name)
