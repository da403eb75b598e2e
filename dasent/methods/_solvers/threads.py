"""Limiting the BLAS threads.

The threads of a matrix product wait for each other at its end. If another program holds one of their cores, each wait
lasts a time slice of the operating system, which is far longer than a small product takes, and doubles a large one.
"""

import time
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import psutil
from threadpoolctl import ThreadpoolController

#: Work of fewer multiplications than this takes one core about a tenth of a second.
MIN_PARALLEL_OPERATIONS = 5e9
#: The sampling interval over which free cores are counted.
_SAMPLE_SECONDS = 0.05


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def get_thread_limit() -> int:
    return min((pool["num_threads"] for pool in _get_blas_controller().info()), default=1)


def _count_free_cores() -> int:
    """Count the cores that are idle, or that only this process or programs of low priority are using."""

    def read_free_seconds() -> float:
        times = psutil.cpu_times()
        return times.idle + getattr(times, "nice", 0) + time.process_time()

    before = read_free_seconds()
    time.sleep(_SAMPLE_SECONDS)
    return max(1, round((read_free_seconds() - before) / _SAMPLE_SECONDS))


def limit_blas_threads(multiplications: float) -> AbstractContextManager[Any]:
    """Return a context with one thread for small products, and else one for each free core, up to the user's limit."""
    is_parallel = multiplications >= MIN_PARALLEL_OPERATIONS and get_thread_limit() > 1
    return _get_blas_controller().limit(limits=min(get_thread_limit(), _count_free_cores()) if is_parallel else 1)
