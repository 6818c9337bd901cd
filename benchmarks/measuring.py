"""Timing and memory for the benchmarks. Import this first: it limits libraries to one thread."""

import os
import resource
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ.setdefault(variable, "1")


def seconds(job, *, repeats=3, clock=time.process_time):
    """Return the least time that `job` takes. Later repeats leave out any compilation."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def peak_megabytes():
    """Return this process's peak resident memory, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_fresh_process(job, *arguments):
    """Run a module-level function where earlier jobs have not raised the peak memory."""
    # A fork server starts small. A child spawned from here would inherit this process's peak.
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(job, *arguments).result()


def whole_process(command):
    """Run a command, and return its CPU seconds and its peak resident memory in MB, on Linux."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed: {messages}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(what, figure):
    print(f"{what:<64} {figure}", flush=True)
