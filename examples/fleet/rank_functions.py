"""Turn a fleet's recordings into one Parquet table, partitioned by host, and rank its functions.

Executors must have the perfsift package, and see the recordings and the table's directory under the same paths as the
driver.
"""
import argparse
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import AccumulatorParam
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

import perfsift

FAILURES = (OSError, ValueError, perfsift.UnsupportedError)
Outcomes = dict[str, tuple[str, list[str]]]  # by recording: a verdict, and messages


class LatestOutcomes(AccumulatorParam[Outcomes]):
    """A task that Spark runs again counts once."""

    def zero(self, value: Outcomes) -> Outcomes:
        return {}

    def addInPlace(self, value1: Outcomes, value2: Outcomes) -> Outcomes:
        value1.update(value2)
        return value1


def for_spark(kind: Any) -> Any:
    """Spark has neither dictionaries nor unsigned numbers."""
    if pa.types.is_list(kind):
        return pa.list_(for_spark(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(for_spark(field.type)) for field in kind])
    return pa.string() if pa.types.is_dictionary(kind) else pa.decimal128(20, 0) if kind == pa.uint64() else kind


def samples_of(recording: perfsift.Recording, options: argparse.Namespace, columns: list[str] | None) -> perfsift.Table:
    # Spark gives each task one core. Batches are small, as their names are about to be spelled out.
    return recording.samples(columns, event=options.event, comms=options.comms, jobs=1, batch_rows=8192)


def open_recording(path: str, options: argparse.Namespace) -> perfsift.Recording:
    warnings.simplefilter("ignore", perfsift.RecordingWarning)  # the driver prints them
    return perfsift.open(path, symfs=options.symfs, kallsyms=options.kallsyms, buildid_dir=options.buildid_dir,
                         inline=options.inline)


def common_schema(paths: list[str], options: argparse.Namespace) -> Any:
    """All recordings have the same columns, but for those of tracepoints. None if no recording opens."""
    for path in paths:
        try:
            fields = pa.schema(samples_of(open_recording(path, options), options, None))
        except FAILURES:
            continue
        return pa.schema([field.with_type(for_spark(field.type)) for field in fields if "__" not in field.name])
    return None


def read(path: str, options: argparse.Namespace, schema: Any, outcomes: Outcomes) -> Iterator[Any]:
    """Runs on an executor."""
    verdict = "skipped"
    try:
        recording = open_recording(path, options)
        for batch in pa.RecordBatchReader.from_stream(samples_of(recording, options, schema.names)):
            verdict = "partly read"
            yield batch.cast(schema)
        outcomes[path] = "partly read" if recording.damaged else "read", recording.warnings
    except FAILURES as error:
        outcomes[path] = verdict, [str(error)]


def build_table(spark: SparkSession, paths: list[str], options: argparse.Namespace, table: Path) -> int:
    """Gives the number of recordings that went into the table."""
    schema = common_schema(paths, options) or pa.schema([("host", pa.string()), ("period", pa.int64())])
    all_outcomes = spark.sparkContext.accumulator(Outcomes(), LatestOutcomes())

    def read_share(batches: Iterable[Any]) -> Iterator[Any]:
        outcomes: Outcomes = {}
        for batch in batches:
            for index in batch["id"].to_pylist():
                yield from read(paths[index], options, schema, outcomes)
        all_outcomes.add(outcomes)

    samples = spark.range(len(paths), numPartitions=len(paths)).mapInArrow(read_share, from_arrow_schema(schema))
    samples.fillna({"host": "unknown"}).write.partitionBy("host").parquet(str(table), compression="zstd")
    for path in paths:
        verdict, messages = all_outcomes.value[path]
        for line in ([] if verdict == "read" else [f"{verdict}: {path}"]) + messages:
            print(line, file=sys.stderr)
    return sum(all_outcomes.value[path][0] != "skipped" for path in paths)


def rank(samples: DataFrame, top: int) -> DataFrame:
    """Each event's hottest functions. A binary is known by its file name, as its path may differ between hosts."""
    of_event = Window.partitionBy("event")
    return (samples.groupBy("event", F.substring_index("dso", "/", -1).alias("binary"), "sym")
            .agg(F.sum("period").alias("period"), F.count_distinct("host").alias("hosts"))
            .withColumn("share", F.try_divide(F.col("period"), F.sum("period").over(of_event)))
            .withColumn("rank", F.row_number().over(of_event.orderBy(F.desc("period"), "binary", "sym")))
            .where(F.col("rank") <= top)
            .orderBy("event", "rank"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="a file with the path of a recording on each line")
    parser.add_argument("table", type=Path, help="the directory to make")
    parser.add_argument("--top", type=int, default=20, help="functions to print for each event")
    for flag in "--symfs", "--kallsyms", "--buildid-dir":
        parser.add_argument(flag, type=lambda path: Path(path).absolute(), help="as for perfsift")
    for flag in "--event", "--comms":
        parser.add_argument(flag, help="as for perfsift")
    parser.add_argument("--inline", action="store_true", help="add inlined calls to stacks")
    options = parser.parse_args()
    recordings = [str(Path(line).absolute()) for line in options.list.read_text().splitlines() if line]
    table = options.table.absolute()
    if not recordings or table.exists():
        parser.error(f"{table} exists already" if recordings else f"{options.list} names no recording")

    with SparkSession.builder.appName("perfsift fleet").getOrCreate() as spark:
        count = build_table(spark, recordings, options, table)
        print(f"{count} of {len(recordings)} recordings read", file=sys.stderr)
        if not count or not any(table.glob("host=*")):
            print("there are no samples to rank", file=sys.stderr)
            return 1
        print("event\tshare\tperiod\thosts\tbinary\tfunction")
        for row in rank(spark.read.parquet(str(table)), options.top).collect():
            print(row.event, f"{row.share or 0:.2%}", row.period, row.hosts, row.binary or "[unknown]",
                  row.sym or "[unknown]", sep="\t")
    return 0


if __name__ == "__main__":
    sys.exit(main())
