"""Each library takes a stream as it is, and gets the rows that the Parquet file has."""
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from support import PERF_SCRIPT, ROOT, SAMPLE_COUNT, SYMFS, WORDCOUNT, need, program, rows, wordcount

import perfsift

pytestmark = pytest.mark.filterwarnings("ignore::perfsift.RecordingWarning")
RECORDINGS = [WORDCOUNT, ROOT / "tests/recorded/faults.data", ROOT / "tests/spe/neoverse-n1.data"]


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_every_library_gets_the_rows_of_the_parquet_file(path: Path, tmp_path: Path) -> None:
    polars, duckdb, pandas = need("polars"), need("duckdb"), need("pandas")
    exported = tmp_path / "samples.parquet"
    program("export", "-i", path, "--symfs", SYMFS, "--itrace=ibMl", "--inline", "--lines", "--types", "-o", exported)
    expected = polars.read_parquet(exported)
    expected_rows = expected.to_dicts()
    recording = perfsift.open(path, symfs=SYMFS, inline=True)
    samples = recording.samples(expected.columns, itrace="ibMl", batch_rows=len(expected) // 3)

    assert rows(samples) == expected_rows
    assert polars.DataFrame(samples).to_dicts() == expected_rows
    query = "SELECT * REPLACE (epoch_us(tod) AS tod) FROM "
    assert duckdb.sql(query + "samples").fetchall() == duckdb.sql(f"{query} '{exported}'").fetchall()
    frame = pandas.DataFrame.from_arrow(samples)
    assert list(frame.columns) == expected.columns
    assert frame["period"].tolist() == expected["period"].to_list()
    assert frame["comm"].tolist() == expected["comm"].to_list()
    assert [len(stack) for stack in frame["stack"]] == expected["stack"].list.len().to_list()


def test_functions_have_the_periods_that_perf_printed() -> None:
    expected: Counter[str] = Counter()
    for period, function in re.findall(r"(\d+) cpu-clock:u: *\n(?:.*\(inlined\)\n)*\s+\w+ (\w+)", PERF_SCRIPT):
        expected[function] += int(period)
    found: Counter[str] = Counter()
    for row in rows(wordcount().samples(["sym", "period"])):
        found[row["sym"]] += row["period"]
    assert expected and found == expected


def test_unknown_frames_are_null_but_their_indexes_are_not(tmp_path: Path) -> None:
    """DuckDB corrupts its heap on a few thousand null indexes in a list."""
    samples = perfsift.open(WORDCOUNT, symfs=tmp_path).samples("stack", batch_rows=50)
    stacks = need("pyarrow").table(samples)["stack"]
    assert all(chunk.values.indices.null_count == 0 for chunk in stacks.chunks)
    frames = sum(map(len, stacks.to_pylist()))
    assert frames > SAMPLE_COUNT and not any(map(any, stacks.to_pylist()))
    query = "SELECT count(*), count(name) FROM (SELECT unnest(stack) AS name FROM samples)"
    assert need("duckdb").sql(query).fetchall() == [(frames, 0)]
    assert need("polars").DataFrame(samples)["stack"].to_list() == stacks.to_pylist()
    assert list(map(list, need("pandas").DataFrame.from_arrow(samples)["stack"])) == stacks.to_pylist()


def test_duckdb_may_read_a_table_twice_at_once() -> None:
    samples = wordcount().samples(["time"], batch_rows=50)
    pairs = need("duckdb").sql("SELECT count(*) FROM samples a JOIN samples b USING (time)").fetchall()
    assert pairs == [(len(rows(samples)),)] == [(SAMPLE_COUNT,)]


def test_names_and_stacks_are_dictionary_encoded() -> None:
    arrow = need("pyarrow")
    name = arrow.dictionary(arrow.int32(), arrow.string())
    assert arrow.schema(wordcount().samples(["stack", "ip", "sym"])) == arrow.schema(
        [("stack", arrow.list_(name)), ("ip", arrow.uint64()), ("sym", name)])


def test_a_batch_outlives_a_stream_that_is_dropped_early() -> None:
    arrow = need("pyarrow")
    first = rows(wordcount().samples())[:2]
    threads = len(os.listdir("/proc/self/task"))
    batch: Any = next(iter(arrow.RecordBatchReader.from_stream(wordcount().samples(batch_rows=2))))
    assert batch.to_pylist() == first
    assert len(os.listdir("/proc/self/task")) <= threads


def test_the_example_gives_the_totals_of_report() -> None:
    need("duckdb")
    example = subprocess.run([sys.executable, ROOT / "examples/python/totals.py", *RECORDINGS], capture_output=True,
                             text=True, check=True)
    expected = {(str(path), event, period) for path in RECORDINGS for event, period in re.findall(
        r"# Samples: [1-9].* of event '(.*)'\n# Event count \(approx.\): (\d+)", program("report", "-i", path))}
    assert {(path, event, period) for path, event, _, period in map(str.split, example.stdout.splitlines())} == expected
