"""The `conjoint-lab` command. Each subcommand is a module here."""

import argparse
import runpy
import sys
from collections.abc import Sequence
from typing import NoReturn

from conjoint_core.cli import check, fit, path, simulate
from conjoint_core.cli.common import add_reading_arguments, flag, say, silence
from conjoint_core.errors import ConjointError, QuestionError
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
    add_reading_arguments(reading)
    commands = parser.add_subparsers(title="commands")
    for name, command, purpose in (
        ("check", check, "say how the files are read, and check the data"),
        ("fit", fit, "tune, fit and test a model"),
        ("simulate", simulate, "give the shares of the products in a table"),
        ("path", path, "trace the exact regularization path, of choices or of ratings"),
    ):
        subparser = commands.add_parser(name, parents=[reading], help=purpose)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        try:
            return _run(arguments)
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()  # here, since Python would complain if it failed at the exit
    except BrokenPipeError:
        silence(sys.stdout)
        silence(sys.stderr)
        return 141  # what a shell reports for any program whose reader has gone


def _run(arguments: Sequence[str] | None) -> int:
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
    if options.port:
        sys.argv.append(f"--server.port={options.port}")
    if options.no_browser:
        sys.argv.append("--server.headless=true")
    runpy.run_module("streamlit", run_name="__main__")
