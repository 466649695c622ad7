"""What examples/python/by_symbol.py does, as a script for `perf script -s`."""
from collections import Counter
from typing import Any

periods: Counter[str] = Counter()


def process_event(event: dict[str, Any]) -> None:
    periods[event.get("symbol", "[unknown]")] += event["sample"]["period"]


def trace_end() -> None:
    for symbol, period in periods.most_common():
        print(period, symbol)
