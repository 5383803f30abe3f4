"""An application that keeps sending records, and sends a batch again until it is acknowledged."""

import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.install import wait_for

BATCH = 100
RECORD = {"version": "v1", "mode": "SHADOW", "status": "DECIDED", "reason": "ALLOW", "elapsed_ms": 5}


class Sender:
    def __init__(self, stage, pause_s=0.2):
        self.stage, self.pause_s, self.purpose = stage, pause_s, f"drill-{uuid.uuid4().hex[:8]}"
        self.acknowledged = 0
        # By status, or "no answer".
        self.failures = Counter()
        self._enough = threading.Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._sending = self._thread.submit(self._keep_sending)
        self.wait_for_a_batch()
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.wait_for_a_batch()
        self._enough.set()
        self._thread.shutdown()
        if not failure:
            self._sending.result()
            self._check()

    def wait_for_a_batch(self):
        before = self.acknowledged
        wait_for(lambda: self.acknowledged > before or self._sending.done())

    def _keep_sending(self):
        while not self._enough.wait(self.pause_s):
            ids = range(self.acknowledged, self.acknowledged + BATCH)
            batch = [RECORD | {"purpose": self.purpose, "id": id, "recommendation": "allow"} for id in ids]
            while not self._send(batch):
                if self._enough.is_set():
                    return
                time.sleep(0.2)
            self.acknowledged += BATCH

    def _send(self, batch):
        try:
            response = self.stage.api.post("/records", json=batch)
        except httpx.TransportError:
            self.failures["no answer"] += 1
            return False
        if response.is_success:
            assert response.json()["accepted"] + response.json()["duplicates"] == BATCH, response.text
        else:
            self.failures[response.status_code] += 1
        return response.is_success

    def _check(self):
        query = self.stage.set_up.query
        purpose = f"purpose_id = (SELECT id FROM purposes_purpose WHERE name = '{self.purpose}')"
        stored = sorted(int(key) for (key,) in query(f"SELECT key FROM purposes_record WHERE {purpose}"))
        assert stored == list(range(self.acknowledged)), f"{len(stored)} stored of {self.acknowledged}"
        assert query(f"SELECT size FROM purposes_cohort WHERE {purpose}") == [(len(stored),)], "miscounted"
        assert set(self.failures) <= {"no answer", 503}, self.failures

    def __str__(self):
        return f"{self.acknowledged:,} records stored once, after {self.failures.total()} failed sends"
