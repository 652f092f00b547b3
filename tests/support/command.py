"""Running the command within a test."""

import json

from conjoint_core.cli import main


def as_json(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
