import collections
import os
import pathlib
import re
import resource
import subprocess
import sys
import threading

import pytest

import rankscope
from rankscope import otf2

HERE = pathlib.Path(__file__).resolve().parent
PACKAGES = HERE.parents[1] / "python"
SCRIPT = HERE / "otf2_script.py"
# Set it higher to compare the long traces to their ends.
MOST_EVENTS = os.environ.get("OTF2_MOST_EVENTS", "2500")


def run(*arguments, ours, **options):
    path = f"{PACKAGES}:{PACKAGES / 'compat'}" if ours else ""
    python = sys.executable if ours else "/usr/bin/python3"  # which has the original
    return subprocess.run([python, *map(str, arguments)], check=True, text=True,
                          stdout=subprocess.PIPE, env={**os.environ, "PYTHONPATH": path},
                          **options).stdout.splitlines()


def printed(anchor, *flags):
    text = subprocess.run(["otf2-print", *flags, anchor], check=True, text=True,
                          capture_output=True).stdout
    return re.sub("Date: .*", "", text).splitlines()


def assert_same_lines(ours, theirs):
    for mine, other in zip(ours, theirs):
        assert mine == other
    assert len(ours) == len(theirs) > 0


@pytest.fixture(scope="module")
def unpack(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")

    def anchor(name):
        if not (folder / name).exists():
            subprocess.run(["tar", "xf", shared / f"data/otf2/{name}.tar.xz", "-C", folder],
                           check=True)
        return next((folder / name).glob("*.otf2"))
    return anchor


def write_calls(folder, locations, calls):
    with otf2.writer.open(folder, timer_resolution=1000) as trace:
        process = trace.definitions.location_group("p", system_tree_parent=None)
        region = trace.definitions.region("f")
        for number in range(locations):
            writer = trace.event_writer(f"thread {number}", group=process)
            for call in range(calls):
                writer.enter(10 * call + number % 7, region)
                writer.leave(10 * call + 8, region)


def test_the_alias_is_our_package():
    lines = run("-c", "import otf2.events; from otf2.enums import Type; import rankscope.otf2;"
                "print(otf2.events.Enter is rankscope.otf2.events.Enter)", ours=True)
    assert lines == ["True"]


def test_a_script_that_looks_into_the_objects_sees_the_same(tmp_path):
    write_calls(tmp_path / "t", 2, 1)
    script = """
import otf2, pickle, sys
with otf2.reader.open(sys.argv[1]) as trace:
    for name, held in sorted(vars(trace.definitions).items()):
        if name.startswith("_") and "otf2" not in name:
            print(name, [(type(one), [field.name for field in one._fields]) for one in held])
    for _, event in trace.events(list(trace.definitions._locations)):
        print(pickle.loads(pickle.dumps(type(event))), list(vars(event)))
"""
    assert_same_lines(*(run("-c", script, tmp_path / "t/traces.otf2", ours=ours)
                        for ours in (True, False)))


def test_every_kind_is_written_and_read_as_by_the_original(tmp_path):
    ours, theirs = tmp_path / "ours/traces.otf2", tmp_path / "theirs/traces.otf2"
    run(SCRIPT, "write", ours.parent, ours=True)
    run(SCRIPT, "write", theirs.parent, ours=False)
    assert_same_lines(printed(ours), printed(theirs))
    assert len({line.split()[0] for line in printed(ours)[5:] if line[0] != " "}) == 79

    def definitions(anchor):
        return sorted(re.sub(r'" <\d+>', '"', line) for line in printed(anchor, "-G")
                      if not line.startswith("STRING"))
    assert_same_lines(definitions(ours), definitions(theirs))
    assert_same_lines(run(SCRIPT, "dump", 1000, ours, ours=True),
                      run(SCRIPT, "dump", 1000, ours, ours=False))


def test_real_traces_read_as_in_the_original(shared, unpack):
    names = {path.name[:-len(".tar.xz")] for path in (shared / "data/otf2").glob("*.tar.xz")}
    anchors = map(unpack, sorted(names - {"eztrace-lammps", "apex-missing-file"}))
    command = (SCRIPT, "dump", MOST_EVENTS, *anchors)
    assert_same_lines(run(*command, ours=True), run(*command, ours=False))


@pytest.mark.parametrize("name", ["ping-pong-papi", "thread-multiple", "apex-phylanx"])
def test_a_copy_prints_the_same(name, unpack, tmp_path):
    run(SCRIPT, "copy", unpack(name), tmp_path, ours=True)
    assert_same_lines(printed(tmp_path / "traces.otf2"), printed(unpack(name)))


def test_the_python_converter_writes_the_same_file(shared, unpack, tmp_path):
    output = tmp_path / "out.pv3dbin"
    files = []
    for ours in (True, False):
        run(shared / "reference/otf2_to_pv3d.py", unpack("partdiff-mpi16"), "--output", output,
            "--workers", 2, "--quiet", ours=ours)
        files.append(output.read_bytes())
    assert files[0] == files[1]


def test_eztrace_opens(unpack):
    with otf2.reader.open(unpack("eztrace-lammps")) as trace:
        sends = [event for _, event in trace.events if isinstance(event, otf2.events.MpiSend)]
        assert len(sends) == 8136
        assert sends[0].communicator.location(3).name == "P#3T#0"


def test_a_damaged_trace_gives_the_rest_with_a_warning(tmp_path):
    write_calls(tmp_path, 3, 1000)
    os.truncate(tmp_path / "traces/1.evt", 9000)
    os.remove(tmp_path / "traces/2.evt")
    with pytest.warns(rankscope.DamageWarning) as warnings, otf2.reader.open(tmp_path) as trace:
        counts = collections.Counter(location._ref for location, _ in trace.events)
    assert counts[0] == 2000 > counts[1] > 700 and counts[2] == 0
    assert sorted(re.search(r"\d.evt is \w+", str(warning.message))[0] for warning in warnings) == [
        "1.evt is cut", "2.evt is missing"]


def times_of(pairs):
    return [(location._ref, event.time) for location, event in pairs]


def test_reading_ahead_survives_a_fork_and_a_lack_of_threads(tmp_path, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    write_calls(tmp_path, 2, 20000)
    with otf2.reader.open(tmp_path) as trace:
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", refuse)
            alone = times_of(trace.events)
        assert len(alone) == 80000
        pairs = iter(trace.events)
        next(pairs)
        child = os.fork()
        same = False
        try:
            same = times_of(pairs) == alone[1:]
        finally:
            if child == 0:
                os._exit(not same)
        assert os.waitpid(child, 0)[1] == 0 and same


def test_more_locations_than_open_files(tmp_path):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limit[1]))
    try:
        write_calls(tmp_path, 100, 200)
        with otf2.reader.open(tmp_path) as trace:
            order = [(event.time, location._ref) for location, event in trace.events]
            one = trace.definitions.locations[5]
            assert [location for location, _ in trace.events(one)] == [one] * 400
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)
    assert len(order) == 40000 and order == sorted(order)


def test_inter_communicators_and_changed_definitions(tmp_path):
    with otf2.writer.open(tmp_path) as trace:
        made = trace.definitions
        location = made.location("main", group=made.location_group("p", system_tree_parent=None))
        group = made.group("all", otf2.GroupType.COMM_LOCATIONS, members=[location])
        made.inter_comm("bridge", group, group)
        region = made.region("old")
        region.name = "new"
        assert made.region("new", "old") is region and made.region("old") is not region
        trace.event_writer_from_location(location).enter(1, region)
    with otf2.reader.open(tmp_path) as trace:
        assert next(trace.definitions.inter_comms).groupB.name == "all"
        assert [event.region.name for _, event in trace.events] == ["new"]


def test_mistakes_raise_and_leave_nothing(tmp_path):
    writer = otf2.writer.Writer(tmp_path)
    made = writer.definitions
    events = writer.event_writer("main", group=made.location_group("p", system_tree_parent=None))
    events.enter(5, made.region("f"))
    with pytest.raises(otf2.error.TraceWriterError, match="cannot follow 5"):
        events.leave(4, made.region("f"))
    with pytest.raises(otf2.error.TraceWriterError, match="does not fit"):
        events.omp_fork(6, 2**32)
    with pytest.raises(TypeError, match="not a Region"):
        events.enter(6, "f")
    with pytest.raises(TypeError, match="needs the argument 'group'"):
        made.location("other")
    made.region("a\0b")
    with pytest.raises(otf2.error.TraceWriterError, match="NUL"):
        writer.close()
    assert os.listdir(tmp_path) == []

    write_calls(tmp_path, 1, 1)
    with pytest.raises(rankscope.FileError, match="exists"):
        write_calls(tmp_path, 1, 1)
    with otf2.reader.open(tmp_path) as trace:
        pass
    with pytest.raises(otf2.error.TraceReaderError, match="closed"):
        list(trace.events)
    with pytest.raises(rankscope.FileError):
        otf2.reader.open(tmp_path / "none.otf2")


def test_the_values_of_otf2_3_1_and_all_modules_are_there(tmp_path):
    theirs, ours = (run("-c", "import otf2, pkgutil\nfor module in pkgutil.iter_modules("
                        "otf2.__path__): print(module.name)", ours=ours) for ours in (False, True))
    assert "definition_writer" in theirs and set(theirs) <= set(ours)
    run("-c", "".join(f"import otf2.{name}\n" for name in theirs), ours=True)
    with otf2.writer.open(tmp_path) as trace:
        for role in (otf2.RegionRole.KERNEL, otf2.RegionRole.CANCEL):
            trace.definitions.region(str(role), region_role=role,
                                     paradigm=otf2.Paradigm.OPENMP_TARGET)
        process = trace.definitions.location_group("p", system_tree_parent=None)
        trace.event_writer("t", group=process)
    with otf2.reader.open(tmp_path) as trace:
        assert [(region.region_role.value, str(region.paradigm))
                for region in trace.definitions.regions] == [(40, "Paradigm.OPENMP_TARGET"),
                                                             (39, "Paradigm.OPENMP_TARGET")]
