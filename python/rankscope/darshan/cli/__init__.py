"""PyDarshan's command line. The exit codes are rankscope's."""

from __future__ import annotations

import argparse
import io
import signal
import sys
import warnings
from typing import Sequence

from ... import _native
from ..._native import Error, UsageError
from .. import __version__
from . import file_stats, info, job_stats, name_records, summary, to_json
from ._arguments import DAMAGED, DONE, FAILED, USAGE, say


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("darshan", description="PyDarshan's commands, by rankscope.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    purposes = {summary: "write a job's report as one HTML page", job_stats: "a row for each log",
                file_stats: "a row for each file, over all logs", info: "the job and its modules",
                name_records: "ids and names", to_json: "all records as JSON"}
    for module, purpose in purposes.items():
        module.setup_parser(commands.add_parser(module.__name__.rpartition(".")[2], help=purpose))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", _native.InputWarning)
        try:
            code = int(args.run(args))
            sys.stdout.flush()
        except (Error, OSError, ValueError, OverflowError, ImportError) as error:
            say("error", error)
            return USAGE if isinstance(error, UsageError) else FAILED
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say("warning", message)
    damaged = any(warning.category is _native.DamageWarning for warning in caught)
    return DAMAGED if damaged and code == DONE else code
