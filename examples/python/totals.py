"""Print each event's samples and periods, which `perfsift report` has in its headings: totals.py FILE..."""
import sys

import duckdb

import perfsift

for path in sys.argv[1:]:
    samples = perfsift.open(path).samples(["event", "period"])
    for row in duckdb.sql("SELECT event, count(*), sum(period) FROM samples GROUP BY ALL ORDER BY ALL").fetchall():
        print(path, *row, sep="\t")
