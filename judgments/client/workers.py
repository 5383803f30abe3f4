"""A `multiprocessing` worker ends without running `atexit`, and a pool ends its workers with SIGTERM."""

import multiprocessing.util
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

# A terminated worker gets this long to send its lines.
GRACE_S = 5

_closers: list[Callable[[float], None]] = []


def close_with_worker(close: Callable[[float], None]) -> None:
    """In a worker, have `close` called when it ends. Anywhere else, do nothing."""
    if multiprocessing.parent_process() is None:
        return
    if close not in _closers:
        _closers.append(close)
        multiprocessing.util.Finalize(None, close, args=(GRACE_S,), exitpriority=0)
    _catch_termination()


def _catch_termination() -> None:
    """Only the main thread may set a handler, and the application's own stays in place."""
    is_possible = hasattr(os, "fork") and threading.current_thread() is threading.main_thread()
    if not is_possible or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        return
    heard, told = os.pipe()
    os.set_blocking(told, False)
    if (taken := signal.set_wakeup_fd(told, warn_on_full_buffer=False)) != -1:
        signal.set_wakeup_fd(taken)
    signal.signal(signal.SIGTERM, _close_and_end)
    threading.Thread(target=_end_anyway, args=(heard,), name="evalsite-ending", daemon=True).start()


def _close_and_end(number: int, frame: FrameType | None) -> None:
    for close in _closers:
        with suppress(Exception):
            close(GRACE_S)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def _end_anyway(heard: int) -> None:
    """A Python handler waits for a long call into C to return, and whoever terminated the worker must not."""
    while os.read(heard, 1)[0] != signal.SIGTERM or signal.getsignal(signal.SIGTERM) is not _close_and_end:
        pass
    time.sleep(GRACE_S + 1)
    os.kill(os.getpid(), signal.SIGKILL)


def _forget_after_fork() -> None:
    _closers.clear()
    if signal.getsignal(signal.SIGTERM) is _close_and_end:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)


if hasattr(os, "fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
