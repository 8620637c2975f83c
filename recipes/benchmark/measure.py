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


def process(*command, **environment):
    began = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024)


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
