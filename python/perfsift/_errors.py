"""The library's failures and warnings as Python's."""
import re
import sys
import warnings
from typing import NoReturn


class FormatError(ValueError):
    """The input is no recording, or it is broken beyond reading."""


class UnsupportedError(NotImplementedError):
    """The input is well formed, but perfsift cannot do what was asked with it."""


class RecordingWarning(UserWarning):
    """The result is complete, but may not be what was hoped for: symbols are missing, or samples were lost."""


class DamageWarning(RecordingWarning):
    """Part of the input was unreadable. The result has the rest."""


# By enum sift_status.
_EXCEPTIONS: dict[int, type[Exception]] = {
    1: OSError, 2: FormatError, 3: FormatError, 4: UnsupportedError, 5: ValueError, 6: MemoryError}


def printable(text: bytes) -> str:
    """As in the tables, control characters and stray bytes become \\xNN."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: "".join(f"\\x{byte:02x}" for byte in found[0].encode()),
                  text.decode(errors="backslashreplace"))


def raise_failure(status: int, message: bytes) -> NoReturn:
    raise _EXCEPTIONS.get(status, RuntimeError)(printable(message))


def pass_through_consumer(exception: BaseException) -> bytes:
    """Gives a stream's message for an exception that was raised while a consumer pulled.

    The consumer will raise an error of its own, which must not take the place of a KeyboardInterrupt or a SystemExit.
    An exception from a trace function replaces the one on its way, as when a debugger quits.
    """
    def raise_it(*event: object) -> NoReturn:
        raise exception

    caller = sys._getframe().f_back
    if caller and not isinstance(exception, Exception) and not sys.gettrace():
        caller.f_trace = raise_it
        sys.settrace(lambda *event: None)
    return repr(exception).encode(errors="backslashreplace")


def warn(message: str, category: type[RecordingWarning]) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
