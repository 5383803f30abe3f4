"""Breaks real servers and workers, and checks that nothing is lost or doubled."""

import argparse
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.drills import load, outages, processes, sharing
from tests.drills.backend import CountingBackend
from tests.drills.services import CannotDrillError
from tests.drills.set_ups import Embedded, Team
from tests.drills.stage import Stage

ON_BOTH = [
    processes.kill_worker,
    processes.kill_web,
    processes.terminate,
    processes.deliver_twice,
    processes.cancel_race,
    outages.database_away,
    outages.long_outage,
    outages.broker_away,
    outages.full_disk,
    outages.bad_backend,
    load.under_load,
]
DRILLS = {
    Embedded: [*ON_BOTH, outages.compare_full_disk],
    Team: [*ON_BOTH, sharing.spread, sharing.small_run, sharing.rate_limit],
}


def name_of(drill):
    return drill.__name__.replace("_", "-")


def run_drills(kind, drills, short):
    """They share one set-up, so the first failure ends them. Returns whether all passed."""
    with tempfile.TemporaryDirectory(prefix="evalsite-drills-") as name:
        folder = Path(name)
        # PostgreSQL may run as another user.
        folder.chmod(0o711)
        with CountingBackend() as backend, kind(folder) as set_up:
            try:
                set_up.open()
                stage = Stage(set_up, backend, short=short)
                for drill in drills:
                    run_drill(drill, stage)
            except CannotDrillError as reason:
                print(f"{kind.name}: skipped, as {reason}")
                return not os.environ.get("CI")
            except Exception:
                print(f"{kind.name}: FAILED\n{traceback.format_exc()}")
                for log in sorted(folder.glob("*.log")):
                    print(f"The end of {log.name}:\n{log.read_text()[-2500:]}")
                return False
    return True


def run_drill(drill, stage):
    started = time.monotonic()
    try:
        outcome = f"ok: {drill(stage)}"
    except CannotDrillError as reason:
        outcome = f"skipped: {reason}"
    seconds = time.monotonic() - started
    print(f"{stage.set_up.name:<9}{name_of(drill):<19}{outcome} [{seconds:.0f} s]", flush=True)


def is_chosen(drill, options):
    if options.only:
        return name_of(drill) in options.only
    return not (options.short and drill is outages.long_outage)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.drills", description=__doc__)
    parser.add_argument(
        "--short", action="store_true", help="fewer cases, kills and cancels, and no long outage"
    )
    names = sorted({name_of(drill) for drills in DRILLS.values() for drill in drills})
    parser.add_argument("--only", action="append", choices=names)
    parser.add_argument("--set-up", choices=[kind.name for kind in DRILLS])
    options = parser.parse_args()
    # Either clears away what was started and mounted. A background job's children would also ignore Ctrl-C.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    # Dozens of processes start, and each would compile every library again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    passed = []
    for kind, drills in DRILLS.items():
        chosen = [drill for drill in drills if is_chosen(drill, options)]
        if chosen and options.set_up in (None, kind.name):
            passed.append(run_drills(kind, chosen, options.short))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
