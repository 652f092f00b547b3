"""The `conjoint-lab` command."""

import argparse
import json
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from conjoint_core.errors import ConjointError, InputError, QuestionError
from conjoint_core.evaluation.analysis import NO_SIGNAL, Assessment, assess, estimate
from conjoint_core.evaluation.metrics import Predictions, chance
from conjoint_core.evaluation.tuning import tune
from conjoint_core.export import to_csv
from conjoint_core.models import MODELS
from conjoint_core.models.base import Model
from conjoint_core.models.fits import Detail
from conjoint_core.reading import read_study
from conjoint_core.reading.options import CHOICES
from conjoint_core.reading.roles import Role
from conjoint_core.resources import ROOT
from conjoint_core.study import Study

_LEVELS_SHOWN = 15
_DETAIL_ROWS = 12


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"conjoint-lab: {message}. See “{self.prog} --help”.\n")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _model_flags() -> dict[str, tuple[Callable[[str], object], str]]:
    """Every model's settings and options: how to read each, and its help."""
    options = {o.name: (o.parse, f"{n}: {o.advice}") for n, m in MODELS.items() for o in m.options}
    users: dict[str, dict[str, None]] = {}
    for name, kind in MODELS.items():
        variants = [kind().with_settings({o.name: x}) for o in kind.options for x in o.choices]
        for setting in (setting for model in [kind(), *variants] for setting in model.settings):
            users.setdefault(setting.name, {})[name] = None
    return {
        s: (float, f"for {', '.join(of)} (default: tuned)") for s, of in users.items()
    } | options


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
    for name, (parse, advice) in _model_flags().items():
        add(_flag(name), dest=name, type=parse, metavar="x", help=advice)
    add(
        "--holdout",
        type=int,
        metavar="N",
        help="test on everyone's last N tasks (default: a fifth)",
    )
    add("--out", type=Path, metavar="DIR", help="write utilities.csv and the like here")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except QuestionError as error:
        _say(
            f"conjoint-lab: {error.explain(_flag(error.option) + ' ')}",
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


def _model(options: argparse.Namespace) -> tuple[Model, dict[str, list[float]]]:
    """The model that was asked for, and its settings that are not to be tuned."""
    given = {n: value for n in _model_flags() if (value := getattr(options, n)) is not None}
    model, own = MODELS[options.model](), [option.name for option in MODELS[options.model].options]
    model = model.with_settings({name: given.pop(name) for name in own if name in given})
    for name in sorted(given.keys() - model.parameters.keys()):
        takes = ", ".join(map(_flag, [*own, *model.parameters])) or "no settings"
        raise InputError(f"{_flag(name)} does not apply: “{model.title}” takes {takes}.")
    return model.with_settings(given), {name: [value] for name, value in given.items()}


def _fit(options: argparse.Namespace) -> None:
    model, fixed = _model(options)
    study = _read(options)
    if len(fixed) < len(model.settings):
        model = tune(study, model, grid=fixed, holdout=options.holdout).best
    tested, final = assess(study, model, options.holdout), estimate(study, model)
    holdout, fit, details = tested.holdout, final.fit, final.details
    result = {
        "model": options.model,
        "options": {option.name: getattr(model, option.name) for option in model.options},
        "parameters": model.parameters,
        "objective": fit.objective,
        "duality_gap": fit.duality_gap,
        "hit_rate_in": tested.in_sample.hit_rate().value,
        "hit_rate_validation": tested.validation.hit_rate().value,
        "hit_rate_holdout": holdout and holdout.hit_rate().value,
        "rlh_holdout": holdout and holdout.rlh(),
        "scale": final.scale,
        **{d.name: json.loads(d.table.reset_index().to_json(orient="records")) for d in details},
    }
    lines = [str(model)]
    if fit.objective is not None:
        gap = "" if fit.duality_gap is None else f" (duality gap {fit.duality_gap:.0e})"
        lines.append(f"Objective on all tasks: {fit.objective:.6g}{gap}")
    lines += [*_hit_rates(tested), *map(_preview, details)]
    if options.out:
        tables = {"utilities": final.utilities.frame(), **{d.name: d.table for d in details}}
        for name, table in tables.items():
            lines.append(f"Wrote {_write(options.out / f'{name}.csv', to_csv(table))}")
    _report(options, result, lines, [*study.notes, *fit.notes, *[NO_SIGNAL] * (final.scale == 0)])


def _preview(detail: Detail) -> str:
    shown = detail.table.head(_DETAIL_ROWS).reset_index().round(3).to_string(index=False)
    rest = len(detail.table) - _DETAIL_ROWS
    more = f"\n… and {rest:,} more rows, which --out and --json give." * (rest > 0)
    return f"{detail.title}. {detail.explanation}\n{shown}{more}"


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
    guess = chance(tested.honest.study).hit_rate().value
    return [*lines, f"  Chance     {guess:.1%}"]


def _write(path: Path, content: bytes) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    return path
