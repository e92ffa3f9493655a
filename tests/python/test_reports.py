"""rankscope.report, diff and view, and the examples of their manual pages."""

import html
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import urllib.request

import pytest

import rankscope


def command_json(program, *arguments):
    return json.loads(subprocess.run([program, *map(str, arguments), "--json"], check=True,
                                     capture_output=True).stdout)


def fetch(url):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60)


@pytest.fixture(scope="module")
def inputs(program, source, demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    dd = ["dd", "if=/dev/zero", "of=zeros", "bs=4096", "count=3"]
    for command in ([program, "record", "--dxt", "-o", "dd.darshan", "--", *dd],
                    [program, "record", "--trace", "-o", "recording", "--", *dd],
                    [program, "convert", demo, "-o", "demo.pv3dbin"],
                    ["gzip", "-k", "dd.darshan"],
                    [sys.executable, source / "tests/chrome/make_job.py", "torch", "cause=loader"]):
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
    shutil.make_archive(folder / "demo", "gztar", demo.parent, demo.name)
    shutil.make_archive(folder / "torch", "zip", folder, "torch")
    return folder


@pytest.mark.parametrize("name", ["dd.darshan", "dd.darshan.gz", "recording", "demo.pv3dbin",
                                  "demo.tar.gz", "torch", "torch.zip"])
def test_each_kind_gives_what_the_commands_give(program, inputs, name, tmp_path):
    path = inputs / name
    report = rankscope.report(path)
    assert dict(report) == command_json(program, "report", path)
    assert dict(rankscope.diff(path, path)) == command_json(program, "diff", path, path)
    for table in report.tables:
        found = report
        for key in table.split("."):
            found = found[key]
        assert len(report.table(table)) == len(found)
    with rankscope.open_trace(path, tmp=tmp_path) as trace:
        assert trace.time_profile(3)["exclusive"].sum() == pytest.approx(
            trace.intervals["exclusive"].sum())
        assert len(trace.intervals["start"]) > 0
    assert os.listdir(tmp_path) == []


def test_a_perfmon_file(program, shared):
    path = max((shared / "data/pmon").rglob("*.pmon.gz"), key=os.path.getsize)
    assert dict(rankscope.report(path)) == command_json(program, "report", path)


def test_the_readers_open_packed_inputs_too(inputs):
    log = rankscope.darshan.DarshanReport(str(inputs / "dd.darshan.gz"))
    assert log.records["POSIX"].to_df()["counters"]["POSIX_BYTES_WRITTEN"].sum() == 12288
    with rankscope.otf2.reader.open(inputs / "demo.tar.gz") as trace:
        last = list(trace.definitions.locations)[-1]
        assert sum(1 for _ in trace.events(last)) == last.number_of_events > 0


def test_the_files_of_one_run(inputs):
    files = sorted((inputs / "torch").iterdir())
    assert rankscope.report(files)["gpus"] == rankscope.report(*files)["gpus"]
    assert rankscope.report(files).table("findings").id[0] == "data_loader"
    assert set(rankscope.open_trace(files).locations["rank"]) == {0, 1, 2, 3}


def test_tables_and_forms(program, demo):
    report = rankscope.report(demo, ranks=range(96, 112), begin=0.001, raw_clocks=True)
    assert report["ranks"] == 16 and report["begin_s"] == 0.001
    assert report.table("findings")["moment.rank"][0] == 105
    assert report.table("by_rank").waiting_s.sum() == pytest.approx(report["waiting_s"])
    assert report.table("time_s").time_s["useful"] == report["time_s"]["useful"]
    with pytest.raises(KeyError, match="no table 'ranks'; it has .*regions"):
        report.table("ranks")
    assert str(report) == subprocess.run(
        [program, "report", demo, "--ranks", "96-111", "--begin", "1ms", "--raw-clocks"],
        check=True, capture_output=True, text=True).stdout
    page = re.fullmatch('<iframe srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_())[1]
    assert html.unescape(page) == report.html and report["findings"][0]["id"] in report.html
    assert pickle.loads(pickle.dumps(report)) == report


def test_mistakes_and_damage(demo, tmp_path):
    with pytest.raises(rankscope.UsageError, match="name an input"):
        rankscope.report([])
    with pytest.raises(rankscope.UsageError, match="unknown option --rank"):
        rankscope.report(demo, rank=3)
    with pytest.raises(rankscope.UsageError, match="two runs"):
        rankscope.diff(demo)
    for job in (rankscope.report, rankscope.view):
        with pytest.raises(rankscope.FileError, match="absent"):
            job(tmp_path / "absent")
    shutil.copytree(demo, tmp_path / "cut")
    os.remove(tmp_path / "cut/traces/7.evt")
    with pytest.warns(rankscope.DamageWarning, match="7.evt"):
        assert rankscope.report(tmp_path / "cut")["complete"] is False


def test_ctrl_c_cancels_a_job_and_waits_for_its_end(demo):
    """The job reports over and over, so only cancelling ends it."""
    from rankscope import _native
    context = _native.Context()
    interrupted = threading.Event()
    outcome = []

    def job():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        interrupted.wait(60)
        while not outcome:
            try:
                _native.call("rks_explain", context, _native.paths([demo]),
                             _native.ctypes.c_size_t(1), None)
            except rankscope.Error as error:
                outcome.append(str(error))

    def interrupt(*_):
        interrupted.set()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            context._interruptibly(job)
    finally:
        signal.signal(signal.SIGINT, before)
    assert "cancel" in outcome[0].lower() or "interrupt" in outcome[0].lower()


def test_the_viewer_may_be_framed_and_ends_at_close(inputs, monkeypatch):
    with rankscope.view(inputs / "torch.zip", height=500) as viewer:
        assert f'<iframe src="{viewer.url}"' in viewer._repr_html_()
        with fetch(viewer.url) as page:
            assert "frame-ancestors" not in str(page.headers)
        viewer.wait()
        with fetch(viewer.url + "report/0.json") as report:
            assert json.load(report)["findings"][0]["id"] == "data_loader"
    assert viewer._repr_html_() is None
    with pytest.raises(rankscope.UsageError, match="closed"):
        viewer.wait()

    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ann/")
    with rankscope.view(inputs / "dd.darshan", allow_host="hub.example", embed=False) as viewer:
        port, token = re.search(r":(\d+)/(.*)", viewer.url).groups()
        assert f'src="/user/ann/proxy/{port}/{token}"' in viewer._repr_html_()
        with fetch(viewer.url) as page:
            assert "frame-ancestors 'self'" in str(page.headers)


def test_python_ends_and_forks_with_open_inputs(source, inputs, tmp_path):
    script = """
import os, sys, rankscope
rankscope.view(sys.argv[1], tmp=sys.argv[2])
trace = rankscope.open_trace(sys.argv[1], tmp=sys.argv[2])
if os.fork() == 0:
    sys.exit()
assert os.wait()[1] == 0 and len(trace.waits["start"]) > 0 and trace.complete
"""
    subprocess.run([sys.executable, "-c", script, inputs / "demo.tar.gz", tmp_path], check=True,
                   env={**os.environ, "PYTHONPATH": str(source / "python")}, timeout=120)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("page, until", [("python-reports.md", None),
                                         ("python-traces.md", "## Events")])
def test_the_examples_of_the_manual_run(source, demo, page, until, tmp_path, monkeypatch, capsys):
    text = (source / "docs" / page).read_text()
    (tmp_path / "heat").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall("```python\n(.*?)```", text.split(until)[0] if until else text,
                              re.DOTALL)), {})
    assert "MPI_" in capsys.readouterr().out
