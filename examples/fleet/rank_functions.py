"""Turn a fleet's recordings into one Parquet table, partitioned by host, and rank its functions.

Executors must see perfsift, the recordings and the table's directory under the same paths as the driver.
Arguments after -- go to `perfsift export`.
"""
import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

COMPLETE, PARTLY_READ = 0, 3  # perfsift's exit statuses that leave a file


class Task(NamedTuple):
    recording: str
    output: str
    command: list[str]


class Outcome(NamedTuple):
    task: Task
    status: int
    messages: str


def export(task: Task) -> Outcome:
    """Runs on an executor. The output appears whole or not at all, so Spark may safely try again."""
    done = subprocess.run([*task.command, "--input", task.recording, "--output", task.output],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    return Outcome(task, done.returncode, done.stderr)


def build_table(spark: SparkSession, recordings: list[str], command: list[str], table: Path) -> int:
    """Gives the number of recordings that went into the table."""
    table.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f"{table.name}.staging-", dir=table.parent))
    staging.chmod(table.parent.stat().st_mode)  # executors may run as another user
    try:
        tasks = [Task(path, str(staging / f"{index}.parquet"), command) for index, path in enumerate(recordings)]
        outcomes = spark.sparkContext.parallelize(tasks, len(tasks)).map(export).collect()
        for task, status, messages in outcomes:
            if status != COMPLETE:
                verdict = "partly read" if status == PARTLY_READ else f"skipped (status {status})"
                print(f"{verdict}: {task.recording}", file=sys.stderr)
            sys.stderr.write(messages)
        written = [outcome.task.output for outcome in outcomes if outcome.status in (COMPLETE, PARTLY_READ)]
        if written:
            samples = spark.read.parquet(*written).fillna({"host": "unknown"})
            samples.write.partitionBy("host").parquet(str(table), compression="zstd")
        return len(written)
    finally:
        shutil.rmtree(staging)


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
    parser.add_argument("--perfsift", default="perfsift", help="the program's path on the executors")
    parser.add_argument("--top", type=int, default=20, help="functions to print for each event")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:end])
    recordings = [str(Path(line).absolute()) for line in options.list.read_text().splitlines() if line]
    table = options.table.absolute()
    if not recordings or table.exists():
        parser.error(f"{table} exists already" if recordings else f"{options.list} names no recording")

    # Spark gives each task one core.
    command = [options.perfsift, "export", "--format", "parquet", "--jobs", "1", *sys.argv[end + 1:]]
    with SparkSession.builder.appName("perfsift fleet").getOrCreate() as spark:
        read = build_table(spark, recordings, command, table)
        print(f"{read} of {len(recordings)} recordings read", file=sys.stderr)
        if not read or not any(table.glob("host=*")):
            print("there are no samples to rank", file=sys.stderr)
            return 1
        print("event\tshare\tperiod\thosts\tbinary\tfunction")
        for row in rank(spark.read.parquet(str(table)), options.top).collect():
            print(row.event, f"{row.share or 0:.2%}", row.period, row.hosts, row.binary or "[unknown]",
                  row.sym or "[unknown]", sep="\t")
    return 0


if __name__ == "__main__":
    sys.exit(main())
