"""A recording and its tables. The library reads a handle once, so each reading of a file opens it again."""
from __future__ import annotations

import contextlib
import os
import signal
import stat
import threading
from collections.abc import Callable, Iterable

from . import _arguments, _native
from ._arguments import Names, Numbers, Path
from ._errors import DamageWarning, RecordingWarning, printable, warn
from ._header import Event, Header, read_events, read_header

_WALL_CLOCK = {None: 0, True: 1, False: 2}  # enum sift_wall_clock


def _interruptibly(call: Callable[[], _native.Handle]) -> _native.Handle:
    """Opening a pipe waits for its writer, and only a wait in Python ends on Ctrl-C."""
    outcome: list[_native.Handle | Exception] = []

    def run() -> None:
        try:
            outcome.append(call())
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join()
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _is_pipe(path: str) -> bool:
    """Raises the exact kind of OSError, which the library does not tell."""
    if path == "-":
        return True
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        return True
    os.close(os.open(path, os.O_RDONLY))
    return False


class Recording:
    """What perfsift.open() gives. A file may be read any number of times, and a pipe once."""

    path: str
    header: Header
    events: tuple[Event, ...]
    """Those that the header lists. The ones made from a trace or for a wall-clock profile are not among them."""
    warnings: list[str]
    """All so far. Most come at the end of a reading."""
    damaged: bool
    """Whether part of the input has been unreadable so far."""

    def __init__(self, path: str, open_handle: Callable[[], _native.Handle]) -> None:
        self.path, self.warnings, self.damaged = path, [], False
        self._is_pipe = _is_pipe(path)
        handle = _interruptibly(open_handle) if self._is_pipe else open_handle()
        self._open_handle: Callable[[], _native.Handle] | None = (lambda: handle) if self._is_pipe else open_handle
        self.header, self.events = read_header(handle), read_events(handle)
        self._take_notes(handle)

    def samples(self, columns: str | Iterable[str] | None = None, *, event: str | None = None,
                comms: Names | None = None, dsos: Names | None = None, symbols: Names | None = None,
                pid: Numbers | None = None, tid: Numbers | None = None, cpu: Numbers | None = None,
                time: str | None = None, itrace: str | None = None, wall_clock: bool | None = None,
                jobs: int | None = None, batch_rows: int | None = None) -> Table:
        """A row for each sample, in the order of `perfsift script`.

        Only the chosen columns are worked out. The default is all but srcfile, line, type and member. The other
        arguments are the flags of the same names: each takes the flag's text, and most filters a list too.
        """
        listed = [columns] if isinstance(columns, str) else columns
        chosen = None if listed is None else tuple(map(os.fsencode, listed))
        names = _arguments.names("comms", comms), _arguments.names("dsos", dsos), _arguments.names("symbols", symbols)
        rest = (_arguments.numbers("pid", pid), _arguments.numbers("tid", tid), _arguments.numbers("cpu", cpu),
                _arguments.text(time), _arguments.text(itrace), _WALL_CLOCK[wall_clock],
                _arguments.count("jobs", jobs), _arguments.count("batch_rows", batch_rows))

        def start(handle: _native.Handle) -> _native.Source:
            with contextlib.ExitStack() as files:
                by_comm, by_dso, by_symbol = (_arguments.name_filter(value, files) for value in names)
                return _native.samples(handle, chosen, _arguments.text(event), by_comm, by_dso, by_symbol, *rest)

        return Table(self, start)

    def threads(self) -> Table:
        """A row for each thread: pid, tid, comm, start_time and end_time."""
        return Table(self, _native.threads)

    def maps(self) -> Table:
        """A row for each mapping of memory: time, pid, tid, start_addr, end_addr, pgoff, prot, dso and build_id."""
        return Table(self, _native.maps)

    def close(self) -> None:
        """It gives no more tables. Those that it gave still work."""
        self._open_handle = None

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<perfsift.Recording {self.path!r} of {', '.join(event.name for event in self.events)}>"

    def _take_notes(self, handle: _native.Handle) -> bool:
        """Gives whether this handle met damage."""
        texts, damaged = _native.notes(handle)
        new = [text for text in map(printable, texts) if text not in self.warnings]
        self.warnings += new
        self.damaged |= damaged
        for text in new:
            warn(text, RecordingWarning)
        return damaged

    def _end_reading(self, handle: _native.Handle) -> None:
        if self._take_notes(handle):
            warn(f"{self.path} is damaged, and was only partly read", DamageWarning)


class Table:
    """An Arrow stream, for pyarrow.table(), polars.DataFrame(), pandas.DataFrame.from_arrow() or DuckDB's FROM.

    It holds no rows: each consumer reads the recording from its start.
    """

    columns: tuple[str, ...]

    def __init__(self, recording: Recording, start: Callable[[_native.Handle], _native.Source]) -> None:
        if not recording._open_handle:
            raise ValueError(f"{recording.path} is closed")
        self._recording, self._open_handle, self._start = recording, recording._open_handle, start
        # This one finds bad arguments at once. It serves the first consumer, or all those of a pipe.
        self._unread = [self._new_reading()]
        self.columns = _native.columns(self._unread[0][1])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """As the interface allows, a requested schema is left to the consumer to cast to."""
        recording = self._recording
        try:
            handle, source = self._unread[0] if recording._is_pipe else self._unread.pop()
        except IndexError:
            handle, source = self._new_reading()
        stops_on_sigint = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        return _native.export(source, lambda: recording._end_reading(handle), stops_on_sigint)

    def __arrow_c_schema__(self) -> object:
        [(_, source)] = self._unread[:] or [self._new_reading()]
        return _native.schema(source)

    def __repr__(self) -> str:
        return f"<perfsift.Table of {self._recording.path!r}: {', '.join(self.columns)}>"

    def _new_reading(self) -> tuple[_native.Handle, _native.Source]:
        handle = self._open_handle()
        return handle, self._start(handle)


def open(path: Path = "perf.data", *, symfs: Path | None = None, kallsyms: Path | None = None,
         vmlinux: Path | None = None, buildid_dir: Path | None = None, inline: bool = False,
         max_stack: int | None = None, demangle: bool = True, cache: bool = True) -> Recording:
    """Opens a file, a directory or an archive; "-" is standard input. The arguments are the flags of the same names."""
    name = os.fspath(path)
    where = b"-" if name == "-" else os.path.join(os.getcwdb(), os.fsencode(name))
    options = (_arguments.path(symfs), _arguments.path(kallsyms), _arguments.path(vmlinux),
               _arguments.path(buildid_dir), _arguments.count("max_stack", max_stack), inline, demangle, cache)
    return Recording(name, lambda: _native.open(where, *options))
