"""Sum the periods of each function: by_symbol.py FILE"""
import sys

import polars

import perfsift

samples = polars.DataFrame(perfsift.open(sys.argv[1]).samples(["sym", "period"]))
for symbol, period in samples.group_by("sym").sum().sort("period", descending=True).rows():
    print(period, symbol or "[unknown]")
