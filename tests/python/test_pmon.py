import base64
import pickle
import sqlite3
import subprocess
import zlib

import numpy as np
import pytest

import rankscope
from rankscope import pmon


@pytest.fixture
def job(source, tmp_path):
    path = tmp_path / "job.pmon.gz"
    subprocess.run(["bash", source / "tests/pmon/make_tarball.sh", path, "events=3", "leak=64"],
                   check=True)
    return path


def test_tables(job):
    infos, tables = pmon.pmon_load(job)
    assert infos == {"hostname": "node7", "domains_a2d": {"Tracker": "id", "Calo": None}}
    assert list(tables["evt"]) == ["PerfMonSlice", "AthAlgSeq", "Tracker", "Fitter", "Calo"]
    calo = tables["evt"]["Calo"]
    assert calo["cpu"]["cpu"].tolist() == [[1279, 1299, 20], [1379, 1399, 20], [1479, 1499, 20]]
    assert calo["mem"]["vmem"][:, 2].tolist() == [1 / 16] * 3
    assert tables["io"]["std::vector<unsigned long>#Hits"]["r"]["cpu"].tolist() == [1000] * 3
    assert np.isnan(tables["fin"]["AuditorSvc"]["cpu"]["cpu"][0, 2])


def test_spans_across_batches(source, tmp_path):
    path = tmp_path / "long.stream"
    path.write_bytes(subprocess.check_output(
        ["bash", source / "tests/pmon/make_job.sh", "stream", "events=4000"]))
    events = pmon.extract_pmon_data(path)["evt"]["PerfMonSlice"]["cpu"]["cpu"]
    assert events.tolist() == [[1200 + 100 * i, 1300 + 100 * i, 100] for i in range(4000)]


def test_records_come_in_order(job):
    lines = [line.split() for line in pmon.extract_pmon_files(job)["data"] if line[0] == "/"]
    seen = [(step, idx, len(tables[step][name]))
            for step, idx, name, tables in pmon.iextract_pmon_data(job)]
    assert [step for step, _, _ in seen] == [line[0].split("/")[1] for line in lines]
    assert [rows for _, idx, rows in seen if idx is None] == [1, 2, 3]


def test_call_graph(job):
    graph = pmon.build_callgraph(job)
    assert [len(roots) for roots in graph.values()] == [1, 3, 1]
    assert [(node.name, depth) for node, depth in pmon.iter_callgraph(graph["evt"][1])] == [
        ("PerfMonSlice", 0), ("AthAlgSeq", 1), ("Tracker", 2), ("Fitter", 3), ("Calo", 2)]
    tracker = graph["evt"][1][0][0]
    assert tracker.ies("cpu", "cpu", 2) == {"incl": 79, "excl": 10, "self": 69}
    assert tracker.has_index("mem", "rss") and not tracker.has_index("cpu", "cpu", 3)
    assert graph["fin"][0].ies("cpu", "cpu", 2) == {"incl": 45, "excl": 45, "self": 0}


def test_a_crashed_job_warns(job, tmp_path):
    lines = list(pmon.extract_pmon_files(job)["data"])
    (tmp_path / "crash.stream").write_text("".join(lines[:14]) + lines[14][:20])
    with pytest.warns(rankscope.DamageWarning) as caught:
        event = pmon.build_callgraph(tmp_path / "crash.stream")["evt"][0]
    assert "line 15" in str(caught[0].message)
    assert not event.finished and event.ies("cpu", "cpu", 2) == {"incl": 10, "excl": 10, "self": 0}


def test_both_cachegrind_writers_agree(job, tmp_path):
    domains = {"Calo": "calo"}
    pmon.create_cachegrind_files(job, domains)
    assert domains == {"Calo": "calo"}
    graph = pmon.build_callgraph(job)
    for part, root in ("ini", graph["ini"][0]), ("evt.0002", graph["evt"][2]), \
                      ("fin", graph["fin"][0]):
        pmon.cnv_callgraph_to_cachegrind(root, tmp_path / "one",
                                         {**domains, "PerfMonSlice": "admin"})
        assert (tmp_path / "one").read_text() == (tmp_path / f"job.{part}.cgc.out").read_text()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_metadata_of_any_protocol(protocol, job, tmp_path, program):
    shared = ["twice"]
    value = {"n": [0, 255, 65535, -7, 2 ** 70, 1.5, True, None], (1, "é"): (shared, shared, ())}
    path = tmp_path / "job.pmon.dat"
    with sqlite3.connect(path) as db:
        db.execute("CREATE TABLE shelf (key TEXT PRIMARY KEY NOT NULL, value BLOB)")
        for key, item in ("value", value), ("hostname", "nœud\\é😀"), ("files", map(str, [])):
            db.execute("INSERT INTO shelf VALUES (?, ?)", (key, pickle.dumps(item, protocol)))
    with pytest.warns(rankscope.InputWarning, match="'files' is skipped"):
        assert pmon.extract_pmon_infos(path) == {"value": value, "hostname": "nœud\\é😀"}
    assert "nœud\\é😀" in subprocess.check_output([program, "info", path], encoding="utf-8")


def test_encoding():
    assert pmon.decode("BeJyrLWSIYGRgYEgsZPRmLNYDABlQAwg=") == {"a": 1}
    assert pmon.decode(b"") is None
    value = {"cpu": (1.5, 0.25, "ms"), "names": ["é", None]}
    assert pmon.decode(pmon.encode(value)) == pmon.decode(pmon.encode(value, False)) == value
    assert pickle.loads(zlib.decompress(base64.b64decode(pmon.encode(value)[1:]))) == value


@pytest.mark.parametrize("pickled", [
    pickle.dumps(len, 1), pickle.dumps(len, 4), b"", b"(I1\n", b"Nr\xff\xff\xff\x7f.",
    b"}]Ns.", b"})" + b"\x85" * 100000 + b"Ns."], ids=range(7))
def test_decode_takes_only_data(pickled):
    with pytest.raises(rankscope.Error, match="pickle"):
        pmon.decode(b"R" + zlib.compress(pickled))


@pytest.mark.parametrize("encoded", ["Bé€", b"Rjunk", pmon.encode([1], False)[:-3]])
def test_decode_refuses_other_strings(encoded):
    with pytest.raises(rankscope.FormatError):
        pmon.decode(encoded)
