"""Clocks and memory gauges."""

import statistics
import threading
from contextlib import contextmanager, suppress
from time import perf_counter
from types import SimpleNamespace

import psutil

MB = 1e6


def seconds(action, *arguments, **options):
    started = perf_counter()
    action(*arguments, **options)
    return perf_counter() - started


def median_ms(action, arguments):
    return statistics.median(seconds(action, argument) for argument in arguments) * 1000


def pss_mb(pid):
    """Of a process and its descendants, with shared pages counted once."""
    return sum(process.memory_full_info().pss for process in _family(pid)) / MB


@contextmanager
def watching(pid):
    """Gives the `seconds` that the block took and the highest RSS, `peak_mb`, of a process family meanwhile."""
    seen, is_over = SimpleNamespace(peak_mb=0), threading.Event()

    def watch():
        while not is_over.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                seen.peak_mb = max(seen.peak_mb, sum(each.memory_info().rss for each in _family(pid)) / MB)

    threading.Thread(target=watch, daemon=True).start()
    started = perf_counter()
    try:
        yield seen
    finally:
        seen.seconds = perf_counter() - started
        is_over.set()


def _family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]
