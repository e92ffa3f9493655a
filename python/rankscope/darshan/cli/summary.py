"""The command `summary`, which writes rankscope's report or a page of PyDarshan's charts."""

from __future__ import annotations

import argparse
import ctypes
import os
import shutil
import tempfile
from typing import TYPE_CHECKING, Any

from ... import _native
from ..._native import Context, UsageError
from .. import _abi
from .._log import Log
from ..report import HEATMAP_LAYERS, filter_names
from ._arguments import DAMAGED, DONE, add_filters, name_filter, parsed

if TYPE_CHECKING:
    from ._figures import ReportFigure
    from ._page import ReportData

__all__ = ["ReportData", "ReportFigure", "main", "setup_parser"]

_HTML = 3  # RKS_REPORT_HTML


def __getattr__(name: str) -> Any:
    """The charts load on first use, since nothing else on the command line needs pandas."""
    if name in ("ReportData", "ReportFigure"):
        from . import _page
        return getattr(_page, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def setup_parser(parser: argparse.ArgumentParser) -> None:
    parser.description = "Writes one log's report as an HTML page."
    parser.set_defaults(run=_command)
    parser.add_argument("log_path", type=str, metavar="LOG")
    parser.add_argument("--output", metavar="FILE", help="default: LOG_report.html")
    parser.add_argument("--enable_dxt_heatmap", action="store_true", help="also read the DXT trace")
    parser.add_argument("--charts", action="store_true",
                        help="draw PyDarshan's charts instead of rankscope's report")
    add_filters(parser)


def _output(args: argparse.Namespace) -> str:
    stem = os.path.splitext(os.path.basename(args.log_path))[0]
    output: str = os.path.abspath(args.output or f"{stem}_report.html")
    if os.path.exists(output) and os.path.samefile(output, args.log_path):
        raise UsageError(f"{output} is the log itself; choose another --output")
    return output


def _save(page: str, output: str) -> None:
    """A file is replaced only by a whole page. A device or pipe is written as it is."""
    if os.path.exists(output) and not os.path.isfile(output):
        with open(output, "w", encoding="utf-8") as stream:
            stream.write(page)
        return
    output = os.path.realpath(output)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(output)) as folder:
        with open(os.path.join(folder, "page"), "w", encoding="utf-8") as stream:
            stream.write(page)
        if os.path.exists(output):
            shutil.copymode(output, stream.name)
        os.replace(stream.name, output)


def main(args: argparse.Namespace | None = None) -> int:
    """Writes the page of charts, as scripts that call this function expect."""
    from ._page import ReportData
    args = parsed(args, setup_parser)
    output = _output(args)
    _save(ReportData(args.log_path, args.enable_dxt_heatmap, *name_filter(args)).html(), output)
    print(f"Wrote {output}")
    return DONE


def _write_filtered(context: Context, args: argparse.Namespace, output: str) -> None:
    with Log(args.log_path) as log:
        kept = [*filter_names(log.names(True), *name_filter(args)), *HEATMAP_LAYERS]
    conversion = _abi.Conversion(flags=_abi.Conversion.SELECT_IDS, id_count=len(kept),
                                 ids=(ctypes.c_uint64 * len(kept))(*kept))
    context.call("rks_darshan_convert", context, _native.path(args.log_path), _native.path(output),
                 ctypes.byref(conversion))


def _command(args: argparse.Namespace) -> int:
    if args.charts:
        Log(args.log_path).close()  # says why in one line, if it cannot be opened
        return main(args)
    name, output = os.path.basename(args.log_path), _output(args)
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
        print(f"Wrote {output}")
        return DAMAGED if context.damaged else DONE
