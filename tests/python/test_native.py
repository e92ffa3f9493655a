import os
import subprocess
import sys

import pytest

import rankscope
from rankscope import _native


def run_python(source, code, **environment):
    return subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True,
                          env={**os.environ, "PYTHONPATH": str(source / "python"), **environment})


def test_import_is_lazy(source):
    result = run_python(source, "import rankscope, sys; print(rankscope.__version__, *sys.modules)")
    version, *modules = result.stdout.split()
    assert version.count(".") == 2
    assert "numpy" not in modules and "pandas" not in modules


def test_the_environment_chooses_the_library(source):
    result = run_python(source, "import rankscope; rankscope.__version__",
                        RANKSCOPE_LIBRARY="/missing/librankscope.so")
    assert "/missing/librankscope.so" in result.stderr


def test_errors_become_exceptions(tmp_path):
    with pytest.raises(rankscope.UsageError, match="no-such-option"):
        _native.Context({"no-such-option": 1})
    with pytest.raises(OSError, match="absent.stream"):
        rankscope.pmon.extract_pmon_data(tmp_path / "absent.stream")
    with pytest.raises(ValueError, match="NUL"):
        rankscope.pmon.extract_pmon_data("a\0b")


def test_a_listener_can_raise(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    stream = tmp_path / "job.stream"
    stream.write_text("/ini/A 0 0 0 0 0 0 0 0 0 0\n")
    with _native.Context() as context, pytest.warns(rankscope.DamageWarning) as caught:
        with pytest.raises(KeyboardInterrupt):
            context.call("rks_pmon_read_stream", context, _native.path(stream),
                         context.listener(interrupt), None)
    assert caught[0].filename == __file__
