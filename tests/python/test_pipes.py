"""Pipes, and Ctrl-C while one keeps the reader waiting."""
import signal
import subprocess
import sys
import time

import pytest
from support import PIPED, need, program


def start(code: str) -> "subprocess.Popen[bytes]":
    prelude = "import perfsift, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


def test_a_pipe_serves_one_query_and_refuses_a_second() -> None:
    need("duckdb")
    child = start("import duckdb; samples = perfsift.open('-').samples('ip')\n"
                  "for _ in range(2): print(*duckdb.sql('SELECT count(*) FROM samples').fetchone())")
    out, err = child.communicate(PIPED.read_bytes())
    assert int(out) == len(program("script", "-i", PIPED, "-F", "period", "-G").splitlines())
    assert b"a pipe can be read only once" in err


# The first read makes the consumer import what it needs: DuckDB swallows a Ctrl-C that lands in there.
WAITER = """
import {module}
samples = perfsift.open({warm_up!r}).samples("ip")
{call}
samples = perfsift.open("-").samples("ip")
try:
    try:
        print(flush=True)
        {call}
    except {passing}:
        print(end="")
except KeyboardInterrupt:
    print("interrupted")
"""


def interrupt(child: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
    """Once it has printed a line. Its input stays open."""
    assert child.stdout and child.stderr
    child.stdout.readline()
    time.sleep(0.2)  # any moment must do, but the wait is the one that matters
    child.send_signal(signal.SIGINT)
    try:
        child.wait(timeout=20)
    finally:
        child.kill()
    return child.stdout.read(), child.stderr.read()


@pytest.mark.parametrize(("module", "call", "passing"), [
    ("pyarrow", "pyarrow.RecordBatchReader.from_stream(samples).read_all()", "()"),
    ("polars", "polars.DataFrame(samples)", "()"),
    # Its own threads pull, so one of its own errors may come first.
    ("duckdb", "duckdb.sql('SELECT count(*) FROM samples').fetchall()", "duckdb.Error"),
], ids=["pyarrow", "polars", "duckdb"])
def test_ctrl_c_ends_a_wait_for_samples(module: str, call: str, passing: str) -> None:
    need(module)
    with start(WAITER.format(module=module, call=call, passing=passing, warm_up=str(PIPED))) as child:
        assert child.stdin
        child.stdin.write(PIPED.read_bytes()[:-1001])
        child.stdin.flush()
        out, err = interrupt(child)
    assert (out, err) == (b"interrupted\n", b"") or (module == "duckdb" and err.endswith(b"Query interrupted\n"))


def test_ctrl_c_ends_a_wait_for_the_header() -> None:
    with start("print(flush=True); perfsift.open('-')") as child:
        assert interrupt(child)[1].endswith(b"KeyboardInterrupt\n")
