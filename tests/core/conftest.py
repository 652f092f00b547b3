"""Fixtures that several of the core's packages use."""

import pytest

from tests.support import exports


@pytest.fixture
def forced(table):
    """No None, and a verdict on every pick."""
    shown = exports.products(table)
    shown = shown.assign(chosen=(shown.alternative == 1 + (shown.task * shown.respondent) % 3) * 1)
    return shown.assign(buys=(shown.task + shown.respondent) % 4 > 0)
