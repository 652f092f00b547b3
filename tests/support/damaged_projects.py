"""Damaged project files, by the words that their refusal must hold."""

import json

from tests.support import exports
from tests.support.exports import members
from tests.support.projects import (
    VERSION_1,
)


def rezipped(name, edit):
    parts = members(VERSION_1.read_bytes())
    parts[name] = edit(parts[name])
    return exports.zipped({own: content for own, content in parts.items() if content})


def with_json(**changes):
    return rezipped("project.json", lambda text: json.dumps(json.loads(text) | changes))


DAMAGE = {
    "cut short": VERSION_1.read_bytes()[:-40],
    "no data.csv": rezipped("data.csv", lambda _: None),
    "not the ones that were saved": rezipped("data.csv", lambda t: b"\n".join(t.split(b"\n")[:-5])),
    "is not from 0 to": rezipped("data.csv", lambda text: text[:-1] + b"999\n"),
    "too few or too many": rezipped("data.csv", lambda text: text + b"1,2\n"),
    "no valid number": rezipped("data.csv", lambda text: text[:-1] + b"x\n"),
    "a row of numbers": rezipped("utilities.csv", lambda t: b"\n".join(t.split(b"\n")[:3])),
    "holdout must be": with_json(holdout=12),
    "no respondent": with_json(excluded=["nobody"]),
    "no model": with_json(model={"name": "oracle", "values": {}}),
    "C must lie": with_json(model={"name": "svm", "values": {"C": -1}}),
    "no rule": with_json(plan={"rule": "luck"}),
    "Expected `array`": with_json(tunings=3),
    "newer Conjoint Lab": with_json(version=99, data="anything"),
}
