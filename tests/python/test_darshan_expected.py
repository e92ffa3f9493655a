"""rankscope.darshan against what PyDarshan returned for the public logs."""

import collections
import csv
import json
import lzma

import numpy as np
import pandas as pd
import pytest

from rankscope import darshan

LOGS = ["e3sm-heatmap", "ior-hdf5-dxt", "ior-dfs-daos", "ior-pnetcdf", "rel-ppc64-3.1.8"]


@pytest.fixture(scope="module")
def samples(shared):
    with lzma.open(shared / "data/darshan/backend-samples.json.xz") as stream:
        return json.load(stream)


def tagged(value):
    """The samples' way of writing numpy and pandas values."""
    if isinstance(value, np.ndarray):
        return {"$ndarray": str(value.dtype), "data": value.tolist()}
    if isinstance(value, pd.DataFrame):
        return {"$frame": list(value.index), "columns": list(value.columns),
                # pandas 3 has a type for texts, and the samples are older.
                "dtypes": ["object" if kind == "str" else kind for kind in map(str, value.dtypes)],
                "data": [tagged(row) for row in zip(*(value[c].tolist() for c in value.columns))]}
    if isinstance(value, dict) and any(isinstance(item, np.generic) for item in value.values()):
        return {"$scalars": dict(collections.Counter(str(item.dtype) for item in value.values())),
                "data": {key: item.item() for key, item in value.items()}}
    if isinstance(value, dict):
        return {str(key): tagged(item) for key, item in value.items()}
    return [tagged(item) for item in value] if isinstance(value, (list, tuple)) else value


def repaired(record):
    """PyDarshan turns integer counters into floats when the id needs 64 bits."""
    table = record.get("counters")
    if isinstance(table, dict) and "float64" in table.get("dtypes", ()):
        table["dtypes"] = ["uint64"] + ["int64"] * (len(table["columns"]) - 1)
        table["data"] = [[int(cell) for cell in row] for row in table["data"]]
    return record


def assert_same(value, expected):
    # As text, so that the order of keys and the difference between 1 and 1.0 count.
    assert json.dumps(tagged(value)) == json.dumps(expected)


def records(path, module, dtype):
    log = darshan.log_open(path)
    if module == "APMPI":
        yield darshan.log_get_apmpi_record(log, module, "HEADER")
        yield from iter(lambda: darshan.log_get_apmpi_record(log, module, "PERF"), None)
    else:
        yield from iter(lambda: darshan.log_get_record(log, module, dtype), None)


def test_counter_names(samples):
    for module, names in samples["counter_names"].items():
        assert darshan.counter_names(module.lower()) == names["counters"]
        assert darshan.fcounter_names(module) == names["fcounters"]
    for special, names in samples["apmpi_time_names"].items():
        assert darshan.counter_names("APMPI", True, special) == names


@pytest.mark.parametrize("name", LOGS)
def test_records(shared, samples, name):
    path = shared / f"data/darshan/logs/{name}.darshan"
    expected, log = samples["logs"][path.name], darshan.log_open(path)
    for key in "job", "exe", "mounts", "modules", "name_records":
        assert_same(getattr(darshan, f"log_get_{key}")(log), expected[key])
    for module, count in expected["record_counts"].items():
        assert sum(1 for _ in records(path, module, "numpy")) == count
    for module, forms in expected["records"].items():
        for dtype, wanted in forms.items():
            # PyDarshan's sample of an APMPI rank was read from the wrong offset; see below.
            usable = [] if "$raises" in wanted else wanted[:1 if module == "APMPI" else 2]
            for sample, record in zip(usable, records(path, module, dtype)):
                assert_same(record, repaired(sample))


def test_an_apmpi_rank_has_the_values_of_darshan_parser(shared, samples):
    sample = samples["logs"]["e3sm-heatmap.darshan"]["records"]["APMPI"]["dict"][1]
    _, rank, *_ = records(shared / "data/darshan/logs/e3sm-heatmap.darshan", "APMPI", "dict")
    assert list(rank) == list(sample)
    assert list(rank["all_counters"]) == list(sample["all_counters"]["data"])
    assert (rank["node_name"], rank["all_counters"]["MPI_ISEND_CALL_COUNT"]) == ("nid03824", 329074)


@pytest.mark.parametrize("name", LOGS)
def test_accumulation(shared, samples, name):
    report = darshan.DarshanReport(shared / f"data/darshan/logs/{name}.darshan")
    for module, expected in samples["logs"][f"{name}.darshan"]["accumulated"].items():
        metrics, summary = darshan.accumulate_records(report.records[module].to_df(), module,
                                                      report.metadata["job"]["nprocs"])
        assert_same(summary, repaired(expected["summary_record"]))
        figures = dict(expected["derived_metrics"])
        for index, category in enumerate(figures.pop("category_counters")):
            assert {key: getattr(metrics.category_counters[index], key)
                    for key in category} == category
        assert {key: getattr(metrics, key) for key in figures} == figures


def test_job_stats_give_the_summary_figures(shared, capsys):
    from rankscope.darshan.cli import main
    folder = shared / "data/darshan"
    with open(folder / "summary-figures.tsv") as stream:
        expected = {row["log"]: row for row in csv.DictReader(stream, delimiter="\t")
                    if row["module"] == "POSIX" and "ppc64" not in row["log"]}
    assert main(["job_stats", "--csv", *(str(folder / "logs" / name) for name in expected)]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert len(rows) == len(expected) > 50
    for row in rows:
        wanted = expected[row["log_file"]]
        assert row["total_files"] == wanted["files_accessed"]
        assert float(row["perf_by_slowest"]) / 2**20 == pytest.approx(
            float(wanted["perf_estimate_mib_s"]))
