"""Timing whole processes and single calls."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

ASRKIT = (sys.executable, "-m", "asrkit")


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


# A child's peak memory counts that of its parent, so a small process starts the command and reports on it.
_STARTER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)
"""


def process(*command, cwd=None, stdin=None, **environment):
    starter = [sys.executable, "-S", "-c", _STARTER, *map(str, command)]
    output = subprocess.check_output(starter, cwd=cwd, stdin=stdin, env=os.environ | environment)
    status, *cost = map(float, output.split())
    if status:
        sys.exit(f"failed: {command}")
    return Cost(*cost)


def median_process(*command):
    return sorted((process(*command) for _ in range(5)), key=lambda cost: cost.wall)[2]


def call(work):
    """CPU seconds of the quickest of three calls, after one that compiles."""
    times = []
    for _ in range(4):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times[1:])


def report(work, ours, peer=None, theirs=None, note=""):
    ratio = f"{peer} {theirs:.4g} s: {theirs / ours:.2f} times" if theirs else ""
    print(f"{work:38}{ours:8.4g} s  {ratio:44}{note}", flush=True)
