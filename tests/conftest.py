import pytest

from conjoint_core import read_study
from conjoint_core.simulation import streaming_study


@pytest.fixture
def table():
    """A small simulated long table, with None, two segments and weights."""
    return streaming_study(respondents=24, seed=3).table.astype(object).fillna("")


@pytest.fixture
def study(table):
    return read_study(table)
