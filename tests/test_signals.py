import os
import subprocess
import sys

import pytest

PROGRAM = """
import signal, time
from asrkit._core.signals import stopping_cleanly

def stop():
    signal.raise_signal(signal.{name})

def inside_compiled_code():
    try:
        stop()
    except KeyboardInterrupt as error:
        raise SystemError("returned a result with an exception set") from error

def inside_a_destructor():
    type("Doomed", (), {{"__del__": lambda self: stop()}})()
    for _ in range(3000):
        time.sleep(0.01)
    print("carried on")

signal.signal(signal.{name}, signal.SIG_DFL)
with stopping_cleanly():
    try:
        {place}()
    finally:
        print("cleaned up")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("place", ["stop", "inside_compiled_code", "inside_a_destructor"])
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 1), ("SIGTERM", 143)])
def test_a_signal_unwinds_without_a_traceback(name, status, place):
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(name=name, place=place)], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout, ended.stderr.strip()) == (status, "cleaned up\n", "Aborted!")
