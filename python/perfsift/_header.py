"""What a recording says of itself."""
from __future__ import annotations

from typing import NamedTuple

from . import _native
from ._errors import printable


class Header(NamedTuple):
    """What was not recorded is None. Times are in nanoseconds, on the clock of the column `time`."""
    hostname: str | None
    os_release: str | None
    recorder_version: str | None
    arch: str | None
    cpu_description: str | None
    cpu_id: str | None
    command_line: tuple[str, ...]
    cpus_online: int | None
    cpus_available: int | None
    memory: int | None  # in bytes
    first_time: int | None
    last_time: int | None
    wall_clock_offset: int | None  # a time plus this is nanoseconds since 1970


class Event(NamedTuple):
    """But for `name` and `leader`, these are from the kernel's struct perf_event_attr."""
    name: str
    type: int
    config: int
    sample_type: int
    period: int | None
    frequency: int | None
    leader: int  # the index of its group's leader, or its own


def read_header(handle: _native.Handle) -> Header:
    texts, words, numbers = _native.header(handle)
    return Header._make([*(printable(text) if text else None for text in texts), tuple(map(printable, words)),
                         *(number or None for number in numbers)])


def read_events(handle: _native.Handle) -> tuple[Event, ...]:
    return tuple(Event(printable(name), kind, config, sample_type, period or None, frequency or None, leader)
                 for name, kind, config, sample_type, period, frequency, leader in _native.events(handle))
