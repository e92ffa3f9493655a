"""Finds example logs by their file name. rankscope ships none."""

from __future__ import annotations

import importlib.util
import os
import pathlib
import sys
from typing import Iterator


def _package_folders(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    return list(spec.submodule_search_locations or ()) if spec else []


has_log_repo = bool(_package_folders("darshan_logs"))


def _logs_under(folders: list[str]) -> Iterator[pathlib.Path]:
    for folder in folders:
        yield from sorted(pathlib.Path(folder).absolute().rglob("*.darshan"))


def _provide_logs_repo_filepaths() -> list[str]:
    """Every log of Darshan's collection `darshan_logs`, if that is installed."""
    return [str(path) for path in _logs_under(_package_folders("darshan_logs"))]


def get_log_path(filename: str) -> str:
    """The path of a log under the folders of $DARSHAN_EXAMPLE_LOGS, or in the packages `darshan`
    and `darshan_logs`. Under pytest, a log that `darshan_logs` could supply skips the test."""
    named = filter(None, os.environ.get("DARSHAN_EXAMPLE_LOGS", "").split(os.pathsep))
    for path in _logs_under([*named, *_package_folders("darshan"),
                             *_package_folders("darshan_logs")]):
        if path.name == filename:
            return str(path)
    message = (f"{filename} could not be found; name its folder in DARSHAN_EXAMPLE_LOGS, "
               "or install the package darshan_logs")
    if "pytest" in sys.modules and not has_log_repo:
        sys.modules["pytest"].skip(message)
    raise FileNotFoundError(message)
