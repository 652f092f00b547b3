"""The `conjoint-lab` command. Each subcommand is a module here."""

import argparse
import runpy
import sys
from collections.abc import Sequence
from typing import NoReturn

from conjoint_core.cli import check, fit, path
from conjoint_core.cli.common import flag, say
from conjoint_core.errors import ConjointError, QuestionError
from conjoint_core.reading.options import CHOICES
from conjoint_core.reading.roles import Role
from conjoint_core.resources import ROOT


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
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV or Excel, a row per alternative shown or rated",
    )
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
    for name, command, purpose in (
        ("check", check, "say how the files are read"),
        ("fit", fit, "tune, fit and test a model"),
        ("path", path, "trace the exact path of ordinal regression on ratings or choices"),
    ):
        own = commands.add_parser(name, parents=[reading], help=purpose)
        own.set_defaults(run=command.run)
        if command is not check:
            command.add_arguments(own)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except QuestionError as error:
        say(
            f"conjoint-lab: {error.explain(flag(error.option) + ' ')}",
            sys.stderr,
        )
        return 1
    except ConjointError as error:
        say(f"conjoint-lab: {error}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _dashboard(options: argparse.Namespace) -> None:
    sys.argv = ["streamlit", "run", str(ROOT / "app.py")]
    sys.argv += [f"--server.port={options.port}"] if options.port else []
    sys.argv += ["--server.headless=true"] if options.no_browser else []
    runpy.run_module("streamlit", run_name="__main__")
