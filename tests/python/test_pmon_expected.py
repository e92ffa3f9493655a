"""Compares with what Athena's own PerfMonSerializer makes of the public samples."""

import csv
import json
import subprocess

import numpy as np
import pytest

from rankscope import pmon

KIB_COLUMNS = (1, 5, 6)


@pytest.fixture(params=[("real/digi-10evt.pmon.gz", "real/digi-10evt.expected"),
                        ("synthetic/synthetic.pmon.gz", "synthetic/expected")],
                ids=["real", "synthetic"])
def sample(request, shared):
    return [shared / "data/pmon" / name for name in request.param]


def read_rows(path):
    with open(path, newline="") as file:
        return {(row.pop("step"), row.pop("comp").replace("unsigned-int", "unsigned int")
                 .replace(">->", "> >"), int(row.pop("row"))): row for row in csv.DictReader(file)}


@pytest.mark.parametrize("table", ["spans.csv", "io.csv"])
def test_tables(sample, table, program, tmp_path):
    job, expected = sample
    subprocess.run([program, "export", job, "--to", "csv", "-o", tmp_path / "out"], check=True)
    exported, wanted = read_rows(tmp_path / "out" / table), read_rows(expected / table)
    ours = {(step, name, number): row for step, named in pmon.extract_pmon_data(job).items()
            for name, rows in named.items() for number, row in enumerate(rows)
            if (step == "io") == (table == "io.csv")}
    assert list(ours) == list(wanted) and set(exported) == set(wanted)
    for key, cells in wanted.items():
        for column, cell in cells.items():
            group, field, *position = column.split("_")
            if key[:2] == ("fin", "AuditorSvc") and position != ["0"]:
                assert exported[key][column] == ""
                continue
            value = ours[key][group][field][tuple(map(int, position))]
            for got in float(value), float(exported[key][column]):
                assert abs(got - float(cell)) <= abs(got) * 2 ** -22, (key, column)


def test_metadata(sample):
    job, expected = sample
    assert json.loads(json.dumps(pmon.extract_pmon_infos(job))) == \
        json.loads((expected / "infos.json").read_text())
    assert list(pmon.extract_pmon_infos(job, only_summary=True)) == ["perf_summary"]


def assert_costs(line, wanted):
    """Ours are in KiB, and have no negative counters."""
    *costs, vmem_freed, rss_freed = map(int, line.split())
    costs[1] -= vmem_freed
    costs[5] -= rss_freed
    for column, (got, cell) in enumerate(zip(costs, map(int, wanted.split()))):
        assert (int(got / 1024) == cell) if column in KIB_COLUMNS else (got == max(cell, 0))


def test_call_graph(sample):
    job, expected = sample
    lines = iter((expected / "callgraph.txt").read_text().splitlines())
    for phase, roots in pmon.build_callgraph(job).items():
        for number, root in enumerate(roots):
            assert next(lines) == f"== {phase} {number}"
            for node, depth in pmon.iter_callgraph(root):
                start, line = f"{'  ' * depth}{node.ctype} {node.name} ", next(lines)
                assert line.startswith(start)
                if phase == "fin" and depth == 0:
                    assert node.self("cpu", "cpu", 2) >= 0
                    continue
                for kind, wanted in zip(("incl", "self"), line[len(start):].split("|")):
                    assert_costs(pmon.callgraph_node_get_data(node, kind), wanted)
    assert next(lines, None) is None


def test_cachegrind_files(sample, program, tmp_path):
    job, expected = sample
    out = tmp_path / "out"
    subprocess.run([program, "export", job, "--to", "callgrind", "-o", out], check=True)
    assert {path.name for path in out.iterdir()} == {path.name for path in expected.glob("*.out")}
    for path in out.iterdir():
        ours = path.read_text().splitlines()
        wanted = (expected / path.name).read_text().replace("None.so", "admin.so").splitlines()
        assert len(ours) == len(wanted) and ours[0].startswith(wanted[0])
        for number, (line, other) in enumerate(zip(ours[1:], wanted[1:])):
            if not line[:1].isdigit():
                assert line == other
            elif number != 4 or ".fin." not in path.name:
                assert line.split()[0] == other.split()[0]
                assert_costs(line.split(" ", 1)[1], other.split(" ", 1)[1])


def test_event_cpu_is_as_stored(sample):
    infos, tables = pmon.pmon_load(sample[0])
    cpu = tables["evt"]["PerfMonSlice"]["cpu"]["cpu"][1:, 2].astype(float)
    assert (cpu.mean(), cpu.std() / np.sqrt(len(cpu))) == \
        pytest.approx(infos["perf_summary"]["evt"]["cpu"][:2])
