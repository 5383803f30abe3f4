"""The exports of other tools: how each is recognised, and where its fields lie."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from judgments.core.cases import as_text
from judgments.core.files.paths import value_at
from judgments.core.files.rows import Row

_RASA_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")
_TEMPLATE_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NAMING_ASSERTIONS = ("equals", "contains", "icontains")


class Preset(NamedTuple):
    title: str
    # The first row has all of these paths.
    marks: tuple[str, ...]
    # Where the rows lie, if the export is one document.
    rows: tuple[str, ...] = ()
    # By field, paths of which the first that has a value counts. `a.*` stands for every key of `a`.
    cases: Mapping[str, str] = {}
    results: Mapping[str, str] = {}
    # The object whose keys are guessed by their names, as columns are.
    inside: str = ""
    # For what no path can say.
    rewrite: Callable[[Row], Iterable[Row]] | None = None
    # Where a rewritten row's label came from. No input may reach into these.
    label_sources: tuple[str, ...] = ()
    # A list of labels then means “any of these”, not “all of these”.
    lists_alternatives: bool = False
    # Its keys are too common to mean anything outside its own document.
    needs_document: bool = False

    def fits(self, row: Row) -> bool:
        if self.inside and (
            row.keys() & {"input", "text", "label"} or not isinstance(row.get(self.inside), dict)
        ):
            return False
        return all(mark in row or value_at(row, mark) is not None for mark in self.marks)


def _choices_by_control(task: Row) -> Iterator[Row]:
    """The annotation marked as ground truth, or else the first that was not skipped."""
    kept = [each for each in _objects(task.get("annotations")) if not each.get("was_cancelled")]
    annotation = max(kept, key=lambda each: bool(each.get("ground_truth")), default={})
    results = [each for each in _objects(annotation.get("result")) if each.get("type") == "choices"]
    yield task | {"choices": {str(each.get("from_name")): value_at(each, "value.choices") for each in results}}


def _decoded_cells(item: Row) -> Iterator[Row]:
    for column in ("input", "expectedOutput"):
        if isinstance(cell := item.get(column), str) and (cell.startswith(("{", "[", '"')) or cell == "null"):
            with suppress(msgspec.DecodeError, RecursionError):
                item[column] = msgspec.json.decode(cell)
    yield item


def _asserted_label(row: Row) -> Iterator[Row]:
    """Only an assertion that names the output gives a label: a rubric or a `not-contains` does not."""
    test = row.get("testCase", row)
    assertions = _objects(test.get("assert") if isinstance(test, dict) else None)
    label = next((each.get("value") for each in assertions if each.get("type") in _NAMING_ASSERTIONS), None)
    if isinstance(label, str) and (variable := _TEMPLATE_VARIABLE.fullmatch(label)):
        # The variable is the label, so it leaves those that may be sent.
        label = row["vars"].pop(variable[1], None) if isinstance(row.get("vars"), dict) else None
    if provider := value_at(row, "provider.label") or value_at(row, "provider.id"):
        # Each column of its table is one provider with one prompt.
        row["column"] = f"{provider} #{as_text(row.get('promptIdx', 0))}"
    yield row | {"asserted": label}


def _examples_of_intent(entry: Row) -> Iterator[Row]:
    """Entries for synonyms, patterns and look-up tables hold no cases."""
    if "intent" not in entry:
        return
    if isinstance(examples := entry.get("examples"), str):
        texts = [line.strip().removeprefix("-") for line in examples.splitlines()]
    else:
        texts = [as_text(each.get("text", "")) for each in _objects(examples)]
    for text in filter(None, map(str.strip, texts)):
        yield {"text": _RASA_ENTITY.sub(r"\1", text), "intent": entry["intent"]}


def _objects(value: Any) -> list[Row]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


PRESETS = [
    Preset("OpenAI Evals", ("item",), inside="item", lists_alternatives=True),
    Preset("OpenAI Evals", ("input", "ideal"), lists_alternatives=True),
    Preset(
        "Label Studio",
        ("data", "annotations"),
        cases={"expected": "choices.*"},
        inside="data",
        rewrite=_choices_by_control,
        label_sources=("annotations",),
    ),
    Preset("Langfuse", ("input", "expectedOutput"), rows=("data",), rewrite=_decoded_cells),
    Preset(
        "promptfoo",
        ("testCase", "provider"),
        rows=("results.results",),
        cases={"expected": "asserted", "id": ""},
        results={
            "expected": "asserted",
            "answer": "response.output",
            "id": "testIdx",
            "backend": "column",
            "latency_ms": "latencyMs",
            "input_tokens": "response.tokenUsage.prompt",
            "output_tokens": "response.tokenUsage.completion",
        },
        inside="vars",
        rewrite=_asserted_label,
        label_sources=("testCase", "assert", "gradingResult"),
    ),
    Preset(
        "promptfoo",
        ("vars", "assert"),
        rows=("tests",),
        cases={"expected": "asserted"},
        inside="vars",
        rewrite=_asserted_label,
        label_sources=("testCase", "assert", "gradingResult"),
    ),
    Preset(
        "Inspect",
        ("input", "target", "epoch", "output.choices"),
        rows=("samples",),
        cases={"expected": "target"},
        results={
            "expected": "target",
            "answer": "scores.choice.answer scores.answer.answer scores.pattern.answer "
            "output.completion output.choices.0.message.content",
            "id": "id",
            "input": "input",
            "repeat": "epoch",
            "model": "output.model",
            "usage": "output.usage",
        },
        lists_alternatives=True,
    ),
    Preset("Rasa", ("examples",), rows=("nlu",), rewrite=_examples_of_intent, needs_document=True),
    Preset("Rasa", ("text", "intent"), rows=("rasa_nlu_data.common_examples",), needs_document=True),
]


def preset_of(first_row: Row, path: str) -> Preset | None:
    fitting = (preset for preset in PRESETS if preset.fits(first_row))
    return next((preset for preset in fitting if path in preset.rows or not preset.needs_document), None)
