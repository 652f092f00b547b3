"""`--out` destroys nothing, and leaves one whole run."""

import errno
import hashlib
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from conjoint_core.cli import main
from conjoint_core.cli.output import Outputs, checked_folder
from conjoint_core.errors import InputError
from conjoint_core.project import open_project
from conjoint_core.resources import ROOT

FIT = "fit survey.csv --C 1 --theta 8 --out d"
FIT_FILES = {"utilities.csv", "buyers.csv", "project.conjoint", "report.xlsx", "report.html"}
D = Path("d")


@pytest.fixture(autouse=True)
def _beside_a_survey(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("survey.csv", index=False)
    Path("ids.txt").write_text("1\n2\n")
    D.mkdir()


@pytest.fixture
def run(capsys):
    def printed(command, status=0):
        assert main(command.split()) == status
        return "".join(capsys.readouterr())

    return printed


def visible(folder=D):
    return {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}


def contents(folder=D):
    return {
        entry.relative_to(folder).as_posix(): entry.read_bytes() if entry.is_file() else None
        for entry in folder.rglob("*")
    }


def write(**files):
    outputs = Outputs("fit", always=("a",), sometimes=("b", "c"))
    return checked_folder(D, outputs, []).write(files)


@pytest.mark.parametrize(
    ("command", "name"),
    [("check", "counts.csv"), ("fit", "excluded.csv"), ("path", "predictions.csv")],
)
@pytest.mark.parametrize("spelling", ["{} --out d", "link.csv --out d", "{} --out linked"])
def test_the_runs_own_data_is_refused(run, command, name, spelling):
    Path("survey.csv").rename(D / name)
    Path("link.csv").symlink_to(D / name)
    Path("linked").symlink_to(D)
    before = contents()
    assert "is this run's data" in run(f"{command} {spelling.format(D / name)}", status=1)
    assert contents() == before


@pytest.mark.parametrize("command", ["check", "fit", "path"])
def test_the_folder_is_checked_before_anything_is_read(run, command):
    assert "cannot be written" in run(f"{command} missing.csv --out survey.csv/d", status=1)
    assert "cannot be opened" in run(f"{command} missing.csv --out new", status=1)
    assert not Path("new").exists()


def test_a_saved_project_and_an_edited_output_are_moved_aside(run):
    run(FIT)
    saved = {"project.conjoint": b"three scenarios", "utilities.csv": b"edited"}
    for name, content in saved.items():
        (D / name).write_bytes(content)
    notes = json.loads(run(f"{FIT} --json"))["notes"]
    assert contents(D / "earlier-1") == saved
    assert any(str(D / "earlier-1") in note and "project.conjoint" in note for note in notes)
    assert visible() == FIT_FILES | {"earlier-1"}


def test_three_commands_share_a_folder_and_each_clears_its_own_stale_files(run):
    path = "path survey.csv --respondent 3 --out d"
    run("check survey.csv --flags --out d")
    run("fit survey.csv --model logit --exclude-ids ids.txt --out d")
    run(path)
    first = visible()
    for command in ("check survey.csv --out d", FIT, path):
        assert "Moved" not in run(command)
    assert visible() < first
    assert first - visible() == {
        "flagged.csv",
        "excluded.csv",
        "standard_errors.csv",
        "utilities_unscaled.csv",
    }


def test_a_folder_without_a_record_keeps_its_run_in_a_subfolder(run):
    run("fit survey.csv --model logit --exclude-ids ids.txt --out d")
    (D / ".conjoint-lab-fit.json").unlink()
    earlier = contents()
    assert "Moved to" in run(FIT)
    assert contents(D / "earlier-1") == earlier
    assert visible() == FIT_FILES | {"earlier-1"}


def test_a_project_is_refitted_into_its_own_folder(run):
    run(FIT)
    project = (D / "project.conjoint").read_bytes()
    run("fit d/project.conjoint --C 4 --out d")
    assert contents(D / "earlier-1") == {"project.conjoint": project}
    assert open_project(D / "project.conjoint").model.C == 4


def test_the_list_of_exclusions_may_be_the_folders_own(run):
    again, listed = f"{FIT} --exclude-ids d/excluded.csv", D / "excluded.csv"
    run(f"{FIT} --exclude-ids ids.txt")
    run(again)
    assert visible() == FIT_FILES | {"excluded.csv"}
    listed.write_text("respondent,why\n3,too fast\n")
    assert json.loads(run(f"{again} --json"))["excluded"] == ["3"]
    assert (D / "earlier-1" / "excluded.csv").read_text() == "respondent,why\n3,too fast\n"
    listed.write_text("respondent\n")
    run(again)
    assert listed.read_text() == "respondent\n"


def test_a_file_that_is_neither_ours_nor_in_the_way_stays():
    (D / "b").write_bytes(b"mine")
    write(a=b"1")
    write(a=b"2")
    assert visible() == {"a", "b"}


def test_edits_are_kept_even_in_stale_files_and_never_replace_each_other():
    for edit in (b"first", b"second"):
        write(a=b"1", b=b"1")
        (D / "b").write_bytes(edit)
        write(a=b"2")
    assert visible() == {"a", "earlier-1", "earlier-2"}
    assert [(D / f"earlier-{n}" / "b").read_bytes() for n in (1, 2)] == [b"first", b"second"]


def test_nothing_is_written_through_a_link():
    (D / "a").symlink_to(Path("ids.txt").resolve())
    write(a=b"new")
    assert Path("ids.txt").read_text() == "1\n2\n"
    assert (D / "earlier-1" / "a").is_symlink()


@pytest.mark.parametrize(
    ("record", "is_proof"),
    [
        ('{"version": 1, "sha256": {"a": "DIGEST", "../outside": "DIGEST"}}', True),
        ('{"version": 2, "sha256": {"a": "DIGEST"}}', False),
        ('{"version": 1, "sha', False),
    ],
)
def test_the_stored_record(record, is_proof):
    for file in (D / "a", Path("outside")):
        file.write_bytes(b"old")
    digest = hashlib.sha256(b"old").hexdigest()
    (D / ".conjoint-lab-fit.json").write_text(record.replace("DIGEST", digest))
    write(a=b"new")
    assert (D / "earlier-1" / "a").exists() != is_proof
    assert Path("outside").exists()


@pytest.mark.parametrize(
    ("method", "fault", "takes_effect"),
    [
        ("write_bytes", OSError(errno.ENOSPC, "No space left on device"), True),
        ("rename", OSError(errno.EACCES, "Permission denied"), False),
        ("rename", KeyboardInterrupt(), False),
        ("rename", KeyboardInterrupt(), True),
    ],
)
def test_a_fault_at_any_step_leaves_the_earlier_run_whole(method, fault, takes_effect):
    write(a=b"1", b=b"1", c=b"1")
    (D / "a").write_bytes(b"edited")
    before, real = contents(), getattr(Path, method)

    def failing_at(step):
        calls = itertools.count()

        def call(*arguments):
            if next(calls) != step:
                return real(*arguments)
            if takes_effect:
                real(*arguments)
            raise fault

        return call

    for step in range({"write_bytes": 4, "rename": 8}[method]):
        failing = mock.patch.object(Path, method, failing_at(step))
        with failing, pytest.raises((InputError, KeyboardInterrupt)):
            write(a=b"2", b=b"2", new=b"2")
        assert contents() == before


def test_ctrl_c_while_the_report_is_made_changes_nothing(run):
    run(FIT)
    before = contents()
    with mock.patch("conjoint_core.report.files", side_effect=KeyboardInterrupt):
        run(f"{FIT} --exclude-ids ids.txt", status=130)
    assert contents() == before


def started(command, **streams):
    script = "import sys; from conjoint_core.cli import main; sys.exit(main())"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}
    arguments = [sys.executable, "-c", script, *command.split()]
    return subprocess.run(arguments, env=environment, stderr=subprocess.PIPE, **streams)


@pytest.mark.parametrize(
    "command", [FIT, "check survey.csv --json", "path survey.csv --respondent 3", "--help"]
)
@pytest.mark.slow
def test_a_reader_that_has_gone_is_no_error(command):
    reading, writing = os.pipe()
    os.close(reading)
    ran = started(command, stdout=writing)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (141, b"")
    assert visible() == (FIT_FILES if command == FIT else set())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.slow
def test_printing_to_a_full_disk_is_one_message():
    with Path("/dev/full").open("wb") as full:
        ran = started("check survey.csv", stdout=full)
    assert (ran.returncode, ran.stderr.count(b"\n")) == (1, 1)
    assert b"cannot be printed" in ran.stderr


def test_there_may_be_no_standard_output_at_all():
    with mock.patch("sys.stdout", None):
        assert main(["check", "survey.csv", "--out", "d"]) == 0
    assert visible() == {"counts.csv", "left_out.csv"}
