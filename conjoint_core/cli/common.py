"""What the commands share: reading options, printing and writing."""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from conjoint_core.errors import InputError
from conjoint_core.export import to_csv
from conjoint_core.reading import read_study
from conjoint_core.reading.options import CHOICES, Options
from conjoint_core.study import Study


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def say(text: str, stream: Any = None) -> None:
    """Print, even where the stream's encoding lacks a character, as a Windows pipe may."""
    stream = stream or sys.stdout
    print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def reading_options(options: argparse.Namespace) -> Options:
    if wrong := [given for given in options.role if "=" not in given]:
        raise InputError(f"--role takes COLUMN=ROLE, such as price=linear, not “{wrong[0]}”.")
    roles = dict(given.rsplit("=", 1) for given in options.role)
    return Options(roles, options.sheet, **{name: getattr(options, name) for name in CHOICES})


def read(options: argparse.Namespace) -> Study:
    given = vars(reading_options(options))
    return read_study(options.files, **{name: given[name] for name in ("roles", "sheet", *CHOICES)})


def report(
    options: argparse.Namespace, result: dict[str, Any], lines: list[str], notes: Sequence[str]
) -> None:
    if options.json:
        say(json.dumps({**result, "notes": notes}, indent=2))
    else:
        say("\n".join([*lines, *(f"Note: {note}" for note in notes)]))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table for JSON, with null for what is missing."""
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Write each as a CSV file, and say so."""
    for name, table in tables.items():
        path = folder / f"{name}.csv"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(to_csv(table))
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error
        yield f"Wrote {path}"
