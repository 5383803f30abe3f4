"""A workload takes the bench and yields figures."""

from tests.perf.workloads import features, large_purpose, large_run, recorded, runs, serving

WORKLOADS = {
    "rate": runs.rate,
    "latency": runs.latency,
    "workers": runs.workers,
    "start": serving.start,
    "upload": serving.upload,
    "ingest": serving.ingest,
    "large-run": large_run.large_run,
    "recorded": recorded.recorded,
    "wide-report": large_run.wide_report,
    "purpose": large_purpose.large_purpose,
    "areas": features.areas,
    "analysis": features.analysis,
    "commands": features.commands,
}
