"""The command `to_json`."""

from __future__ import annotations

import argparse

from ._arguments import DONE, add_input, open_report, parsed


def setup_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Prints all records as JSON"
    parser.set_defaults(run=main)
    add_input(parser)


def main(args: argparse.Namespace | None = None) -> int:
    with open_report(parsed(args, setup_parser).input, read_all=True) as report:
        print(report.to_json())
    return DONE
