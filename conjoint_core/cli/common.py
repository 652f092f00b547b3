"""What the commands share: reading options and printing."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from conjoint_core.errors import InputError
from conjoint_core.project import Project, open_project
from conjoint_core.project.reading import ChoiceReading
from conjoint_core.reading.files import load_file, lone_project
from conjoint_core.reading.options import CHOICES, ENCODINGS, Options
from conjoint_core.reading.roles.role import Role


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def say(text: str, stream: Any = None) -> None:
    """Print, even where the stream's encoding lacks a character, as a Windows pipe may."""
    stream = stream or sys.stdout
    if stream is None:  # closed before the command started
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        silence(stream)
        raise InputError(f"The result cannot be printed: {error.strerror}.") from error


def silence(stream: Any) -> None:
    """Discard what a failed stream still holds, which Python would try again at the exit."""
    if stream is not None:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, Excel, SPSS, Stata or .cho; several, in any order; or a project",
    )
    add("--json", action="store_true", help="print the result as JSON")
    add = parser.add_argument_group("corrections to how the files are read").add_argument
    add(
        "--role",
        "--roles",
        action="append",
        default=[],
        metavar="COLUMN=ROLE",
        help=", ".join(Role),
    )
    add("--sheet", help="the workbook sheet to read")
    add("--encoding", choices=ENCODINGS, metavar="NAME", help=", ".join(ENCODINGS))
    add("--separator", choices=CHOICES["separator"], help="between the cells of a text file")
    add("--decimal", choices=CHOICES["decimal"], metavar="MARK", help="the decimal mark, . or ,")
    add("--layout", choices=CHOICES["layout"], help="for files that could be several")
    add("--answers", metavar="A|B|…", help="the answer columns in task order, or the exercise")
    add("--dual-responses", metavar="A|B|…", help="the dual-response columns in task order")
    add("--version-column", metavar="COLUMN", help="says which design version a person saw")
    add("--alternatives", metavar="A|B|…", help="a wide file's, as its answers count them")
    add(
        "--attributes",
        action="append",
        default=[],
        metavar="NAME=A;B;…",
        help="an attribute's columns in a wide file, by task and then by alternative",
    )
    add("--catalogue", metavar="COLUMN", help="whose products a further file describes; or “no”")
    add("--none", metavar="LABEL", help="what means None; “no” if there was none")
    add("--would-buy", metavar="A|B|…", help="the dual responses that mean so; or “ignore”")
    add("--unanswered", choices=CHOICES["unanswered"], help="what a task without a choice means")
    add("--bad-tasks", choices=CHOICES["bad_tasks"], help="leave out faulty tasks")
    add("--unfinished", choices=CHOICES["unfinished"], help="people who did not finish")
    add(
        "--levels",
        nargs=2,
        action="append",
        default=[],
        metavar=("ATTRIBUTE", "OLD=NEW|…"),
        help="new names or real prices for its levels, in the order wanted",
    )


def _new_names(text: str) -> dict[str, str]:
    """“1=Red|2=Blue” as {"1": "Red", "2": "Blue"}. A level without “=” gets an empty name."""
    items = (item.partition("=") for item in text.split("|"))
    return {old: new for old, _, new in items}


def reading_options(options: argparse.Namespace) -> Options:
    if wrong := [given for given in options.role if "=" not in given]:
        raise InputError(f"--role takes COLUMN=ROLE, such as price=linear, not “{wrong[0]}”.")
    given = {field.name: getattr(options, field.name, None) for field in fields(Options)}
    given["roles"], given["attributes"] = "|".join(options.role), "|".join(options.attributes)
    given["levels"] = {name: _new_names(items) for name, items in options.levels}
    return Options(**given)  # type: ignore[arg-type]


def read(options: argparse.Namespace) -> Project:
    """Open the files if they are a saved project; otherwise start a new project from them."""
    given, uploads = reading_options(options), [load_file(Path(file)) for file in options.files]
    if saved := lone_project(uploads):
        return open_project(saved).corrected(given)
    return Project().with_reading(ChoiceReading.of(uploads, given))


def report(
    options: argparse.Namespace, result: dict[str, Any], lines: list[str], notes: Sequence[str]
) -> None:
    """Print the `result` as JSON under --json, and otherwise the `lines`; then the notes."""
    if options.json:
        say(json.dumps({**result, "notes": notes}, indent=2))
    else:
        say("\n".join([*lines, *(f"Note: {note}" for note in notes)]))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table for JSON, with null for what is missing."""
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))
