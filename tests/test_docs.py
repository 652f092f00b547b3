"""The manual's examples run as written, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest

from conjoint_core.cli import main
from conjoint_core.resources import ROOT
from tests.support.studies import from_text

DOCS = ROOT / "docs"


def examples(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def pages_with(language):
    return [page.name for page in sorted(DOCS.glob("*.md")) if examples(page.name, language)]


@pytest.fixture(autouse=True)
def _beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", pages_with("python"))
def test_python_examples(name, capsys):
    for example in examples(name, "python"):
        exec(example, {"__name__": __name__})
        printed = capsys.readouterr().out
        assert re.search(r"\d", printed)


@pytest.mark.parametrize("name", [name for name in pages_with("sh") if name != "serving.md"])
def test_command_examples(name, tmp_path):
    for line in "".join(examples(name, "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
        assert "--out" not in line or any((tmp_path / "results").iterdir())


def test_data_example():
    assert from_text(examples("data.md", "text")[0]).summary()["choices"] == [0, 1]


@pytest.mark.parametrize("path", [*ROOT.glob("*.md"), *DOCS.glob("*.md")], ids=lambda p: p.name)
def test_links(path):
    for target, heading in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
