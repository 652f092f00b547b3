"""The `conjoint-lab` command."""

import argparse
import json
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from conjoint_core.errors import ConjointError, InputError, QuestionError
from conjoint_core.evaluation.analysis import NO_SIGNAL, Assessment, assess, estimate
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.evaluation.tuning import tune
from conjoint_core.export import to_csv
from conjoint_core.models import MODELS
from conjoint_core.reading import read_study
from conjoint_core.reading.options import CHOICES
from conjoint_core.reading.roles import Role
from conjoint_core.resources import ROOT
from conjoint_core.study import Study

_SETTINGS = {setting.name: setting for model in MODELS.values() for setting in model.settings}
_LEVELS_SHOWN = 15


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"conjoint-lab: {message}. See “{self.prog} --help”.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="conjoint-lab",
        description="Choice-based conjoint analysis. Without a command, starts the dashboard.",
    )
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.set_defaults(run=_dashboard)

    reading = _Parser(add_help=False)
    add = reading.add_argument
    add("files", nargs="+", metavar="FILE", help="CSV or Excel, a row per alternative shown")
    add(
        "--role",
        action="append",
        default=[],
        metavar="COLUMN=ROLE",
        help=f"correct a guess; the roles are {', '.join(Role)}",
    )
    add("--sheet", help="the workbook sheet to read (default: the longest)")
    add("--decimal", choices=CHOICES["decimal"], metavar="MARK", help="the decimal mark, . or ,")
    add("--unanswered", choices=CHOICES["unanswered"], help="what a task without a choice means")
    add("--bad-tasks", choices=CHOICES["bad_tasks"], help="leave out faulty tasks")
    add("--json", action="store_true", help="print the result as JSON")

    commands = parser.add_subparsers(title="commands")
    check = commands.add_parser("check", parents=[reading], help="say how the files are read")
    check.set_defaults(run=_check)
    fit = commands.add_parser("fit", parents=[reading], help="tune, fit and test a model")
    fit.set_defaults(run=_fit)
    add = fit.add_argument
    add("--model", choices=MODELS, default="svm")
    for name, setting in _SETTINGS.items():
        add(f"--{name}", type=float, metavar="x", help=f"{setting.meaning} (default: tuned)")
    add(
        "--holdout",
        type=int,
        metavar="N",
        help="test on everyone's last N tasks (default: a fifth)",
    )
    add("--out", type=Path, metavar="DIR", help="write utilities.csv to this folder")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except QuestionError as error:
        _say(
            f"conjoint-lab: {error.explain('--' + error.option.replace('_', '-') + ' ')}",
            sys.stderr,
        )
        return 1
    except ConjointError as error:
        _say(f"conjoint-lab: {error}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _say(text: str, stream: Any = None) -> None:
    """Print, even where the stream's encoding lacks a character, as a Windows pipe may."""
    stream = stream or sys.stdout
    print(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream)


def _dashboard(options: argparse.Namespace) -> None:
    sys.argv = ["streamlit", "run", str(ROOT / "app.py")]
    sys.argv += [f"--server.port={options.port}"] if options.port else []
    sys.argv += ["--server.headless=true"] if options.no_browser else []
    runpy.run_module("streamlit", run_name="__main__")


def _read(options: argparse.Namespace) -> Study:
    if wrong := [given for given in options.role if "=" not in given]:
        raise InputError(f"--role takes COLUMN=ROLE, such as price=linear, not “{wrong[0]}”.")
    return read_study(
        options.files,
        roles=dict(given.rsplit("=", 1) for given in options.role),
        sheet=options.sheet,
        **{name: getattr(options, name) for name in CHOICES},
    )


def _report(
    options: argparse.Namespace, result: dict[str, Any], lines: list[str], notes: Sequence[str]
) -> None:
    if options.json:
        _say(json.dumps({**result, "notes": notes}, indent=2))
    else:
        _say("\n".join([*lines, *(f"Note: {note}" for note in notes)]))


def _check(options: argparse.Namespace) -> None:
    study = _read(options)
    result = study.summary()
    lines = [
        f"{study.n_respondents:,} respondents answered {study.n_tasks:,} tasks.",
        f"Choices by position: {' '.join(map(str, result['choices']))}; None: {result['none']}",
    ]
    for attribute in study.attributes:
        levels = attribute.levels
        listed = " | ".join(levels[:_LEVELS_SHOWN]) + " | …" * (len(levels) > _LEVELS_SHOWN)
        described = f"linear, {levels[0]} to {levels[-1]}" if attribute.linear else listed
        lines.append(f"  {attribute.name}: {described}")
    result["linear"] = [attribute.name for attribute in study.attributes if attribute.linear]
    result["segments"] = list(study.segments)
    lines += [f"Segments: {', '.join(result['segments'])}"] if result["segments"] else []
    _report(options, result, lines, study.notes)


def _fit(options: argparse.Namespace) -> None:
    given = {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}
    model = MODELS[options.model]().with_settings(given)
    study = _read(options)
    if len(given) < len(model.settings):
        fixed = {name: [value] for name, value in given.items()}
        model = tune(study, model, grid=fixed, holdout=options.holdout).best
    tested = assess(study, model, options.holdout)
    final = estimate(study, model)
    holdout, gap = tested.holdout, final.fit.duality_gap
    result = {
        "parameters": model.parameters,
        "objective": final.fit.objective,
        "duality_gap": gap,
        "hit_rate_in": tested.in_sample.hit_rate().value,
        "hit_rate_validation": tested.validation.hit_rate().value,
        "hit_rate_holdout": holdout and holdout.hit_rate().value,
        "rlh_holdout": holdout and holdout.rlh(),
        "scale": final.scale,
    }
    lines = [
        f"{model.title}: {model.describe()}",
        f"Objective on all tasks: {final.fit.objective:.6g} (duality gap {gap:.0e})",
        *_hit_rates(tested),
    ]
    notes = [*study.notes, *([NO_SIGNAL] if final.scale == 0 else [])]
    if options.out:
        path = _write(options.out / "utilities.csv", to_csv(final.utilities.frame()))
        lines.append(f"Wrote {path}")
    _report(options, result, lines, notes)


def _hit_rates(tested: Assessment) -> list[str]:
    def line(name: str, predictions: Predictions) -> str:
        return f"  {name:<11}{predictions.hit_rate()}"

    lines = [
        "Hit rates",
        line("In sample", tested.in_sample),
        line("Validation", tested.validation),
    ]
    if tested.holdout:
        lines.append(f"{line('Holdout', tested.holdout)}; RLH {tested.holdout.rlh():.3f}")
    guess = chance((tested.holdout or tested.validation).study).hit_rate().value
    return [*lines, f"  Chance     {guess:.1%}"]


def _write(path: Path, content: bytes) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    return path
