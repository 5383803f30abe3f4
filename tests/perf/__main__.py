"""Measure Evalsite beside its peers. With DATABASE_URL and CELERY_BROKER_URL set, it runs on those."""

import argparse
import compileall
import json
import os
import platform
import re
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
from platformdirs import user_cache_path
from rich.console import Console

import benchmarks
import evalsite
import judgments
from tests.perf.bench import Bench
from tests.perf.figures import table_of
from tests.perf.peers import Peers, start_again_on_loopback
from tests.perf.workloads import WORKLOADS


def main():
    options = _options()
    peers = None if options.alone else Peers(options.peers.resolve())
    if peers and not options.isolated:
        peers.install()
        start_again_on_loopback()
    _compile_bytecode()
    console, figures, machine = Console(width=150, markup=False, highlight=False), [], _machine()
    with tempfile.TemporaryDirectory(prefix="evalsite-perf-") as folder:
        bench = Bench(Path(folder), peers, options.scale)
        for name in options.workloads or WORKLOADS:
            for figure in WORKLOADS[name](bench):
                print(f"{name}: {figure}", file=sys.stderr)
                figures.append(figure)
    console.print(table_of(figures))
    if options.json:
        results = {"machine": machine, "scale": options.scale, "figures": [each.document() for each in figures]}
        options.json.write_text(json.dumps(results, indent=2))
    sys.exit(any(figure.verdict == "MISSED" for figure in figures))


def _options():
    listed = "\n".join(f"  {name:<13}{workload.__doc__}" for name, workload in WORKLOADS.items())
    parser = argparse.ArgumentParser(
        "python -m tests.perf",
        description=__doc__,
        epilog=f"workloads:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="all by default")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size, for a quick look")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument(
        "--peers",
        type=Path,
        metavar="FOLDER",
        default=user_cache_path("evalsite-peers"),
        help="install them here",
    )
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {', '.join(unknown)}; choose from {', '.join(WORKLOADS)}")
    if os.environ.get("DATABASE_URL") and not options.alone:
        parser.error("the peers' network namespace cannot reach DATABASE_URL; add --alone")
    return options


def _compile_bytecode():
    """As the peers' is. Python would do so on first use, unless it is told not to write any."""
    packages = [Path(package.__file__).parent for package in (benchmarks, evalsite, judgments)]
    for folder in [sysconfig.get_path("purelib"), *packages]:
        compileall.compile_dir(folder, quiet=2, rx=re.compile("/tests/"))


def _machine():
    return {
        "system": platform.platform(),
        "python": platform.python_version(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "load_before": psutil.getloadavg()[0],
        "database": "PostgreSQL" if os.environ.get("DATABASE_URL") else "SQLite",
    }


main()
