"""rankscope.darshan on a log that is put together here."""

import copy
import csv
import json
import os
import pickle
import struct
import subprocess
import sys
import zlib

import pytest

import rankscope
from rankscope import darshan
from rankscope.darshan.cli import main
from rankscope.darshan.backend import cffi_backend

BIG, SMALL, HEAT = 2**63 + 5, 7, 16592106915301738621


def posix(id_, rank, written, seconds):
    ints = dict.fromkeys(darshan.counter_names("POSIX"), 0)
    floats = dict.fromkeys(darshan.fcounter_names("POSIX"), 0.0)
    ints.update(POSIX_WRITES=2, POSIX_BYTES_WRITTEN=written)
    floats.update(POSIX_F_WRITE_TIME=seconds)
    return struct.pack("<Qq69q17d", id_, rank, *ints.values(), *floats.values())


def pack_log(path, named, modules, start=1700000000, nprocs=2):
    """A job of ten seconds. `modules` maps an index to the module's version and records."""
    job = struct.pack("<7q1024s", 1000, start, 0, start + 10, 0, nprocs, 42, b"lib_ver=3.5.0\n")
    names = b"".join(struct.pack("<Q", id_) + name + b"\0" for id_, name in named.items())
    regions = [zlib.compress(job + b"./demo x\nlustre\t/s\0"), zlib.compress(names)]
    extents, versions = [0] * 128, [0] * 64
    for slot, (version, records) in modules.items():
        regions.append(zlib.compress(records))
        extents[2 * slot:2 * slot + 2] = 1328 + sum(map(len, regions[:-1])), len(regions[-1])
        versions[slot] = version
    path.write_bytes(struct.pack("<8s133Q64I", b"3.41", 6567223, 0, 0, 1328 + len(regions[0]),
                                 len(regions[1]), *extents, *versions) + b"".join(regions))
    return path


def write_log(path, seconds=1.0):
    modules = {
        1: (4, posix(BIG, 0, 100, seconds) + posix(BIG, 1, 300, 2 * seconds) + posix(SMALL, 0, 8, 0)
            + posix(99, 0, 1, 0)),
        8: (2, struct.pack("<Q10q16s2q", BIG, -1, 1, 2, 64, 2, 0, 0, 0, -1, 0, b"flash", 5, 6)),
        12: (1, struct.pack("<Q6q4dq", SMALL, 0, 1, 2, 3, 4, 1, 0, 0, 0, 0, 9)),
        13: (1, struct.pack("<Q8q", 1, 0, 0, 1, 2, 3, 4 | 1 << 31, 2, 77)
             + struct.pack("<Q397q", 2, 0, *range(396))),
        15: (1, struct.pack("<Qqd7q", HEAT, 1, 0.5, 2, 0, 0, 10, 20, 1, 2)),
        10: (2, struct.pack("<Qqq64s2q", BIG, 1, 0, b"node", 1, 1)
             + struct.pack("<qqddQqqddQ", 0, 300, 1, 2, 71, 8, 4, 3, 4, 72))}
    return pack_log(path, {BIG: b"/s/big", SMALL: b"=caf\xe9"}, modules)


@pytest.fixture
def path(tmp_path):
    return write_log(tmp_path / "é log.darshan")


@pytest.fixture
def cut(path):
    path.write_bytes(path.read_bytes()[:-20])
    return path


@pytest.mark.filterwarnings("error")
def test_a_module_is_one_frame(path):
    table = darshan.read_module(path, "POSIX")
    assert list(table.columns[:4]) == ["id", "rank", "name", "POSIX_OPENS"]
    assert table["id"].tolist() == [BIG, BIG, SMALL, 99]
    assert table["name"].tolist() == ["/s/big", "/s/big", "=caf\udce9", None]
    assert table["POSIX_F_WRITE_TIME"].tolist() == [1, 2, 0, 0]
    assert darshan.read_module(path, "DXT_POSIX").values.tolist() == [
        [BIG, 1, "/s/big", "node", "write", 0, 300, 1, 2, 71],
        [BIG, 1, "/s/big", "node", "read", 8, 4, 3, 4, 72]]
    assert darshan.read_module(path, "HEATMAP").values.tolist()[1][3:] == [0.5, 1, 20, 2]
    assert darshan.read_module(path, "LUSTRE")["LUSTRE_OST_IDS"][0].tolist() == [5, 6]
    assert darshan.read_module(path, "APXC")["node"].tolist() == [3]
    for absent in "STDIO", "DXT_MPIIO", "APMPI":
        assert darshan.read_module(path, absent).empty
    with pytest.raises(ValueError, match="MPI-IO"):
        darshan.read_module(path, "MPIIO")


def test_a_job_without_io_has_no_names_and_no_rows(tmp_path):
    path = pack_log(tmp_path / "idle.darshan", {}, {})
    assert darshan.log_get_name_records(darshan.log_open(path)) == {}
    assert darshan.read_module(path, "POSIX").empty


def test_each_module_has_its_own_position_and_starts_again(path):
    log = darshan.log_open(os.fsencode(path))
    ranks = []
    for _ in range(6):
        ranks.append((darshan.log_get_record(log, "POSIX") or {}).get("rank"))
        darshan.log_get_record(log, "MDHIM")
    assert ranks == [0, 1, 0, 0, None, 0]
    assert darshan.log_get_record(log, "STDIO") is darshan.log_get_record(log, "nothing") is None
    assert darshan.log_lookup_name_records(log, [BIG, 1]) == {BIG: "/s/big"}
    assert len(darshan.log_get_name_records(log)) == 2
    assert darshan.log_get_apxc_record(log, "APXC", "HEADER")["memory_mode"] == "cache"
    with pytest.raises(KeyError):
        darshan.log_get_apmpi_record(log, "APMPI", "HEADER")
    darshan.log_close(log)
    darshan.log_close(log)
    with pytest.raises(ValueError, match="closed"):
        darshan.log_get_record(log, "POSIX")


def test_a_file_that_is_no_log_gives_a_null_handle(tmp_path, capsys):
    log = darshan.log_open(tmp_path / "missing")
    assert not log["handle"] and "NULL" in repr(log["handle"])
    assert "missing" in capsys.readouterr().err
    assert darshan.log_get_modules(log) == {} and darshan.log_get_record(log, "POSIX") is None
    for call in lambda: darshan.log_get_job(log), lambda: darshan.DarshanReport(__file__):
        with pytest.raises(RuntimeError):
            call()


def test_damage_raises_and_spares_the_other_modules(cut):
    with pytest.warns(rankscope.DamageWarning, match="DXT_POSIX"):
        with pytest.raises(darshan.DamagedLogError, match="DXT_POSIX"):
            darshan.DarshanReport(cut)
        assert len(darshan.read_module(cut, "POSIX")) == 4
        assert len(darshan.read_module(cut, "DXT_POSIX", allow_damage=True)) < 2
        with pytest.raises(darshan.DamagedLogError, match="DXT_POSIX"):
            darshan.log_get_record(darshan.log_open(cut), "DXT_POSIX")


def test_report(path):
    with darshan.DarshanReport(path) as report:
        assert report.log["name_records"] is report.name_records
    assert list(report.records) == ["POSIX", "MDHIM", "DXT_POSIX", "LUSTRE", "APXC"]
    records = report.records["POSIX"]
    untouched = records.to_df()["counters"]
    assert list(untouched.columns[:2]) == ["rank", "id"] and untouched["id"].dtype == "uint64"
    assert [record["rank"] for record in records] == [0, 1, 0]
    assert records.to_df()["counters"].equals(untouched)
    assert records[2].to_df()["fcounters"]["id"].dtype == "int64"
    assert records[1].to_dict()[0]["counters"]["POSIX_BYTES_WRITTEN"] == 300

    report.records["DXT_POSIX"][0]["write_segments"][0]["osts"] = 5
    assert report.records["DXT_POSIX"].to_df()[0]["write_segments"]["osts"].tolist() == [5]
    assert report.records["LUSTRE"].to_df()["components"]["LUSTRE_POOL_NAME"].tolist() == ["flash"]
    assert report.heatmaps["POSIX"].to_df(["read", "write"]).loc[1].tolist() == [11, 22]
    for clone in copy.deepcopy(report), pickle.loads(pickle.dumps(darshan.DarshanReport(path))):
        assert len(clone.records["POSIX"]) == 3
        assert clone.records["LUSTRE"][0]["components"][0]["ost_ids"].tolist() == [5, 6]


def test_report_filters_and_dtypes(path):
    report = darshan.DarshanReport(path, read_all=False)
    report.mod_read_all_records("POSIX", "pandas", filter_patterns=["big$"], filter_mode="include")
    assert report.records["POSIX"][0]["counters"]["POSIX_BYTES_WRITTEN"].tolist() == [100, 300]
    with pytest.raises(ValueError, match="STDIO"):
        report.mod_read_all_records("STDIO")
    records = darshan.DarshanReport(path, dtype="dict").records["POSIX"]
    assert records[1]["counters"]["POSIX_WRITES"] == 2
    assert records.to_df()["counters"].shape == (3, 71)


def test_a_loop_over_reports_keeps_no_file_open(path):
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(20):
        darshan.DarshanReport(path)
    assert len(os.listdir("/proc/self/fd")) <= before


def test_accumulation(path):
    tables = darshan.DarshanReport(path).records["POSIX"].to_df()
    metrics, summary = darshan.accumulate_records(tables, "POSIX", 2)
    assert (metrics.total_bytes, metrics.agg_time_by_slowest) == (408, 2)
    assert [category.count for category in metrics.category_counters] == [2, 0, 2, 0, 1, 0, 1]
    assert (summary["id"], summary["counters"]["POSIX_WRITES"][0]) == (0, 6)
    assert cffi_backend._df_to_rec(tables, "POSIX", 1) == posix(BIG, 1, 300, 2)
    for module, nprocs, error in (("POSIX", 1, ValueError), ("STDIO", 2, ValueError),
                                  ("H5F", 2, RuntimeError)):
        with pytest.raises(error):
            darshan.accumulate_records(tables, module, nprocs)


def test_cffi_structs_have_the_stored_layout():
    pytest.importorskip("cffi")
    ffi = cffi_backend.ffi
    sizes = {"posix_file": 704, "daos_object": 696, "hdf5_dataset": 912, "apmpi_perf_record": 5232}
    assert {name: ffi.sizeof(f"struct darshan_{name}") for name in sizes} == sizes
    pointer = ffi.from_buffer("struct darshan_posix_file *", posix(BIG, 1, 300, 2))
    record = cffi_backend._make_generic_record(pointer, "POSIX", "dict")
    assert (record["id"], record["fcounters"]["POSIX_F_WRITE_TIME"]) == (BIG, 2)


def run(capfdbinary, *arguments, code=0):
    assert main([str(argument) for argument in arguments]) == code
    return capfdbinary.readouterr().out.decode(errors="replace")


def test_statistics(path, tmp_path, capfdbinary):
    slow = write_log(tmp_path / "slow.darshan", seconds=3.0)
    listing = tmp_path / "logs.txt"
    listing.write_text(f"\ufeff{path}\r\n\r\n {slow} \r\n", encoding="utf-8")
    text = run(capfdbinary, "file_stats", "--csv", "--log_paths_file", listing)
    big, small = csv.DictReader(text.splitlines())
    assert list(big.values()) == ["/s/big", "100.0", "8.0", "800", "0", "800", "0", "8", "2"]
    assert small["file"].startswith("'=caf")
    text = run(capfdbinary, "job_stats", "-o", "time_by_slowest", "-l", 1, "-e", "caf", path, slow,
               tmp_path / "missing", code=3)
    assert "slow.darshan: job 42" in text and "400 B" in text and "TOTAL (1 jobs)" in text


def test_listed_paths_keep_their_bytes_in_any_locale(source, path, tmp_path):
    (tmp_path / "logs.txt").write_bytes(os.fsencode(path))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert b"log.darshan,42," in subprocess.check_output(
        [sys.executable, "-m", "rankscope.darshan", "job_stats", "--csv", "--log_paths_file",
         tmp_path / "logs.txt"], env={**os.environ, **ascii_only, "PYTHONPATH": f"{source}/python"})


def test_dumps(path, capfdbinary):
    assert "Processes:      2\n" in run(capfdbinary, "info", path)
    assert f"{BIG}  => /s/big\n" in run(capfdbinary, "name_records", path)
    dump = json.loads(run(capfdbinary, "to_json", path))
    assert dump["records"]["DXT_POSIX"][0]["write_segments"][0]["length"] == 300
    assert run(capfdbinary, "to_json", __file__, code=1) == ""


def test_summary(path, tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    run(capfdbinary, "summary", path)
    assert b"/s/big" in (tmp_path / "é log_report.html").read_bytes().replace(b"\\/", b"/")
    run(capfdbinary, "summary", path, "--exclude_names", "big", "--output", "rest.html",
        "--enable_dxt_heatmap")
    assert b"/s/big" not in (tmp_path / "rest.html").read_bytes().replace(b"\\/", b"/")
    run(capfdbinary, "summary", path, "--output", path, code=2)


def test_the_alias_package(source, path):
    def python(*arguments):
        folders = f"{source}/python:{source}/python/compat"
        return subprocess.check_output([sys.executable, *arguments], text=True,
                                       env={**os.environ, "PYTHONPATH": folders})

    assert "/s/big" in python("-m", "darshan", "name_records", path)
    assert python("-c", "import darshan.backend.cffi_backend as b, darshan, rankscope.darshan as r;"
                  "from darshan.report import DarshanReport;"
                  "print(b is r.backend.cffi_backend, DarshanReport is r.DarshanReport)"
                  ) == "True True\n"
    assert python("-c", """if True:
        import sys, darshan.cli, rankscope.darshan as real
        print("pandas" in sys.modules)
        from darshan.experimental.plots.plot_io_cost import plot_io_cost
        import darshan.cli.summary, darshan.lib.accum, darshan.log_utils
        print(plot_io_cost is darshan.experimental.plots.plot_io_cost, darshan.cli is real.cli,
              darshan.options is real.options, "matplotlib" in sys.modules)
        """) == "False\nTrue True True False\n"
