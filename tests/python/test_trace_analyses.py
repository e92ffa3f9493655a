"""Parents, exclusive times, waits, the critical path and the profile over time."""

import subprocess
import sys

import numpy
import pytest

import rankscope
from rankscope import otf2


def write_run(folder, skew=0):
    """In milliseconds: rank 1 waits from 10 to 60 for rank 0, whose `solve` calls itself. Rank 1
    answers at 80, for which rank 0 has waited since 62. `skew` is added to rank 0's clock."""
    with otf2.writer.open(folder, timer_resolution=1000) as trace:
        made = trace.definitions
        node = made.system_tree_node("n1")
        ranks = [made.location("main", group=made.location_group(name, system_tree_parent=node))
                 for name in "ab"]
        made.group("", otf2.GroupType.COMM_LOCATIONS, otf2.Paradigm.MPI, members=ranks)
        world = made.comm("world", made.group("", otf2.GroupType.COMM_GROUP, otf2.Paradigm.MPI,
                                              members=ranks))
        calls = [("main", 0, 90, [("solve", 0, 60, [("solve", 10, 50, [])]),
                                  ("MPI_Send", 60, 61, []), ("MPI_Recv", 62, 81, [])]),
                 ("main", 0, 85, [("MPI_Recv", 10, 61, []), ("reply", 61, 80, []),
                                  ("MPI_Send", 80, 81, [])])]

        def write(rank, name, start, end, children):
            writer, shift = trace.event_writer_from_location(ranks[rank]), (skew, 0)[rank]
            writer.enter(start + shift, made.region(name))
            if name == "MPI_Send":
                writer.mpi_send(start + shift, 1 - rank, world, 0, 8)
            if name == "MPI_Recv":
                writer.mpi_recv(end + shift, 1 - rank, world, 0, 8)
            for child in children:
                write(rank, *child)
            writer.leave(end + shift, made.region(name))

        for rank, root in enumerate(calls):
            write(rank, *root)
    return folder


def rows(frame, *columns):
    """With times in whole milliseconds."""
    return [tuple(round(value * 1000) if isinstance(value, float) else value for value in row)
            for row in frame[list(columns)].itertuples(index=False)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"))


def test_parents_and_exclusive_times(run):
    assert rows(rankscope.open_trace(run).table("intervals"), "name", "parent", "exclusive") == [
        ("main", -1, 10), ("solve", 0, 20), ("solve", 1, 40), ("MPI_Send", 0, 1),
        ("MPI_Recv", 0, 19),
        ("main", -1, 14), ("MPI_Recv", 5, 51), ("reply", 5, 19), ("MPI_Send", 5, 1)]
    window = rankscope.open_trace(run, begin="55ms", end="58ms").table("intervals")
    assert rows(window, "name", "parent", "exclusive") == [
        ("main", -1, 10), ("solve", 0, 20), ("main", -1, 14), ("MPI_Recv", 2, 51)]


def test_waits_name_their_causes(run):
    waits = rankscope.open_trace(run).table("waits")
    assert rows(waits, "rank", "kind", "start", "end", "name", "interval", "cause_rank",
                "cause_name") == [(0, "late_sender", 62, 80, "MPI_Recv", 4, 1, "reply"),
                                  (1, "late_sender", 10, 60, "MPI_Recv", 6, 0, "solve")]
    part = rankscope.open_trace(run, ranks=[0], begin="70ms").table("waits")
    assert rows(part, "start", "end", "interval", "cause_name", "cause_interval") == [
        (70, 80, 1, "reply", -1)]


def test_the_critical_path_goes_through_both_ranks(run):
    path = rankscope.open_trace(run).table("critical_path")
    assert rows(path, "rank", "start", "end", "name", "interval") == [
        (0, 0, 10, "solve", 1), (0, 10, 50, "solve", 2), (0, 50, 60, "solve", 1),
        (1, 60, 61, "MPI_Recv", 6), (1, 61, 80, "reply", 7), (0, 80, 81, "MPI_Recv", 4),
        (0, 81, 90, "main", 0)]


def test_the_profile_over_time(run):
    trace = rankscope.open_trace(run)
    assert rows(trace.table("time_profile", bins=2), "start", "end", "name", "exclusive") == [
        (0, 45, "main", 10), (0, 45, "solve", 45), (0, 45, "MPI_Recv", 35),
        (45, 90, "main", 14), (45, 90, "solve", 15), (45, 90, "MPI_Send", 2),
        (45, 90, "MPI_Recv", 35), (45, 90, "reply", 19)]
    assert trace.time_profile(1000)["exclusive"].sum() == pytest.approx(0.175)
    part = rankscope.open_trace(run, ranks=[1], begin="50ms", end="70ms")
    assert rows(part.table("time_profile", bins=1), "start", "end", "name", "exclusive") == [
        (50, 70, "MPI_Recv", 11), (50, 70, "reply", 9)]
    for bins in (0, -1, 2**32 + 1):
        with pytest.raises(rankscope.UsageError, match="bins must be"):
            trace.time_profile(bins)


def test_all_tables_share_the_aligned_clocks(tmp_path):
    write_run(tmp_path, skew=500)

    def flights(trace):
        return trace.messages["receive_time"] - trace.messages["send_time"]

    assert flights(rankscope.open_trace(tmp_path, raw_clocks=True)).min() < -0.4
    trace = rankscope.open_trace(tmp_path)
    assert flights(trace).min() >= 0
    waits = trace.waits
    assert (waits["start"] == trace.intervals["start"][waits["interval"]]).all()
    assert (waits["end"] - waits["start"]).sum() == pytest.approx(
        rankscope.report(tmp_path)["waiting_s"])


def test_a_closed_trace_keeps_its_tables(run):
    with rankscope.open_trace(run) as trace:
        waits = trace.waits
    assert trace.waits is waits and len(trace.table("intervals")) == 9
    with pytest.raises(rankscope.UsageError, match="closed"):
        trace.time_profile()
    with pytest.raises(KeyError, match="it has intervals"):
        trace.table("calls")


def assert_agrees_with_the_report(run, **options):
    trace, report = rankscope.open_trace(run, **options), rankscope.report(run, **options)
    calls, waits, path = trace.intervals, trace.table("waits"), trace.critical_path
    by_kind = (waits.end - waits.start).groupby(waits.kind).sum()
    assert by_kind.sum() == pytest.approx(report["waiting_s"])
    for kind, seconds in report["waits_s"].items():
        assert seconds is None or by_kind.get(kind, 0) == pytest.approx(seconds)
    assert (path["start"][1:] >= path["end"][:-1]).all()
    for table, prefix, time in ((path, "", path["start"]),
                                (trace.waits, "", (waits.start + waits.end).to_numpy() / 2),
                                (trace.waits, "cause_", trace.waits["cause_time"])):
        known = table[prefix + "interval"] >= 0
        row = table[prefix + "interval"][known]
        for column in ("location", "region"):
            assert (calls[column][row] == table[prefix + column][known]).all()
        assert ((calls["start"][row] <= time[known]) & (time[known] <= calls["end"][row])).all()
    return trace, report


@pytest.mark.parametrize("options", [{}, {"begin": "4ms", "end": "30ms", "ranks": "90-120"}])
def test_the_demo_agrees_with_its_report_for_any_workers(demo, options):
    one, _ = assert_agrees_with_the_report(demo, workers=1, **options)
    many = rankscope.open_trace(demo, workers=3, **options)
    numpy.testing.assert_equal((one.waits, one.critical_path, one.time_profile()),
                               (many.waits, many.critical_path, many.time_profile()))


@pytest.mark.filterwarnings("ignore:.*badly nested")
@pytest.mark.parametrize("name", ["partdiff-hybrid", "eztrace-lammps", "stencil4d-64"])
def test_real_traces_agree_with_their_reports(shared, name):
    trace, report = assert_agrees_with_the_report(shared / f"data/otf2/{name}.tar.xz")
    path = trace.critical_path
    assert (path["end"] - path["start"]).sum() == pytest.approx(report["duration_s"])


@pytest.mark.parametrize("cause, culprit, place", [("prepare", "prepare", "CPU_THREAD"),
                                                   ("hook", "hook", "CPU_THREAD"),
                                                   ("kernel", "lookup", "ACCELERATOR_STREAM")])
def test_a_gpu_job_has_its_waits_and_causes_where_they_ran(source, tmp_path, cause, culprit, place):
    subprocess.run([sys.executable, source / "tests/chrome/make_job.py", tmp_path, f"cause={cause}",
                    "extra=60000"], check=True)
    trace, report = rankscope.open_trace(tmp_path), rankscope.report(tmp_path)
    waits, path = trace.table("waits"), trace.table("critical_path")
    assert waits.name.str.startswith("nccl").all()
    assert (waits.end - waits.start).sum() == pytest.approx(report["waiting_s"])
    worst = waits.loc[(waits.end - waits.start).idxmax()]
    assert (worst.cause_rank, worst.cause_name) == (1, culprit)
    assert trace.definitions.locations[trace.locations["id"][worst.cause_location]].type == getattr(
        otf2.LocationType, place)
    assert (path.end - path.start)[path.name == culprit].sum() == pytest.approx(
        sum(row["time_s"] for row in report["critical_path"] if row["region"] == culprit))
