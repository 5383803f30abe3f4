"""Python's garbage collector, in the processes that are Evalsite's own."""

import gc


def collect_less_often() -> None:
    """Work goes in batches of many thousands of short-lived objects.

    At the usual 700, the collector looks through each batch again and again: a fifth of an import's time.
    """
    gc.set_threshold(50_000)
