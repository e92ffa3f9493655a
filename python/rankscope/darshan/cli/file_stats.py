"""The command `file_stats`."""

from __future__ import annotations

import argparse

from .. import _abi
from . import _stats
from ._arguments import parsed


def setup_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Prints a row for each file, over all logs"
    parser.set_defaults(run=main)
    _stats.add_arguments(parser, _abi.ACCUMULATED[:-1], _stats.FILE_FIGURES)


def main(args: argparse.Namespace | None = None) -> int:
    return _stats.run(parsed(args, setup_parser), jobs=False)
