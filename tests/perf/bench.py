"""What the workloads share: a scratch folder, the peers, and the sizes."""

import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.install import Install
from tests.perf import dashboard, inputs


class Bench:
    def __init__(self, folder, peers, scale):
        # `peers` is None where Evalsite is measured alone.
        self.folder, self.peers, self.scale = folder, peers, scale

    def size(self, usual):
        return round(usual * self.scale)

    def cases(self, count):
        path = self.folder / f"cases-{count}.jsonl"
        return path if path.exists() else inputs.write_cases(path, count)

    @contextmanager
    def scratch(self):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            yield folder
        finally:
            shutil.rmtree(folder)

    @contextmanager
    def install(self):
        """On SQLite, or on the PostgreSQL that DATABASE_URL names."""
        with self.scratch() as folder:
            yield Install(folder)

    @contextmanager
    def evalsite(self):
        with self.install() as install, dashboard.opened(install) as opened:
            yield opened
