"""Arguments: MLflow's address, records, records a request. Each record goes as a trace of one span, by OTLP."""

import json
import sys
import time
from pathlib import Path

import requests
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider

ATTRIBUTES = ("purpose", "version", "mode", "status", "reason", "scenario", "recommendation")
COUNT = {
    "experiment_ids": ["0"],
    "view_type": "TRACES",
    "metric_name": "trace_count",
    "aggregations": [{"aggregation_type": "COUNT"}],
}


def span_of(record):
    span = tracer.start_span("decision", attributes={name: record[name] for name in ATTRIBUTES})
    span.end(span.start_time + int(record["elapsed_ms"] * 1e6))
    return span


def queryable():
    answer = session.post(f"{url}/api/3.0/mlflow/traces/metrics", json=COUNT)
    answer.raise_for_status()
    return sum(point["values"]["COUNT"] for point in answer.json().get("data_points", []))


url, path, size = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
tracer, session = TracerProvider().get_tracer("benchmark"), requests.Session()
spans = [span_of(json.loads(line)) for line in path.read_text().splitlines()]
bodies = [encode_spans(spans[start : start + size]).SerializeToString() for start in range(0, len(spans), size)]
headers = {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}
queryable()
started = time.perf_counter()
for body in bodies:
    session.post(f"{url}/v1/traces", data=body, headers=headers).raise_for_status()
while queryable() < len(spans):
    time.sleep(0.2)
print(json.dumps({"seconds": time.perf_counter() - started}))
