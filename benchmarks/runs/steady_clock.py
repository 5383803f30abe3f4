"""Keeping the interpreter's own pauses out of measured latency."""

import gc
import sys


def steady_the_clock() -> None:
    # A full collection would walk everything that Django has loaded, and stall every call for 50 ms or more.
    if not gc.get_freeze_count():
        gc.freeze()
    # The storage thread must hand the interpreter back soon when a reply arrives.
    sys.setswitchinterval(0.0005)
