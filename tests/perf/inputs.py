"""Seeded, meaningless inputs of the right shape and size."""

import csv
import random
from importlib import resources
from itertools import cycle

import msgspec

from benchmarks import examples

QUESTION = "May this refund run without a person checking it?"
DEFINITION = {"name": "refund", "questions": {"allow": {"type": "noul", "instructions": QUESTION}}}
SCENARIOS = [f"scenario-{number}" for number in range(8)]
BATCH_RECORDS = 500

_WORDS = "order refund parcel late broken card charge invoice return please thanks customer wrong size".split()  # noqa: SIM905


def write_definition(path):
    return _write_lines(path, [DEFINITION])


def write_cases(path, count):
    """Labelled yes/no cases, each with 1 KB of input that no other has."""
    dice = random.Random(0)
    prose = " ".join(dice.choices(_WORDS, k=200_000))
    starts = (dice.randrange(len(prose) - 1000) for _ in range(count))
    cases = (
        {
            "id": f"case-{number}",
            "input": {"order": f"A{number}", "message": prose[start : start + 1000]},
            "expected": dice.choice(["yes", "no"]),
            "scenario": dice.choice(SCENARIOS),
            "split": dice.choice(["calibration", "test"]),
        }
        for number, start in enumerate(starts)
    )
    return _write_lines(path, cases)


def wide_definition(questions):
    return {"name": "wide", "questions": {f"q{n}": DEFINITION["questions"]["allow"] for n in range(questions)}}


def write_wide_cases(path, count, questions, scenarios):
    """Short cases with a label for each question of `wide_definition`."""
    dice = random.Random(0)
    cases = (
        {
            "input": f"order {number}",
            "expected": {f"q{n}": dice.choice(["yes", "no"]) for n in range(questions)},
        }
        | ({"scenario": f"scenario-{number % scenarios}"} if scenarios else {})
        for number in range(count)
    )
    return _write_lines(path, cases)


def example_file(area):
    return resources.files(examples) / "data" / f"{area}.jsonl"


def write_area_cases(path, area, count):
    """An area's example set, repeated under new ids."""
    lines = example_file(area).read_bytes().splitlines()
    cases = cycle(map(msgspec.json.decode, lines))
    return _write_lines(path, (next(cases) | {"id": f"case-{number}"} for number in range(count)))


def write_results(path, cases, backends):
    """A table of recorded results, with unrounded probabilities and groups of about three cases."""
    dice = random.Random(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "backend", "group", "scenario", "split", "expected", "probability", "latency_ms"])
        for number in range(cases):
            group, is_yes = dice.randrange(cases // 3), dice.random() < 0.5
            place = [f"g{group}", SCENARIOS[group % len(SCENARIOS)], "test" if group % 3 else "calibration"]
            for backend in backends:
                chance = dice.betavariate(5, 1) if is_yes else dice.betavariate(1, 5)
                table.writerow(
                    [number, backend, *place, "yes" if is_yes else "no", chance, dice.gauss(450, 40)]
                )
    return path


def write_answered_cases(path, count, corrected_share=0):
    """Short cases, each with one recorded answer. Correcting some labels changes nothing else."""
    dice = random.Random(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "input", "expected", "probability"])
        for number in range(count):
            chance = dice.random()
            is_yes = (dice.random() < chance) != (dice.random() < corrected_share)
            table.writerow([number, " ".join(dice.choices(_WORDS, k=12)), "yes" if is_yes else "no", chance])
    return path


def write_unlabelled_answers(path, count):
    """A good model's recorded answers. Each input says what its label would be."""
    dice = random.Random(0)
    chances = (dice.betavariate(0.1, 0.1) for _ in range(count))
    rows = (
        {
            "input": f"order {n} is {'fine' if dice.random() < chance else 'fraud'}",
            "expected": None,
            "probability": chance,
        }
        for n, chance in enumerate(chances)
    )
    return _write_lines(path, rows)


def record_batches(purpose, numbers, new_id=None):
    """Request bodies of decision records, each with a short input, and by default a random id."""
    dice = random.Random(numbers.start)
    new_id = new_id or (lambda: f"{dice.getrandbits(128):032x}")
    for start in range(numbers.start, numbers.stop, BATCH_RECORDS):
        batch = range(start, min(start + BATCH_RECORDS, numbers.stop))
        yield msgspec.json.Encoder().encode_lines(
            [_record(new_id(), purpose, number, dice) for number in batch]
        )


def _record(id, purpose, number, dice):
    probability = dice.random()
    recommendation = "allow" if probability >= 0.5 else "deny"
    return {
        "id": id,
        "purpose": purpose,
        "version": "v1",
        "mode": "SHADOW",
        "status": "DECIDED",
        "reason": recommendation.upper(),
        "elapsed_ms": dice.lognormvariate(6, 0.3),
        "scenario": dice.choice(SCENARIOS),
        "model": "benchmark-synthetic",
        "recommendation": recommendation,
        "probability": probability,
        "input": {"order": f"A{number}"},
    }


def _write_lines(path, documents):
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(document) + b"\n" for document in documents)
    return path
