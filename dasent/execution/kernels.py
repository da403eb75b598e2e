"""The Python processes in which notebooks execute.

Importing the scientific libraries takes longer than most notebooks do. So a kernel starts those imports at once, and
is reused. This module imports none of them, so that a command can start its kernel first.
"""

import os
import pickle
import queue
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from typing import Any, Self

from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")]
_THREAD_VARIABLES += ["VECLIB_MAXIMUM_THREADS"]
#: Otherwise the old ipykernel that Colab has prints four lines about its debugger at each start.
_QUIET_DEBUGGER = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}
#: What a kernel does as it starts. Collecting garbage less often, as `cli.main` does, shortens its imports.
_WARM_UP = "__import__('gc').set_threshold(100_000); __import__('dasent.report.figures'); __import__('seaborn');"

_KERNEL_OPTIONS = ["-f", "{connection_file}", "--IPKernelApp.log_level=ERROR", "--HistoryManager.enabled=False"]
_KERNEL_OPTIONS += [f"--IPKernelApp.code_to_run={_WARM_UP}"]


def get_thread_limits(thread_count: int) -> dict[str, str]:
    """Return the environment that limits each library to `thread_count` threads, or to the user's lower limit."""

    def get_user_limit(variable: str) -> int:
        value = (os.environ.get(variable) or os.environ.get("OMP_NUM_THREADS", "")).partition(",")[0].strip()
        return int(value) if value.isdecimal() and int(value) else thread_count

    return {variable: str(min(thread_count, get_user_limit(variable))) for variable in _THREAD_VARIABLES}


def configure_process(store: Any, import_path: str) -> None:
    """Run in the kernel before each notebook."""
    from dasent.study.store import set_store

    set_store(store)
    if import_path:
        sys.path.insert(0, import_path)


class _PersistentClient(AsyncKernelClient):
    """A client that stays connected between notebooks. Where papermill would connect, it resets the namespace."""

    is_open = False
    #: Code that is executed before the next notebook.
    setup_code = ""

    def start_channels(self, *_: Any, **__: Any) -> None:
        if not self.is_open:
            super().start_channels(hb=False)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        if not self.is_open:
            await super().wait_for_ready(timeout)
            self.is_open = True
        self.execute(f"{self.setup_code}\nget_ipython().reset()", silent=True)  # a kernel serves requests in order


class Kernel(KernelManager):
    """A kernel in this Python interpreter. The one that a user has installed as `python3` may be in another."""

    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", *_KERNEL_OPTIONS], language="python")

    #: If True, the process is replaced before the next notebook.
    is_stale = False

    def __init__(self, thread_count: int) -> None:
        super().__init__()
        self.client_factory = _PersistentClient
        self._connection: Any = None
        self.start_kernel(env=os.environ | _QUIET_DEBUGGER | get_thread_limits(thread_count))

    @staticmethod
    def format_call(function: Callable[..., None], *arguments: Any) -> str:
        """Return an expression that calls `function` in the kernel."""
        return f"__import__('pickle').loads({pickle.dumps(partial(function, *arguments))!r})()"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()
        self.shutdown_kernel(now=True)  # on a graceful shutdown, ipykernel sometimes prints a traceback

    def client(self, **options: Any) -> Any:
        self._connection = self._connection or super().client(**options)
        return self._connection

    def restart_process(self) -> None:
        self.is_stale = False
        self._disconnect()
        self.restart_kernel(now=True)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.stop_channels()
            self._connection = None


class KernelPool(ExitStack):
    """`count` kernels that run in parallel, with the cores divided between them."""

    def __init__(self, count: int) -> None:
        super().__init__()
        thread_count = max(1, (os.process_cpu_count() or 1) // count)
        self.kernels = [self.enter_context(Kernel(thread_count)) for _ in range(count)]

    def map[T, R](self, function: Callable[[T, Kernel], R], tasks: list[T]) -> Iterator[tuple[T, R]]:
        """Call `function` on each task with an idle kernel, and yield the results as they complete."""
        idle_kernels: queue.SimpleQueue[Kernel] = queue.SimpleQueue()
        for kernel in self.kernels:
            idle_kernels.put(kernel)

        def run_task(task: T) -> R:
            kernel = idle_kernels.get()
            try:
                return function(task, kernel)
            finally:
                idle_kernels.put(kernel)

        with ThreadPoolExecutor(len(self.kernels)) as executor:
            futures = {executor.submit(run_task, task): task for task in tasks}
            try:
                for future in as_completed(futures):
                    yield futures[future], future.result()
            finally:
                # Kernels are in sessions of their own, which Ctrl-C does not reach.
                executor.shutdown(wait=False, cancel_futures=True)
                while not all(future.done() for future in futures):
                    for kernel in self.kernels:
                        if process := getattr(kernel.provisioner, "process", None):
                            process.kill()
                    time.sleep(0.1)
