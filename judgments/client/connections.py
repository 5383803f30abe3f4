"""The backends that an application gave for a purpose, and which of them is asked under which policy.

Evalsite never gives an address to call. It can only name another model at an address that the application gave.
"""

import asyncio
import sys
from concurrent.futures import Future
from time import monotonic
from typing import NamedTuple

import msgspec

from judgments.client.link import Process
from judgments.client.options import Options
from judgments.client.outbox import log
from judgments.client.policy import Policy
from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.backends.connect import check_can_answer, connect
from judgments.core.backends.keys import key_in_environment
from judgments.core.backends.specs import parse_spec
from judgments.core.decisions import Decision, Trouble
from judgments.core.errors import InputError
from judgments.core.telemetry import SignedBackend

# No limit: a call that queued for a connection would spend its budget there, and the model be blamed.
CONNECTIONS = sys.maxsize
# A backend that proved unusable is asked last for this long, and for twice as long each further time.
FIRST_REST_S, LONGEST_REST_S = 1, 60


class Connection:
    """One backend, which each process opens for itself."""

    def __init__(self, backend: Backend | BackendSpec, key: str | None = None) -> None:
        self._backend, self.key = backend, key
        self.spec = backend if isinstance(backend, BackendSpec) else None
        # The model that it last answered as.
        self.answers_as: str | None = None
        self._rest_s = self._rests_until = 0.0
        self._opening: dict[Process, Future[Backend]] = {}

    def open(self, process: Process) -> Future[Backend]:
        if process not in self._opening:
            self._opening[process] = process.submit(self._prepare(process))
        return self._opening[process]

    def is_usable(self, process: Process) -> bool:
        opening = self._opening.get(process)
        return bool(opening and opening.done() and not opening.exception() and monotonic() >= self._rests_until)

    async def ready(self, process: Process, timeout_s: float) -> Backend:
        if not (opening := self.open(process)).done():
            await asyncio.wait([asyncio.wrap_future(opening)], timeout=timeout_s)
        if error := opening.exception(timeout=0):
            raise RuntimeError("The backend could not start in this process.") from error
        return opening.result()

    def has_served(self, decision: Decision, signed_models: list[str | None]) -> bool:
        """Takes note of a decision. False if it is better to ask another backend than to fall back."""
        if failure := decision.failure:
            is_unusable = failure.trouble == Trouble.SET_UP or self.answers_as is None
        elif decision.replies:
            self.answers_as = decision.model or ""
            is_unusable = None not in signed_models and self.answers_as not in signed_models
        else:
            return True
        self._rest_s = min(max(2 * self._rest_s, FIRST_REST_S), LONGEST_REST_S) if is_unusable else 0
        self._rests_until = monotonic() + self._rest_s
        return not is_unusable

    def adapted_to(self, signed: SignedBackend) -> BackendSpec | None:
        """Its spec with the signed model, if that is at this very address."""
        spec = self.spec
        if spec is None or (spec.protocol, spec.url) != (signed.protocol, signed.url):
            return None
        # Extra fields that were written for one model must neither be dropped nor sent to another.
        if spec.model != signed.model and spec.options | signed.options != signed.options:
            return None
        return msgspec.structs.replace(spec, model=signed.model, options=spec.options | signed.options)

    async def _prepare(self, process: Process) -> Backend:
        given = self._backend
        backend = given if isinstance(given, Backend) else connect(given, self.key, CONNECTIONS)
        process.backends.append(backend)
        await backend.prepare(log.info)
        return backend


class Route(NamedTuple):
    policy: Policy
    connection: Connection


class Connections:
    def __init__(self, options: Options, policy: Policy) -> None:
        self.given = [_connection(options["backend"], options.get("key"), policy)]
        if "challenger" in options:
            self.given.append(_connection(options["challenger"], options.get("challenger_key"), policy))
        # By the connection whose address and key they use, and their own spec.
        self._adapted: dict[tuple[Connection, bytes], Connection] = {}

    def routes(self, policy: Policy, process: Process) -> list[Route]:
        """Every way to a signed answer, the most promising first."""
        if policy.previous is None and policy.backend is None and len(self.given) == 1:
            return [Route(policy, self.given[0])]
        routes = [
            Route(each, connection) for each in policy.in_force for connection in self._able(each, policy)
        ]

        def doubts(route: Route) -> tuple[bool, ...]:
            model, signed = route.connection.answers_as, route.policy.served_model
            is_other_model = model is not None and signed not in (None, model)
            return bool(route.policy.signed_version), is_other_model, not route.connection.is_usable(process)

        return sorted(routes, key=doubts)

    def _able(self, policy: Policy, latest: Policy) -> list[Connection]:
        """Those that may answer as this policy's model."""
        if policy.backend and (adapted := self._at_signed_address(policy.backend)):
            return [adapted]
        if pinned := [each for each in self.given if each.spec and each.spec.model in policy.model_names]:
            return pinned[:1]
        if policy is not latest or not (policy.backend or policy.previous):
            return self.given[:1]
        # An alias, or a backend of the application's own: only its answer tells.
        earlier = policy.previous.model_names if policy.previous else set()
        return [each for each in reversed(self.given) if not (each.spec and each.spec.model in earlier)]

    def _at_signed_address(self, signed: SignedBackend) -> Connection | None:
        for given in reversed(self.given):
            if (spec := given.adapted_to(signed)) == given.spec and spec:
                return given
            if spec:
                return self._adapted.setdefault((given, msgspec.json.encode(spec)), Connection(spec, given.key))
        return None


def _connection(backend: str | Backend, key: str | None, policy: Policy) -> Connection:
    if isinstance(backend, Backend):
        return Connection(backend)
    spec = parse_spec(backend)
    if spec.is_baseline:
        raise InputError("The baseline decides nothing. To call no backend, use the mode OFF.")
    check_can_answer(spec, policy.area)
    return Connection(spec, key or key_in_environment(spec))
