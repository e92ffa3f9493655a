"""PyDarshan's command line. The exit codes are rankscope's."""

from __future__ import annotations

import argparse
import codecs
import ctypes
import io
import os
import re
import signal
import sys
import tempfile
import warnings
from typing import Any, Sequence

from .. import _native
from .._native import Context, Error, UsageError
from . import __version__, _abi, _stats
from ._log import Log
from .report import HEATMAP_LAYERS, DarshanReport, Patterns, filter_names, printable

DONE, FAILED, USAGE, DAMAGED = range(4)
_HTML = 3  # RKS_REPORT_HTML


def _say(kind: str, message: object) -> None:
    print(f"darshan: {kind}: {printable(str(message))}", file=sys.stderr)


def _filter(args: argparse.Namespace) -> tuple[Patterns, str]:
    return args.include_names or args.exclude_names, "include" if args.include_names else "exclude"


def _write_filtered(context: Context, args: argparse.Namespace, output: str) -> None:
    with Log(args.log_path) as log:
        kept = [*filter_names(log.names(True), *_filter(args)), *HEATMAP_LAYERS]
    conversion = _abi.Conversion(flags=_abi.Conversion.SELECT_IDS, id_count=len(kept),
                                 ids=(ctypes.c_uint64 * len(kept))(*kept))
    context.call("rks_darshan_convert", context, _native.path(args.log_path), _native.path(output),
                 ctypes.byref(conversion))


def _summary(args: argparse.Namespace) -> int:
    name = os.path.basename(args.log_path)
    output = os.path.abspath(args.output or f"{os.path.splitext(name)[0]}_report.html")
    if os.path.exists(output) and os.path.samefile(output, args.log_path):
        raise UsageError(f"{output} is the log itself; choose another --output")
    report = ctypes.c_void_p()
    options = {"read-trace": args.enable_dxt_heatmap}
    with Context(options) as context, tempfile.TemporaryDirectory() as folder:
        source, home = args.log_path, os.getcwd()
        if args.include_names or args.exclude_names:
            _write_filtered(context, args, os.path.join(folder, name))
            # The page names its input, which should not be a temporary path.
            source = name
            os.chdir(folder)
        try:
            context.call("rks_explain", context, (ctypes.c_char_p * 1)(_native.path(source)),
                         ctypes.c_size_t(1), ctypes.byref(report))
            context.call("rks_report_save", report, ctypes.c_int(_HTML), _native.path(output))
        finally:
            os.chdir(home)
            _native.function("rks_report_close", None, ctypes.c_void_p)(report)
        print(f"Saving report at location: {output}")
        return DAMAGED if context.damaged else DONE


def _log_paths(args: argparse.Namespace) -> list[str]:
    paths = list(args.log_paths)
    if args.log_paths_file:
        with open(args.log_paths_file, "rb") as listing:
            lines = listing.read().removeprefix(codecs.BOM_UTF8).splitlines()
        paths += [os.fsdecode(line.strip()) for line in lines if line.strip()]
    if any("\0" in path for path in paths):
        raise UsageError(f"{args.log_paths_file} is not UTF-8 text; save it as that")
    if not paths:
        raise UsageError("name some logs, or a file that lists them with --log_paths_file")
    return paths


def _statistics(args: argparse.Namespace) -> int:
    jobs = args.command == "job_stats"
    selection = _stats.Selection(args.module, *_filter(args))
    table: dict[Any, Any] = {}
    paths, unread = _log_paths(args), 0
    for path in paths:
        try:
            with Log(path) as log:
                (_stats.add_job if jobs else _stats.add_files)(table, log, selection)
        except Error as error:
            _say("skipping a log", error)
            unread += 1
    rows = sorted(table.values(), key=lambda row: (-row[args.order_by], row.get("file", "")))
    rows = rows[:args.limit] if args.limit >= 0 else rows
    if table and args.csv:
        _stats.print_csv(rows, _stats.JOB_COLUMNS if jobs else _stats.FILE_COLUMNS)
    elif table:
        _stats.print_table(rows, _stats.JOB_FIGURES if jobs else _stats.FILE_FIGURES,
                           "job" if jobs else "file")
    return FAILED if unread == len(paths) else DAMAGED if unread else DONE


def _dump(args: argparse.Namespace) -> int:
    Log(args.input).close()  # says why in one line, if it cannot be opened
    with DarshanReport(args.input, read_all=args.command != "name_records") as report:
        if args.command == "info":
            report.info()
        elif args.command == "to_json":
            print(report.to_json())
        else:
            report.read_name_records()
            for id_, name in report.name_records.items():
                print(f"{id_:<20} => {printable(name)}")
    return DONE


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def _add_filters(parser: argparse.ArgumentParser) -> None:
    filters = parser.add_mutually_exclusive_group()
    for verb in "exclude", "include":
        filters.add_argument(f"--{verb}_names", f"-{verb[0]}", action="append", type=_pattern,
                             metavar="REGEX", help=f"{verb} the files whose names match")


def _add_statistics(parser: argparse.ArgumentParser, modules: Sequence[str],
                    figures: Sequence[str]) -> None:
    parser.add_argument("log_paths", nargs="*", metavar="LOG")
    parser.add_argument("--log_paths_file", metavar="FILE", help="a file with a log on each line")
    parser.add_argument("--module", "-m", default="POSIX", choices=modules)
    parser.add_argument("--order_by", "-o", default="total_bytes", choices=figures)
    parser.add_argument("--limit", "-l", type=int, default=-1, help="print only so many rows")
    parser.add_argument("--csv", "-c", action="store_true", help="print CSV")
    parser.set_defaults(run=_statistics)
    _add_filters(parser)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("darshan", description="PyDarshan's commands, by rankscope.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    summary = commands.add_parser("summary", help="write a job's report as one HTML page")
    summary.add_argument("log_path", metavar="LOG")
    summary.add_argument("--output", metavar="FILE", help="default: LOG_report.html")
    summary.add_argument("--enable_dxt_heatmap", action="store_true",
                         help="also read the DXT trace")
    summary.set_defaults(run=_summary)
    _add_filters(summary)
    _add_statistics(commands.add_parser("job_stats", help="a row for each log"), _abi.ACCUMULATED,
                    _stats.JOB_FIGURES)
    _add_statistics(commands.add_parser("file_stats", help="a row for each file, over all logs"),
                    _abi.ACCUMULATED[:-1], _stats.FILE_FIGURES)
    for name, purpose in (("info", "the job and its modules"), ("name_records", "ids and names"),
                          ("to_json", "all records as JSON")):
        dump = commands.add_parser(name, help=purpose)
        dump.add_argument("input", metavar="LOG")
        dump.add_argument("--verbose", "--debug", action="store_true", help="accepted; no effect")
        dump.set_defaults(run=_dump)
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
        except (Error, OSError, ValueError, OverflowError) as error:
            _say("error", error)
            return USAGE if isinstance(error, UsageError) else FAILED
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        _say("warning", message)
    damaged = any(warning.category is _native.DamageWarning for warning in caught)
    return DAMAGED if damaged and code == DONE else code
