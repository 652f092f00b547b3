"""The dashboard without a browser: empty, and with a study loaded."""

import pytest

from tests.support import pages


@pytest.fixture
def app():
    return pages.started()


@pytest.fixture
def loaded(app, table):
    return pages.upload(app, table)
