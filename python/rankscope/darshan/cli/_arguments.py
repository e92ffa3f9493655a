"""What the commands share: their exit codes, which are rankscope's, and some arguments."""

from __future__ import annotations

import argparse
import re
import sys
from typing import Callable

from .._log import Log
from .._text import printable
from ..report import DarshanReport, Patterns

DONE, FAILED, USAGE, DAMAGED = range(4)


def say(kind: str, message: object) -> None:
    print(f"darshan: {kind}: {printable(str(message))}", file=sys.stderr)


def name_filter(args: argparse.Namespace) -> tuple[Patterns, str]:
    return args.include_names or args.exclude_names, "include" if args.include_names else "exclude"


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def add_filters(parser: argparse.ArgumentParser) -> None:
    filters = parser.add_mutually_exclusive_group()
    for verb in "exclude", "include":
        filters.add_argument(f"--{verb}_names", f"-{verb[0]}", action="append", type=_pattern,
                             metavar="REGEX", help=f"{verb} the files whose names match")


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="LOG")
    parser.add_argument("--verbose", "--debug", action="store_true", help="accepted; no effect")


def parsed(args: argparse.Namespace | None,
           setup_parser: Callable[[argparse.ArgumentParser], None]) -> argparse.Namespace:
    """The arguments that a caller gave, or else those of the command line."""
    if args is not None:
        return args
    parser = argparse.ArgumentParser()
    setup_parser(parser)
    return parser.parse_args()


def open_report(path: str, read_all: bool) -> DarshanReport:
    Log(path).close()  # says why in one line, if it cannot be opened
    return DarshanReport(path, read_all=read_all)
