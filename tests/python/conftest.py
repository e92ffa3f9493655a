import os
import pathlib
import sys

import pytest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "python"))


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
