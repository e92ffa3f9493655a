"""PyDarshan's aggregators, operations, tables and plots, on logs that are put together here."""

import argparse
import datetime
import io
import struct
import sys

import numpy as np
import pandas as pd
import pytest

from rankscope import darshan
from rankscope.darshan import log_utils
from rankscope.darshan.cli import job_stats, main, summary
from rankscope.darshan.experimental import plots
from rankscope.darshan.experimental.plots import (data_access_by_filesystem, heatmap_handling,
                                                  plot_common_access_table, plot_dxt_heatmap)
from rankscope.darshan.experimental.plots.plot_io_cost import get_io_cost_df
from rankscope.darshan.experimental.transforms import dxt2png
from rankscope.darshan.lib import accum
from test_darshan import BIG, HEAT, SMALL, pack_log

HOME, OUT = "/home$_$<b>/in", "/scratch/out.h5"
NAMES = {BIG: OUT.encode(), SMALL: HOME.encode(), 8: b"<STDOUT>"}


def record(module, id_, rank, **counters):
    ints, floats = ([counters.pop(name.partition("_")[2], 0) for name in names]
                    for names in (darshan.counter_names(module), darshan.fcounter_names(module)))
    assert not counters
    return struct.pack(f"<Qq{len(ints)}q{len(floats)}d", id_, rank, *ints, *floats)


def trace(rank, host, writes, reads):
    return (struct.pack("<Qqq64s2q", BIG, rank, 0, host, len(writes), len(reads))
            + b"".join(struct.pack("<qqdd", *call) for call in writes + reads))


def write_job(path, start=1700000000, nprocs=2):
    """Ten seconds, in which two ranks write one file, and rank 0 reads another and prints."""
    posix = [
        record("POSIX", BIG, 0, WRITES=4, SEQ_WRITES=3, BYTES_WRITTEN=4096, SIZE_WRITE_1K_10K=4,
               MAX_BYTE_WRITTEN=4095, MMAPS=-1, FSYNCS=1, FDSYNCS=2, ACCESS1_ACCESS=1024,
               ACCESS1_COUNT=4, F_WRITE_TIME=2, F_WRITE_START_TIMESTAMP=1, F_WRITE_END_TIMESTAMP=4),
        record("POSIX", BIG, 1, WRITES=2, BYTES_WRITTEN=2048, SIZE_WRITE_1K_10K=2, MMAPS=-1,
               MAX_BYTE_WRITTEN=6143, ACCESS2_ACCESS=1024, ACCESS2_COUNT=2, F_WRITE_TIME=4,
               F_WRITE_START_TIMESTAMP=2, F_WRITE_END_TIMESTAMP=6),
        record("POSIX", SMALL, 0, READS=5, STATS=7, MMAPS=1, BYTES_READ=50, SIZE_READ_0_100=5,
               MAX_BYTE_READ=49, ACCESS1_ACCESS=10, ACCESS1_COUNT=5, F_READ_TIME=1)]
    return pack_log(path, NAMES, {
        1: (4, b"".join(posix)),
        8: (2, struct.pack("<Q10q16s2q", BIG, -1, 1, 2, 64, 2, 0, 0, 0, -1, 0, b"flash", 5, 6)),
        9: (2, record("STDIO", 8, 0, WRITES=1, BYTES_WRITTEN=1, F_META_TIME=0.5)),
        10: (1, trace(0, b"a", [(0, 4096, 1, 5)], [(0, 10, 5.5, 5.5)])
             + trace(1, b"b", [(4096, 2048, 4.5, 6)], [])),
        15: (1, struct.pack("<Qqd7q", HEAT, 1, 5, 2, 0, 0, 10, 20, 1, 2))},
        start=start, nprocs=nprocs)


@pytest.fixture
def path(tmp_path):
    return write_job(tmp_path / "job.darshan")


@pytest.fixture(params=["unread", "numpy", "dict"])
def report(request, path):
    """Records take another form once somebody has looked at them."""
    report = darshan.DarshanReport(path, dtype="dict" if request.param == "dict" else "numpy")
    for records in report.records.values() if request.param != "unread" else ():
        assert records[0]["id"]
    return report


@pytest.fixture
def pyplot():
    pytest.importorskip("matplotlib").use("Agg")
    import matplotlib.pyplot
    yield matplotlib.pyplot
    matplotlib.pyplot.close("all")


def written(report):
    return report.records["POSIX"].to_df()["counters"]["POSIX_BYTES_WRITTEN"].tolist()


def test_aggregators(report, capsys):
    darshan.enable_experimental(verbose=True)
    assert "agg_ioops" in capsys.readouterr().out
    assert all(hasattr(report, name) for name in darshan.experimental.METHODS)
    report.summarize()
    calls = report.summary["agg_ioops"]
    assert calls["POSIX_simple"] == {"Read": 5, "Write": 6, "Open": 0, "Stat": 7, "Seek": 0,
                                     "Mmap": 1, "Fsync": 3}
    assert calls["POSIX"]["POSIX_BYTES_WRITTEN"] == 6144 and "MPI-IO" not in calls
    sizes = report.summary["agg_iohist"]["POSIX"]
    assert len(sizes) == 20 and (sizes["READ_0_100"], sizes["WRITE_1K_10K"]) == (5, 6)
    assert report.name_records_summary()[BIG] == {
        "name": OUT, "counts": {"POSIX": 2, "DXT_POSIX": 2, "LUSTRE": 1}}
    assert report.records_as_dict()["POSIX"][2]["counters"]["POSIX_STATS"] == 7
    assert report.create_time_summary()["POSIX"] == {
        "type": "POSIX", "app_time": 65, "read": 5, "write": 30, "meta": 0}
    assert {"value": 2, "source": OUT, "target": "m_None"} in report.create_sankey()["links"]
    report.print_module_records()
    assert f"POSIX\t0\t7\tPOSIX_STATS\t7\t{HOME}\n" in capsys.readouterr().out
    with pytest.raises(ValueError, match="STDIO has no histogram"):
        report.mod_agg_iohist("STDIO")


def test_records_read_as_pandas_are_refused_with_advice(path):
    with pytest.raises(ValueError, match="dtype='numpy'"):
        darshan.DarshanReport(path, dtype="pandas").agg_ioops()


def test_timelines(report):
    items = {item["group"]: item for item in report.create_timeline()["items"]}
    assert {group: (item["start"], item["end"]) for group, item in items.items()} == {
        f"POSIX:{BIG}": (1, 6), "POSIX": (1, 6)}
    first, _ = report.create_dxttimeline()["items"]
    assert first["filename"] == OUT
    assert first["data"] == {"duration": 4.5, "start": 1, "size": 4096,
                             "trace": ["w", 0, 4096, 1, 5, "r", 0, 10, 5.5, 5.5]}


def test_filter(report):
    def counts(**arguments):
        return {mod: len(found) for mod, found in report.filter(**arguments).records.items()}

    report.summarize()
    assert counts(pattern="*.h5") == {"POSIX": 2, "DXT_POSIX": 2, "LUSTRE": 1}
    assert counts(name_records=["<STDOUT>", SMALL]) == {"POSIX": 1, "STDIO": 1}
    assert counts(mods=["POSIX"], regex="/home", name_records=[BIG]) == {"POSIX": 3}
    assert counts(name_records=[]) == {}
    part = report.filter(mods="POSIX")
    assert part.data["records"] is part.records and not part.summary
    name = "POSIX_BYTES_WRITTEN"
    key = name if report.dtype == "dict" else darshan.counter_names("POSIX").index(name)
    part.records["POSIX"][0]["counters"][key] = 1
    assert written(part) == [1, 2048, 0] and written(report) == [4096, 2048, 0]


def test_reduce(report):
    whole = report.reduce()
    assert written(whole) == [6144] and whole.records["POSIX"][0]["id"] == "*"
    assert list(whole.records) == ["POSIX", "STDIO"]
    files = report.reduce(mods=["POSIX"], name_records="distinct")
    assert written(files) == [6144, 0] and list(files.records) == ["POSIX"]
    assert [entry["id"] for entry in files.records["POSIX"]] == [BIG, SMALL]
    with pytest.raises(ValueError, match="'sum'"):
        report.reduce("max")


def test_merge_and_rebase(report, tmp_path):
    later = darshan.DarshanReport(write_job(tmp_path / "later.darshan", start=1700000100))
    both = report + later
    assert written(both) == [4096, 2048, 0] * 2 and written(report) == [4096, 2048, 0]
    assert both.end_time - both.start_time == datetime.timedelta(seconds=110)
    assert len(both.records["DXT_POSIX"]) == both.modules["DXT_POSIX"]["num_records"] == 4
    assert (both + report).agg_ioops()["POSIX_simple"]["Write"] == 18
    with pytest.raises(ValueError, match="before merging"):
        both.rebase_timestamps()

    def starts(records):
        return records["POSIX"].to_df()["fcounters"]["POSIX_F_WRITE_START_TIMESTAMP"].tolist()

    moved = report.rebase_timestamps(timebase=report.timebase - datetime.timedelta(seconds=7))
    assert starts(moved) == [8, 9, 0] and starts(report.records) == [1, 2, 0]
    assert moved["DXT_POSIX"][1]["write_segments"][0]["end_time"] == 13
    later.rebase_timestamps(inplace=True, timebase=report.timebase)
    assert starts((report + later).rebase_timestamps()) == [1, 2, 0, 101, 102, 0]


def test_mod_records_reads_every_module_from_its_start(path):
    report = darshan.DarshanReport(path, read_all=False)
    assert next(report.mod_records("LUSTRE"))["components"][0]["pool_name"] == "flash"
    assert next(report.mod_records("POSIX"))["rank"] == 0
    for mod, ranks in ("POSIX", [0, 1, 0]), ("DXT_POSIX", [0, 1]), ("HEATMAP", [1]), ("H5F", []):
        assert [entry["rank"] for entry in report.mod_records(mod)] == ranks


def test_info(report, capsys):
    report.info(metadata=True)
    report.records["DXT_POSIX"].info()
    report.records["STDIO"].info(describe=True)
    report.heatmaps["POSIX"].info()
    text = capsys.readouterr().out
    for line in ("metadata['exe'] = ./demo x", "Write Events: 2", "STDIO_F_META_TIME ",
                 "Num. recs:     1"):
        assert line in text


def test_tables(report):
    metrics, _ = darshan.accumulate_records(report.records["POSIX"].to_df(), "POSIX", 2)
    assert accum.log_file_count_summary_table(metrics, "POSIX").df.values.tolist() == [
        [2, "3.02 KiB", "6.00 KiB"], [1, "50 Bytes", "50 Bytes"], [1, "6.00 KiB", "6.00 KiB"],
        [0, "0", "0"]]
    assert accum.log_module_overview_table(metrics, "POSIX").df[0].tolist()[:3] == [
        "2", "50 Bytes", "6.00 KiB"]
    table = plot_common_access_table.plot_common_access_table(report, "POSIX")
    assert table.df.values.tolist() == [[1024, 6], [10, 5]] and "<td>1024</td>" in table.html
    assert get_io_cost_df(report).values.tolist() == [[0.5, 3, 0, 0], [0, 0, 0.25, 0]]


def test_bytes_are_spread_over_the_time_of_their_call(report):
    calls = heatmap_handling.get_aggregate_data(report)
    cells = heatmap_handling.get_heatmap_df(calls, 5, 3, max_time=10)
    assert cells.values.tolist() == [[1024, 2048, 1034, 0, 0], [0, 0, 2048, 0, 0], [0] * 5]
    listed = heatmap_handling.get_rd_wr_dfs(report.records["DXT_POSIX"].to_df())
    assert pd.concat(listed.values(), ignore_index=True).equals(calls)


def test_a_heatmap_holds_every_byte_in_the_right_bin():
    random = np.random.default_rng(1)
    starts = random.integers(0, 50, 300)
    ticks = random.integers(1, 15, 300)
    calls = pd.DataFrame({"length": 3 * ticks, "start_time": starts / 8,
                          "end_time": (starts + ticks) / 8, "rank": random.integers(0, 4, 300)})
    expected = np.zeros((4, 64))
    for rank, start, count in zip(calls["rank"], starts, ticks):
        expected[rank, start:start + count] += 3
    assert np.allclose(heatmap_handling.get_heatmap_df(calls, 16, 4, max_time=8),
                       expected.reshape(4, 16, 4).sum(axis=2))


def heights(figure):
    return [bar.get_height() for bar in figure.axes[0].patches]


def test_bar_charts(path, pyplot):
    report = darshan.DarshanReport(path)
    assert heights(plots.plot_opcounts(report, "POSIX")) == [5, 6, 0, 7, 0, 1, 3]
    assert heights(plots.plot_io_cost(report)) == [0.5, 0, 3, 0, 0, 0.25, 0, 0]
    report.metadata["job"]["run_time"] = -1.7e9  # as in a log without an end time
    assert [3.5 <= axes.get_ylim()[1] < 4 for axes in plots.plot_io_cost(report).axes] == [True]
    _, total = darshan.accumulate_records(report.records["POSIX"].to_df(), "POSIX", 2)
    assert heights(plots.plot_posix_access_pattern(total)) == [5, 6, 0, 3, 0, 0]
    assert not pyplot.get_fignums()
    figure, axes = pyplot.subplots()
    assert plots.plot_access_histogram(report, "POSIX", ax=axes) is None
    assert heights(figure) == [5] + [0] * 11 + [6] + [0] * 7
    with pytest.raises(ValueError, match="MPI-IO not found"):
        plots.plot_opcounts(report, "MPI-IO")
    report.records["POSIX"].info(plot=True)
    assert len(pyplot.get_fignums()) == 3


@pytest.mark.filterwarnings("ignore:.*non-(GUI|interactive)")
def test_heatmaps(path, tmp_path, pyplot):
    report = darshan.DarshanReport(path)
    axes = plot_dxt_heatmap.plot_heatmap(report, xbins=5).ax_joint
    assert axes.get_xlim() == (0, 10)
    assert axes.collections[0].get_array().filled(0).ravel().tolist()[:3] == [1024, 2048, 1034]
    axes = plot_dxt_heatmap.plot_heatmap(report, "HEATMAP", ["write"], submodule="POSIX").ax_joint
    assert axes.collections[0].get_array().filled(0).ravel().tolist() == [0, 0, 10, 20]
    axes = plots.plot_dxt_heatmap2(report, xbins=2, group_by="hostname").axes[0]
    assert axes.images[0].get_array().tolist() == [[1, 1], [1, 0]]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
    report.heatmaps["POSIX"].info(plot=True)
    assert pyplot.gcf().axes[1].images[0].get_array()[1].tolist() == [10, 20]

    wide = darshan.DarshanReport(write_job(tmp_path / "wide.darshan", nprocs=10000))
    rows = plot_dxt_heatmap.plot_heatmap(wide, xbins=1).ax_joint.collections[0].get_array()
    assert rows.size == 250 and rows.ravel()[0] == 4106


def test_access_by_file_system(path, pyplot):
    figure = data_access_by_filesystem.plot_with_report(darshan.DarshanReport(path), num_cats=2)
    assert [[text.get_text() for text in axes.texts] for axes in figure.axes] == [
        [" bytes read: 0 Bytes", " bytes written: 6.00 KiB", "/scratch"],
        [" files read: 0", " files written: 1"],
        [" bytes read: 50 Bytes", " bytes written: 0 Bytes", r"/home\$_\$<b>"],
        [" files read: 1", " files written: 0"]]
    figure.savefig(io.BytesIO(), dpi=10)


def test_pictures_of_a_dxt_record(path):
    pytest.importorskip("PIL")
    entry = darshan.DarshanReport(path).records["DXT_POSIX"][0]
    write, read, idle = (31, 119, 180, 255), (255, 127, 14, 255), (255,) * 4
    assert [dxt2png.segment(entry).getpixel((x, 0)) for x in (0, 359, 360)] == [write, write, read]
    assert [dxt2png.wallclock(entry).getpixel((x, 0)) for x in (600, 680, 719)] == [
        write, idle, read]


def test_without_matplotlib_a_plot_says_what_to_install(path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.chdir(path.parent)
    assert main(["summary", "--charts", str(path)]) == 1
    assert "need matplotlib" in capsys.readouterr().err
    assert [entry.name for entry in path.parent.iterdir()] == [path.name]


def parse(command, *arguments):
    parser = argparse.ArgumentParser()
    command.setup_parser(parser)
    return parser.parse_args([str(argument) for argument in arguments])


def test_the_page_of_charts(tmp_path, pyplot):
    path, output = write_job(tmp_path / "<i>.darshan"), tmp_path / "page.html"
    summary.main(parse(summary, path, "--output", output, "--include_names", "STDOUT",
                       "--enable_dxt_heatmap"))
    page = output.read_text()
    assert "&lt;i&gt;.darshan" in page and "<i>" not in page
    assert "Statistics: STDIO" in page and "Statistics: POSIX" not in page
    assert "No read or write of the chosen files" in page and page.count("<img") == 4
    with pytest.raises(ValueError, match="the log itself"):
        summary.main(parse(summary, path, "--output", path))


def test_a_command_runs_from_a_script(path, capsys):
    assert job_stats.main(parse(job_stats, "--csv", path)) == 0
    assert ",6194,2,False" in capsys.readouterr().out


def test_example_logs_are_found_by_name(path, monkeypatch):
    monkeypatch.setenv("DARSHAN_EXAMPLE_LOGS", f"{path.parent}/none:{path.parent}")
    assert log_utils.get_log_path("job.darshan") == str(path)
    monkeypatch.delitem(sys.modules, "pytest")
    with pytest.raises(FileNotFoundError, match="DARSHAN_EXAMPLE_LOGS"):
        log_utils.get_log_path("*.darshan")
