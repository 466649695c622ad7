"""Python's values as the library takes them."""
import contextlib
import operator
import os
from collections.abc import Iterable

Path = str | os.PathLike[str]
Names = str | Iterable[str]
Numbers = str | int | Iterable[int]


def text(value: Path | None) -> bytes | None:
    return None if value is None else os.fsencode(value)


def path(value: Path | None) -> bytes | None:
    """A file is opened again for each reading, perhaps from another working directory."""
    return None if value is None else os.path.join(os.getcwdb(), os.fsencode(value))


def count(name: str, value: int | None) -> int:
    if value is not None and not 0 < value < 2**32:
        raise ValueError(f"{name} must be from 1 to {2**32 - 1}")
    return value or 0


def _listed(name: str, values: Iterable[str]) -> list[str]:
    """The library would take an empty list for no filter at all."""
    items = list(values)
    if not items or not all(items):
        raise ValueError(f"{name} is empty or has an empty item; give None for all")
    return items


def numbers(name: str, value: Numbers | None) -> bytes | None:
    if value is None or isinstance(value, str):
        return text(value)
    items = value if isinstance(value, Iterable) else [value]
    return text(",".join(_listed(name, (str(operator.index(item)) for item in items))))


def names(name: str, value: Names | None) -> str | list[str] | None:
    return value if value is None or isinstance(value, str) else _listed(name, value)


def name_filter(value: str | list[str] | None, files: contextlib.ExitStack) -> bytes | None:
    """A list goes through a file, as C++ names have commas in them."""
    if not isinstance(value, list):
        return text(value)
    import tempfile  # it is slow to import, and seldom needed
    file = files.enter_context(tempfile.NamedTemporaryFile(buffering=0))  # noqa: SIM115
    file.write(os.fsencode("\n".join(value)))
    return os.fsencode(f"file://{file.name}")
