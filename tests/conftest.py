import re

import pytest

from benchmarks.browser import chromium
from conjoint_core import read_study
from conjoint_core.simulation import streaming_study


@pytest.fixture
def table():
    """A small simulated long table, with None, two segments and weights."""
    return streaming_study(respondents=24, seed=3).table.astype(object).fillna("")


@pytest.fixture
def study(table):
    return read_study(table)


@pytest.fixture
def page():
    """A tab that must ask no other host for anything."""
    with chromium() as page:
        asked = []
        page.context.on("request", lambda request: asked.append(request.url))
        yield page
    assert [url for url in asked if not re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url)] == []
