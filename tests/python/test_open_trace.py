import gc
import os
import subprocess

import numpy
import pytest

import rankscope
from rankscope import otf2


@pytest.fixture
def paper(tmp_path):
    """Rank 0 sends twice, and rank 1 receives once. Ticks are milliseconds from 1000."""
    with otf2.writer.open(tmp_path, timer_resolution=1000) as trace:
        made = trace.definitions
        node = made.system_tree_node("n1")
        ranks = [made.location("main", group=made.location_group(name, system_tree_parent=node))
                 for name in "ab"]
        made.group("", otf2.GroupType.COMM_LOCATIONS, otf2.Paradigm.MPI, members=ranks)
        world = made.comm("world", made.group("", otf2.GroupType.COMM_GROUP, otf2.Paradigm.MPI,
                                              members=ranks))
        first, second = map(trace.event_writer_from_location, ranks)
        first.enter(1000, made.region("main"))
        for time in (1001, 1007):
            first.enter(time, made.region("MPI_Send"))
            first.mpi_send(time, 1, world, 9, time)
            first.leave(time + 1, made.region("MPI_Send"))
        first.leave(1010, made.region("main"))
        second.mpi_recv(1003, 0, world, 9, 1001)
        second.metric(1004, made.metric("power", unit="W", exponent=-3), -1500)
    return tmp_path


def rows(table, *columns):
    return list(zip(*(table[name].tolist() for name in columns)))


def test_known_values(paper):
    trace = rankscope.open_trace(paper)
    assert trace.complete and (trace.origin, trace.ticks_per_second) == (1000, 1000)
    assert rows(trace.locations, "rank", "node", "type") == [(0, "n1", "thread"),
                                                             (1, "n1", "thread")]
    assert rows(trace.regions, "name", "group") == [("main", "compute"),
                                                    ("MPI_Send", "MPI point-to-point")]
    assert rows(trace.intervals, "location", "region", "depth", "start", "end") == [
        (0, 0, 0, 0, .010), (0, 1, 1, .001, .002), (0, 1, 1, .007, .008)]
    assert rows(trace.messages, "sender", "receiver", "tag", "bytes", "send_time") == [
        (0, 1, 9, 1001, .001), (0, 1, 9, 1007, .007)]
    numpy.testing.assert_equal(trace.messages["receive_time"], [.003, numpy.nan])
    assert rows(trace.counters, "location", "metric", "time", "value") == [(1, 0, .004, -1.5)]
    assert [comm.name for comm in trace.definitions.comms] == ["world"]


def test_a_window_and_ranks(paper):
    trace = rankscope.open_trace(paper, begin="3ms", end=.006, ranks=[0])
    assert rows(trace.intervals, "start", "end") == [(0, .010)]
    assert len(trace.messages["tag"]) == len(trace.counters["time"]) == 0
    assert rankscope.open_trace(paper, ranks="1").messages["send_time"].tolist() == [.001]
    with pytest.raises(rankscope.UsageError, match="only ranks 0 to 1"):
        rankscope.open_trace(paper, ranks=[2])


def test_damage(paper):
    os.remove(paper / "traces/1.evt")
    with pytest.warns(rankscope.DamageWarning, match="1.evt"):
        assert not rankscope.open_trace(paper).complete
    os.truncate(paper / "traces.def", 30)
    with pytest.raises(rankscope.FormatError, match="cut short"):
        rankscope.open_trace(paper)


def test_columns_do_not_depend_on_workers_and_outlive_the_trace(program, tmp_path):
    subprocess.run([program, "demo", tmp_path / "demo"], check=True, capture_output=True)
    one, many = (rankscope.open_trace(tmp_path / "demo", workers=count) for count in (1, 3))
    for table in ("intervals", "messages", "counters"):
        numpy.testing.assert_equal(getattr(one, table), getattr(many, table))
    calls = one.intervals
    del one, many
    gc.collect()
    sweeps = calls["region"] == 3
    assert calls["location"][sweeps][(calls["end"] - calls["start"])[sweeps].argmax()] == 105
