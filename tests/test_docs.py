"""The reference's examples run as written."""

import re
import shlex
import shutil

import pytest

from conjoint_core.cli import main
from conjoint_core.resources import ROOT
from tests.helpers import from_text


def example(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def _beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


def test_python_example():
    names = {}
    exec(example("reference.md", "python"), names)
    assert names["utilities"].frame().shape == (300, 17)


def test_simulator_example():
    names = {}
    exec(example("simulator.md", "python"), names)
    assert 0 < names["contest"].share < 0.5


def test_command_examples(tmp_path):
    for line in example("reference.md", "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert (tmp_path / "results" / "utilities.csv").exists()


def test_data_example():
    assert from_text(example("data.md", "text")).summary()["choices"] == [0, 1]
