"""The command `name_records`."""

from __future__ import annotations

import argparse

from .._text import printable
from ._arguments import DONE, add_input, open_report, parsed


def setup_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Prints the ids and their names"
    parser.set_defaults(run=main)
    add_input(parser)


def main(args: argparse.Namespace | None = None) -> int:
    with open_report(parsed(args, setup_parser).input, read_all=False) as report:
        report.read_name_records()
        for id_, name in report.name_records.items():
            print(f"{id_:<20} => {printable(name)}")
    return DONE
