"""Damaging exports and project files at random, and checking what is read from them."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conjoint_core import InputError, QuestionError, Study, read_ratings, read_study
from conjoint_core.project import open_project, to_bytes
from conjoint_core.reading.files import Upload
from conjoint_core.resources import ROOT
from tests.support import exports

CELLS = (
    *("", "0", "1", "2", "3", "4", "9", "-1", "-99", "01", "1.0", "1.299", "1,5", "99999999"),
    *("1e99", "1e999", "1e-320", "-1e308", "9" * 30, "9" * 5000, "nan", "inf", "²", "٣", "①"),
    *("NA", "None", "yes", "x", "A", "(blank)", "test", "fixed", "$", '"', ";", " ", "\n", "İß"),
    *("task", "id", "chosen", "version", "weight", "none", "holdout", "price_1", "Row", "Answer"),
)
VALUES: tuple[Any, ...] = (
    *(None, True, 0, 1, -1, 2, 0.5, 1e308, -1e308, 10**30, 2**40, [], {}, [""], [[]], {"x": 1}),
    *("", "x", "nan", "inf", "1", "\ud800", "linear", "levels", "none", "answer", "dual-response"),
    *("weight", "holdout", "time", "segment", "ignore", "hb", "kernel", "best", "(blank)"),
)
_MOST_QUESTIONS = 8


def damage_bytes(content: bytes, rng: random.Random) -> bytes:
    """As a bad disk or a broken download would."""
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at, size = rng.randrange(len(data) + 1), rng.choice([1, 1, 1, 4, 40])
        new = [rng.randbytes(size)] * 4 + [bytes(size), b"\xff" * size, b""]
        data[at : at + size] = rng.choice(new)
    return bytes(data[: rng.randrange(4 * len(data) + 1)])


def damage_cells(rows: list[list[str]], rng: random.Random) -> list[list[str]]:
    """As a careless edit would: to cells, whole columns, rows and the header."""
    for _ in range(rng.randint(1, 3)):
        line, source = rng.choice([rows[0], *[rng.choice(rows)] * 3]), rng.choice(rows)
        at = rng.randrange(len(line) + 1 if rng.random() < 0.1 else max(len(line), 1))
        cell = rng.choice([rng.choice(CELLS)] * 2 + [rng.choice(source or CELLS)])
        match rng.randrange(10):
            case 0:
                rows.insert(rng.randrange(len(rows) + 1), list(line))
            case 1:
                rows = [other for other in rows if rng.random() < 0.9 or other is rows[0]]
            case 2:
                rows = rows[: rng.choice([2, 3, 5, rng.randint(1, len(rows))])]
            case 3:
                rows = [other[:at] + other[at + 1 :] for other in rows]
            case 4 | 5:
                share = rng.choice([0.3, 0.9, 1])
                for other in (other for other in rows[1:] if rng.random() < share):
                    other[at : at + 1] = [cell]
            case 6:
                rows = [
                    [*other, *([cell] if other is rows[0] else other[at:][:1])] for other in rows
                ]
            case _:
                line[at : at + 1] = [cell]
    return rows


def damage_text(content: bytes, rng: random.Random) -> bytes:
    text = content.decode(errors="replace")
    separator = max(",; ", key=text.partition("\n")[0].count)
    lines = [line.split(separator) for line in text.splitlines()]
    return "\n".join(map(separator.join, damage_cells(lines, rng))).encode()


def _places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Each container in a JSON document with each of its keys; of a long list, only the start."""
    keys = node if isinstance(node, dict) else range(len(node[:9])) if type(node) is list else ()
    for key in keys:
        yield node, key
        yield from _places(node[key])


def damage_json(content: bytes, rng: random.Random) -> bytes:
    """Valid JSON with a wrong value: an odd one, another field's, a repeat or none."""
    document = json.loads(content)
    places = list(_places(document))
    (node, key), (other, other_key) = rng.choice(places), rng.choice(places)
    match rng.randrange(8):
        case 0:
            del node[key]
        case 1 if isinstance(node, list):
            node.append(node[key])
        case 2:
            node[key] = json.loads(json.dumps(other[other_key]))
        case _:
            alike = [value for value in VALUES if isinstance(value, type(node[key]))]
            node[key] = rng.choice(alike if rng.random() < 0.7 else VALUES)
    return json.dumps(document).encode()


def damage_xml(content: bytes, rng: random.Random) -> bytes:
    """One attribute or cell gets another value."""
    spots = list(re.finditer(rb'(?<==")[^"]*|(?<=>)[^<>]+(?=</)', content))
    if not spots:
        return damage_bytes(content, rng)
    spot, new = rng.choice(spots), rng.choice([rng.choice(CELLS).encode(), rng.choice(spots)[0]])
    return content[: spot.start()] + new + content[spot.end() :]


def damage_archive(content: bytes, rng: random.Random) -> bytes:
    """A sound zip archive with one damaged member."""
    members = exports.members(content)
    likely = [name for name in members if name.endswith(("json", "sheet1.xml", "content.xml"))]
    name = rng.choice([*members, *likely * len(members)])
    edit = {".json": damage_json, ".csv": damage_text}.get(Path(name).suffix, damage_xml)
    members[name] = (edit if rng.random() < 0.9 else damage_bytes)(members[name], rng)
    return exports.zipped(members)


def damage(upload: Upload, rng: random.Random) -> Upload:
    edits = {".csv": damage_text, ".cho": damage_text}
    edits |= dict.fromkeys([".xlsx", ".ods", ".conjoint"], damage_archive)
    edit = (
        edits.get(Path(upload.name).suffix, damage_bytes) if rng.random() < 0.85 else damage_bytes
    )
    return Upload(upload.name, edit(upload.content, rng))


def check_study(study: Study, fewest: int = 2) -> None:
    """What compiled code takes for granted."""
    assert (study.task_sizes >= fewest).all()
    assert ((study.chosen >= 0) & (study.chosen < study.task_sizes)).all()
    assert study.task_starts[-1] == len(study.codes) == len(study.is_none)
    assert study.respondent_starts[-1] == study.n_tasks > 0
    assert len(study.task_counts) == study.n_respondents == len(set(study.respondents))
    assert (study.codes < [len(each.levels) for each in study.attributes]).all()
    assert (study.codes >= -1).all()
    assert np.isfinite(study.weights_or_ones.sum())
    assert all(np.isfinite(np.var(each.values or 0)) for each in study.attributes if each.linear)


def choices(files: Sequence[Upload], **options: str) -> None:
    check_study(read_study(files, **options))


def ratings(files: Sequence[Upload], **options: str) -> None:
    found = read_ratings(files, **options)
    check_study(found.study, fewest=1)
    assert 0 <= found.ranks.min() < found.ranks.max() < len(found.labels) == len(found.values)


def project(files: Sequence[Upload]) -> None:
    """What opens can also be saved."""
    found = open_project(files[0])
    check_study(found.study)
    to_bytes(found)


@dataclass(frozen=True)
class Seed:
    """Sound files, and how they are read."""

    files: Sequence[Upload]
    read: Callable[..., None] = choices

    def outcome(self, case: str) -> str:
        """Damage one file, and answer any questions. Raises unless “read” or “refused”."""
        rng, files, options = random.Random(case), list(self.files), dict[str, str]()
        place = rng.randrange(len(files))
        files[place] = damage(files[place], rng)
        for _ in range(_MOST_QUESTIONS):
            try:
                self.read(files, **options)
            except QuestionError as asked:
                options[asked.option] = rng.choice(list(asked.answers))
            except InputError as error:
                if not str(error).endswith("."):
                    raise
                return "refused"
            else:
                return "read"
        raise AssertionError(f"These answers did not settle the questions: {options}.")


def simulated_seeds() -> dict[str, Seed]:
    table = exports.small_table()
    seeds = {name: Seed(layout(table)) for name, layout in exports.LAYOUTS.items()}
    seeds |= {name: Seed([made], ratings) for name, made in exports.rated().items()}
    saved = ROOT / "tests" / "data" / "simulated_version_1.conjoint"
    return seeds | {"project": Seed([Upload(saved.name, saved.read_bytes())], project)}
