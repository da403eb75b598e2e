"""Timing a function in a subprocess, with its peak memory."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any

import psutil

from dasent._utils.errors import DasentError

#: `seconds`, and whatever else was measured.
Measurement = dict[str, Any]


def run_in_subprocess(function: Callable[..., Measurement], *arguments: Any) -> Measurement:
    """Return what `function` reports, with the peak memory of all its processes as `gb`, or else why it `refused`."""
    peak = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(function, *arguments)
        while wait([future], 0.2).not_done:  # each sample takes a core for 2 ms
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
    try:
        return future.result() | {"gb": round(peak / 1e9, 2)}
    except DasentError as error:
        return {"refused": str(error)}


def time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def make_row(task: str, ours: Measurement, baseline: str = "", theirs: Measurement | None = None) -> dict[str, Any]:
    row = {"task": task, "ours": ours, "baseline": baseline, "theirs": theirs or {}}
    print(row, flush=True)
    return row


def time_command(arguments: list[str], repeats: int = 1, results: str = "", checkout: str | None = None) -> Measurement:
    """Return the median time of a dasent command in an empty directory.

    It reads the stored study unless `results` names a directory, and runs this release unless given a `checkout`.
    """
    command = [sys.executable, "-m", "dasent", *arguments]
    environment = os.environ | {"DASENT_RESULTS": results} | ({"PYTHONPATH": checkout} if checkout else {})

    def time_once() -> float:
        with tempfile.TemporaryDirectory() as directory:
            return time_call(
                lambda: subprocess.run(command, cwd=directory, env=environment, check=True, capture_output=True)
            )[0]

    return {"seconds": sorted(time_once() for _ in range(repeats))[repeats // 2]}
