import os
import pathlib
import subprocess
import sys

import pytest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "python"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RANKSCOPE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def source():
    return SOURCE


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files."""
    folder = SOURCE.parent / "shared"
    if not (folder / "data").is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("../shared is missing")
    return folder


@pytest.fixture(scope="session")
def program():
    """The rankscope binary."""
    return os.environ.get("RANKSCOPE", str(SOURCE / "build" / "rankscope"))


@pytest.fixture(scope="session")
def demo(program, tmp_path_factory):
    """The trace of `rankscope demo`, in which rank 105 is late once."""
    folder = tmp_path_factory.mktemp("demo") / "heat"
    subprocess.run([program, "demo", folder], check=True, capture_output=True)
    return folder
