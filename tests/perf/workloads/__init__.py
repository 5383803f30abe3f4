"""A workload takes the bench and yields figures."""

from tests.perf.workloads import features, labelling, large_purpose, large_run, recorded, runs, serving

WORKLOADS = {
    "rate": runs.rate,
    "latency": runs.latency,
    "workers": runs.workers,
    "start": serving.start,
    "upload": serving.upload,
    "ingest": serving.ingest,
    "large-run": large_run.large_run,
    "recorded": recorded.recorded,
    "into": recorded.into,
    "rescore": recorded.rescore,
    "wide-report": large_run.wide_report,
    "purpose": large_purpose.large_purpose,
    "home": large_purpose.home,
    "labelling": labelling.labelling,
    "areas": features.areas,
    "analysis": features.analysis,
    "commands": features.commands,
}
