"""Arguments: MLflow's address, cases."""

import json
import sys
import time
from pathlib import Path

import mlflow
from mlflow.genai.datasets import create_dataset

CASES_A_CALL = 5000

url, path = sys.argv[1:]
mlflow.set_tracking_uri(url)
records = [
    {"inputs": row.pop("input"), "expectations": {"expected": row.pop("expected")}, "tags": row}
    for row in map(json.loads, Path(path).read_text().splitlines())
]
dataset = create_dataset("cases", experiment_id="0")
started = time.perf_counter()
for start in range(0, len(records), CASES_A_CALL):
    dataset.merge_records(records[start : start + CASES_A_CALL])
seconds = time.perf_counter() - started
print(json.dumps({"seconds": seconds, "stored": len(dataset.to_df())}))
