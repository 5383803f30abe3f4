"""A small store as each release wrote it. Running this module adds the current release's."""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.install import Install

RELEASES = Path(__file__).parent / "releases"
FIGURES = ["labelled", "correct", "mistakes", "abstained", "skipped", "errors", "accuracy", "latency_ms"]


def figures_of(install):
    reports = {run["run"]: install.json("report", run["run"]) for run in install.json("runs")}
    return {
        f"run {run}, {name}": {figure: backend[figure] for figure in FIGURES}
        for run, report in reports.items()
        for name, backend in report["backends"].items()
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder), embedded=True)
        install.run("demo")
        install.run("backup", "store.zip")
        store = shutil.copyfile(install.folder / "store.zip", RELEASES / f"{version('evalsite')}.zip")
        store.with_suffix(".json").write_text(json.dumps(figures_of(install), indent=2) + "\n")


if __name__ == "__main__":
    main()
