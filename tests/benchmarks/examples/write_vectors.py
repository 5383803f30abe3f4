"""`python -m tests.benchmarks.examples.write_vectors` embeds the demo's texts anew, after they have changed."""

import json
import os
from pathlib import Path
from time import perf_counter

import django
import numpy as np


def main():
    from benchmarks.examples import demo, sets
    from benchmarks.runs.training.embedding import ROW
    from judgments.core.backends.local import option_texts
    from judgments.core.backends.similarity import load_model
    from judgments.core.cases import digest

    [question] = sets.definition_of(demo.ROUTING).questions.values()
    lines = (sets.DATA / f"{demo.ROUTING}.jsonl").read_text(encoding="utf-8").splitlines()
    model, rows = load_model(print), []
    for text in [*option_texts(question), *(json.loads(line)["input"] for line in lines)]:
        started = perf_counter()
        vector = model.embed(text)
        rows.append((digest(text), (perf_counter() - started) * 1000, vector))
    Path(demo.VECTORS).write_bytes(np.array(rows, ROW).tobytes())


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    main()
