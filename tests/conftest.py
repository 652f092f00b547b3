from uuid import uuid4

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


@pytest.fixture(autouse=True)
def keep_folder(tmp_path_factory, monkeypatch):
    """No test touches the work that is kept for whoever runs it."""
    folder = tmp_path_factory.getbasetemp() / "kept" / uuid4().hex
    monkeypatch.setenv("CONJOINT_LAB_KEEP_DIR", str(folder))
    monkeypatch.delenv("CONJOINT_LAB_KEEP_DAYS", raising=False)
    return folder
