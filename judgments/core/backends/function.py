"""A Python function of the user's own, called in this process."""

import asyncio
import hashlib
import inspect
import marshal
import math
import re
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial, reduce
from importlib import import_module
from typing import Any

import msgspec

from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.cases import as_text
from judgments.core.decisions import Failure, Reply, Request
from judgments.core.errors import InputError, Problem
from judgments.core.questions import (
    Answer,
    Question,
    YesNo,
    fault_in_answers,
    fault_in_distribution,
    from_distribution,
    from_pick,
)
from judgments.core.spellings import option_named, options_by_spelling

PYTHON = "python"
LONGEST_DETAIL = 500

Function = Callable[[Any], Any]

# The functions that this process's own user has named. A spec read from the database only looks one up
# here, so a shared worker never imports what a stored row names.
_named: dict[str, Function] = {}


def import_function(name: str) -> BackendSpec:
    """Makes `MODULE:FUNCTION` callable as a backend in this process."""
    if not re.fullmatch(r"\w[\w.]*:\w[\w.]*", name):
        raise InputError("python needs a module and a function. Write it like python:my_app.routing:classify.")
    module, _, path = name.partition(":")
    try:
        function: Any = reduce(getattr, path.split("."), sys.modules.get(module) or import_module(module))
    except Exception as error:
        raise InputError(f"{name} cannot be imported. {type(error).__name__}: {error}") from error
    if not callable(function):
        raise InputError(f"{name} is not a function.")
    return function_spec(function, name)


def function_spec(function: Function, name: str) -> BackendSpec:
    """The same for a function at hand. Runs record the name as the model's."""
    _named[name] = function
    return BackendSpec(PYTHON, PYTHON, model=name, code_sha256=_code_sha256(function))


def as_named_now(spec: BackendSpec) -> BackendSpec:
    """With the code that the name stands for in this process, if it stands for any."""
    if spec.model not in _named:
        return spec
    return msgspec.structs.replace(spec, code_sha256=_code_sha256(_named[spec.model]))


def _code_sha256(function: Function) -> str:
    """Of its own code and the plain values bound to it. What it calls or reads is not seen."""
    bound = [*(getattr(function, "__defaults__", None) or ())]
    if isinstance(function, partial):
        bound, function = [*function.args, *function.keywords.values()], function.func
    with suppress(ValueError):
        bound += [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    plain = [value for value in bound if isinstance(value, str | int | float)]
    try:
        code = inspect.getsource(function if inspect.isroutine(function) else type(function)).encode()
    except (OSError, TypeError):
        code = marshal.dumps(getattr(function, "__code__", None), 2)
    return hashlib.sha256(code + repr(plain).encode()).hexdigest()


class FunctionBackend(Backend):
    default_retries = 0

    def __init__(self, spec: BackendSpec, concurrency: int) -> None:
        if spec.model not in _named:
            cause = f"“{spec.name}” is the Python function {spec.model}, which a server never runs."
            raise InputError(
                Problem(cause, "Continue with `evalsite resume`, in the folder where the run began.")
            )
        self._model, self._function = spec.model, _named[spec.model]
        self._threads = asyncio.Semaphore(concurrency)

    def encode(self, request: Request) -> bytes:
        return msgspec.json.encode(request.state)

    async def ask(self, request: Request, body: bytes) -> Reply:
        reply = Reply(model=self._model)
        try:
            # A copy, which the function may change without harm to other backends or to the record.
            returned = await self._call(msgspec.json.decode(body))
        except (Exception, SystemExit) as error:
            reply.failure = Failure("FUNCTION_ERROR", repr(error)[:LONGEST_DETAIL])
            return reply
        try:
            returned = _plain(returned)
            reply.raw = msgspec.json.encode(returned).decode()
            reply.answers = _answers(request.questions, returned)
        except (TypeError, ValueError, RecursionError) as error:
            reply.failure = Failure("INVALID_REPLY", str(error)[:LONGEST_DETAIL])
        return reply

    async def _call(self, input: Any) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return await self._function(input)
        returned = await self._in_a_thread(input)
        return await returned if inspect.isawaitable(returned) else returned

    async def _in_a_thread(self, input: Any) -> Any:
        """A daemon thread, unlike an executor's, lets the process end although a call hangs."""
        outcome: Future[Any] = Future()

        def call() -> None:
            try:
                outcome.set_result((self._function(input), None))
            except BaseException as error:
                outcome.set_result((None, error))

        await self._threads.acquire()
        ended = asyncio.wrap_future(outcome)
        ended.add_done_callback(lambda _: self._threads.release())
        threading.Thread(target=copy_context().run, args=[call], daemon=True).start()
        returned, error = await asyncio.shield(ended)
        if error:
            raise error
        return returned


def _plain(value: Any) -> Any:
    """NumPy's values, enums, tuples and dataclasses as JSON has them."""
    if isinstance(value, Mapping):
        return {as_text(_plain(key)): _plain(part) for key, part in value.items()}
    if isinstance(value, float) and math.isnan(value):
        raise ValueError("The function returned NaN.")
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_without_numpy))


def _without_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"The function returned a {type(value).__name__}, which is no label.")
    return value.tolist()


def _answers(questions: Mapping[str, Question], returned: Any) -> dict[str, Answer]:
    is_by_question = isinstance(returned, dict) and returned.keys() == questions.keys()
    if not is_by_question:
        if len(questions) > 1:
            raise ValueError(f"The function must return a dict with the keys {', '.join(questions)}.")
        returned = dict.fromkeys(questions, returned)
    answers = {name: _answer(question, returned[name]) for name, question in questions.items()}
    if fault := fault_in_answers(questions, answers):
        raise ValueError(fault)
    return answers


def _answer(question: Question, returned: Any) -> Answer:
    match returned:
        case None:
            return Answer(refused=True)
        case float() if isinstance(question, YesNo):
            return Answer(probability=returned)
        case str() | int() | float():
            return from_pick(question, _option(question, returned), None)
        case [str() | int() as label, float() | int() as score] | {
            "label": str() | int() as label,
            "score": float() | int() as score,
        }:
            return from_pick(question, _option(question, label), float(score))
        case dict() if returned and all(type(share) in (int, float) for share in returned.values()):
            return _from_probabilities(question, returned)
    raise ValueError("The function must return a label, a label and its score, or a probability by label.")


def _from_probabilities(question: Question, returned: dict[str, float]) -> Answer:
    spellings = options_by_spelling(question)
    shares = {_option(question, label, spellings): float(share) for label, share in returned.items()}
    if len(shares) != len(returned):
        raise ValueError("The function gave one option two probabilities.")
    if isinstance(question, YesNo) and len(shares) > 1 and (fault := fault_in_distribution(shares)):
        raise ValueError(f"The answer {fault}.")
    return from_distribution(question, shares)


def _option(question: Question, label: Any, spellings: dict[str, str] | None = None) -> str:
    if (option := option_named(question, label, spellings)) is None:
        raise ValueError(f"The function returned {label!r}, which is no option.")
    return option
