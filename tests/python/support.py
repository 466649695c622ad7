import os
import subprocess
from pathlib import Path
from typing import Any

import pytest

import perfsift

ROOT = Path(__file__).resolve().parents[2]
SYMFS = ROOT / "examples/symfs"
WORDCOUNT = ROOT / "examples/wordcount.data"
PIPED = ROOT / "tests/recorded/pipe.data"
# What perf printed for WORDCOUNT.
PERF_SCRIPT = (ROOT / "tests/recorded/wordcount.script.txt").read_text()
SAMPLE_COUNT = PERF_SCRIPT.count("cpu-clock:u:")


def need(module: str) -> Any:
    return pytest.importorskip(module, reason=f"{module} is missing; with micromamba, `make test` installs it")


def wordcount(**options: Any) -> perfsift.Recording:
    return perfsift.open(WORDCOUNT, symfs=SYMFS, **options)


def rows(table: perfsift.Table) -> list[dict[str, Any]]:
    whole = need("pyarrow").table(table)
    whole.validate(full=True)
    return list(whole.to_pylist())


def program(*arguments: str | Path) -> str:
    return subprocess.run([os.environ["PERFSIFT"], *arguments], capture_output=True, text=True, check=True).stdout
