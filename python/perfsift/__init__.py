"""Reads Linux perf.data recordings as Arrow streams, for pyarrow, polars, pandas and DuckDB.

    samples = perfsift.open("perf.data").samples(["sym", "period"])
    duckdb.sql("SELECT sym, sum(period) FROM samples GROUP BY ALL ORDER BY 2 DESC").show()
"""
from . import _native
from ._errors import DamageWarning, FormatError, RecordingWarning, UnsupportedError
from ._header import Event, Header
from ._recording import Recording, Table, open

__all__ = ["DamageWarning", "Event", "FormatError", "Header", "Recording", "RecordingWarning", "Table",
           "UnsupportedError", "open"]
__version__ = _native.version()

# Tracebacks and help() then show the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
