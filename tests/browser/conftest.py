"""The browser that these tests drive."""

import re

import pytest

from tests.support.browser import chromium


@pytest.fixture
def page():
    """A tab that must ask no other host for anything."""
    with chromium() as page:
        asked = []
        page.context.on("request", lambda request: asked.append(request.url))
        yield page
    assert [url for url in asked if not re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url)] == []
