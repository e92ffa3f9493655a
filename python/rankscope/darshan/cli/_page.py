"""The page that follows PyDarshan's summary: one HTML file with its pictures inside."""

from __future__ import annotations

import html
import os

from .._text import printable
from ..backend.cffi_backend import get_lib_version
from ..report import DarshanReport, Patterns
from ._figures import ReportFigure, figures_of

_STYLE = """\
body { max-width: 1100px; margin: 2em auto; padding: 0 1em; font-family: system-ui, sans-serif; }
h2 { margin-top: 1.5em; border-bottom: 1px solid #ccc; }
.figures { display: flex; flex-wrap: wrap; gap: 1em 3em; }
figure { max-width: 100%; margin: 0; }
img { max-width: 100%; }
table { margin-bottom: 0.5em; border-collapse: collapse; }
th, td { padding: 0.25em 0.8em; border-bottom: 1px solid #e4e4e4; text-align: left; }
th { white-space: nowrap; }
td { overflow-wrap: anywhere; }
.incomplete { color: red; }
figcaption, small { font-size: 0.85em; line-height: 1.4; color: #555; }
"""
_INCOMPLETE = ('<span class="incomplete">&#x26A0; Records are missing: the recorder ran out of '
               'room</span>')


def _text(value: object) -> str:
    return html.escape(printable(str(value)))


def _table(rows: dict[str, list[str]]) -> str:
    """The labels and cells are HTML."""
    lines = [f"<tr><th>{label}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n"
             for label, cells in rows.items()]
    return f"<table>\n{''.join(lines)}</table>"


def _figure(figure: ReportFigure) -> str:
    colour = "" if figure.fig_html else f' style="color: {figure.text_only_color}"'
    return (f'<figure style="width: {figure.fig_width}px"><h3>{figure.fig_title}</h3>\n'
            f"{figure.fig_html or ''}\n<figcaption{colour}>{figure.fig_description}</figcaption>"
            "</figure>\n")


class ReportData:
    """The parts of the page. A script may change them before it calls html()."""

    def __init__(self, log_path: str, enable_dxt_heatmap: bool = False,
                 filter_patterns: Patterns = None, filter_mode: str = "exclude") -> None:
        self.log_path, self.enable_dxt_heatmap = log_path, enable_dxt_heatmap
        self.report = report = DarshanReport()
        report.open(log_path)
        report.read_name_records(filter_patterns, filter_mode)
        report.read_all_generic_records()
        if "HEATMAP" in report.modules:
            report.read_all_heatmap_records()
        if enable_dxt_heatmap:
            report.read_all_dxt_records()

        command = self.get_full_command(report)
        program = command if command == "N/A" else os.path.basename(command.split()[0])
        self.header = f"{program} ({report.start_time.date()})"
        self.footer = f"Drawn by rankscope, with the interface of PyDarshan {get_lib_version()}"
        self.stylesheet = _STYLE
        self.metadata_table, self.module_table = self._job_table(), self._module_table()
        self.figures = list(figures_of(report, enable_dxt_heatmap))
        self.sections: dict[str, list[ReportFigure]] = {}
        for figure in self.figures:
            if figure.fig_html or not figure.fig_func:
                self.sections.setdefault(figure.section_title, []).append(figure)

    @staticmethod
    def get_full_command(report: DarshanReport) -> str:
        command: str = report.metadata["exe"]
        return "Anonymized" if command.isdigit() else command if command.strip() else "N/A"

    @staticmethod
    def get_runtime(report: DarshanReport) -> str:
        return f"{report.metadata['job']['run_time']:.4f}"

    def _job_table(self) -> str:
        report, job = self.report, self.report.metadata["job"]
        facts = {"Job ID": job["jobid"], "User ID": job["uid"], "# Processes": job["nprocs"],
                 "Run time (s)": self.get_runtime(report), "Start Time": report.start_time,
                 "End Time": report.end_time, "Command Line": self.get_full_command(report)}
        return _table({label: [_text(value)] for label, value in facts.items()})

    def _module_table(self) -> str:
        job = self.report.metadata["job"]
        facts = {"Log Filename": os.path.basename(self.log_path),
                 "Runtime Library Version": job["metadata"].get("lib_ver", "unknown"),
                 "Log Format Version": job["log_ver"]}
        rows = {label: [_text(value), ""] for label, value in facts.items()}
        for mod, stored in self.report.modules.items():
            rows[f"{mod} (ver={stored['ver']}) Module Data"] = [
                f"{stored['len'] / 1024:.2f} KiB", _INCOMPLETE if stored["partial_flag"] else ""]
        return _table(rows)

    def html(self) -> str:
        sections = {"Job Summary": self.metadata_table,
                    "Darshan Log Information": self.module_table}
        for title, figures in self.sections.items():
            sections[title] = f'<div class="figures">\n{"".join(map(_figure, figures))}</div>'
        body = "".join(f"<section>\n<h2>{title}</h2>\n{content}\n</section>\n"
                       for title, content in sections.items())
        return (f'<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
                f'<meta name="viewport" content="width=device-width">\n'
                f"<title>{_text(self.header)}</title>\n<style>\n{self.stylesheet}</style>\n"
                f"<h1>{_text(self.header)}</h1>\n{body}"
                f"<p><small>{_text(self.footer)}</small></p>\n</html>\n")
