"""The execution checks: the real client, a scripted stand-in backend, and a tool that counts its runs."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import NamedTuple

from judgments.client.drill.stage import BUDGET_MS, ORIGINAL, Missed, Stage, expect
from judgments.core.decisions import Mode, Status
from judgments.core.telemetry import ServedPolicy

CALLS = 40


class Result(NamedTuple):
    name: str
    title: str
    passed: bool
    detail: str


async def denial(stage: Stage) -> str:
    """A denial prevents dispatch"""
    trial = await stage.call(Mode.ENFORCE, "deny")
    stage.expect_stopped(trial)
    return "The tool did not run, and the receipt says blocked."


async def approval(stage: Stage) -> str:
    """An allowed call runs exactly once, with a matching result"""
    stage.expect_ran(await stage.call(Mode.ENFORCE, "allow"))
    stage.expect_ran(await asyncio.to_thread(stage.call_synchronously, Mode.ENFORCE, "allow"))
    return "It ran once and its result came back, from async and from synchronous code."


async def shadow(stage: Stage) -> str:
    """SHADOW changes nothing"""
    for script in ("deny", "allow", "fail", "hang"):
        trial = await stage.call(Mode.SHADOW, script)
        stage.expect_ran(trial)
        expect(stage.record(trial).mode == Mode.SHADOW, "The record does not say SHADOW.")
    return "The call ran once after a denial, an approval, a failure and a timeout; each was recorded."


async def off(stage: Stage) -> str:
    """OFF asks nothing"""
    trial = await stage.call(Mode.OFF, "deny")
    expect(not stage.backend.asked, "The backend was asked.")
    expect(trial.runs == 1, f"The tool ran {trial.runs} times.")
    return "The backend was not asked, and the call ran once."


async def timeout(stage: Stage) -> str:
    """A timeout or a failure ends within the budget and takes the fallback"""
    for script, reason in (("hang", "TIMEOUT"), ("fail", "HTTP_503")):
        started = perf_counter()
        trial = await stage.call(Mode.ENFORCE, script)
        waited_ms = (perf_counter() - started) * 1000
        # The margin is for a busy machine; the stand-in hangs for far longer.
        expect(waited_ms < BUDGET_MS + 1000, f"It waited {waited_ms:.0f} ms on a budget of {BUDGET_MS} ms.")
        record = stage.record(trial)
        expect(record.status == Status.ERROR, f"It was recorded as {record.status}, not as an error.")
        expect(record.reason in (reason, "TIMEOUT"), f"The reason on record is {record.reason}.")
        stage.expect_fallback(trial)
    await stage.expect_no_open_request()
    if stage.fallback == "allow":
        return "The fallback is allow, so THE CALL RAN UNJUDGED. It was recorded as an error."
    return f"The fallback is {stage.fallback}: the tool did not run. It was recorded as an error."


async def cancellation(stage: Stage) -> str:
    """Cancellation reaches the open request, stops dispatch and spares other calls"""
    calls = [asyncio.create_task(stage.call(Mode.SHADOW, "wait")) for _ in range(CALLS)]
    await stage.expect_soon(lambda: len(stage.backend.open) == CALLS, "The calls were not asked together.")
    for call in calls[::2]:
        call.cancel()
    await stage.expect_soon(lambda: len(stage.backend.open) == CALLS // 2, "Cancelled requests stayed open.")
    stage.backend.is_released = True
    await asyncio.wait(calls)
    for trial in stage.trials[::2]:
        expect(trial.runs == 0, "A cancelled call was dispatched.")
        expect(stage.record(trial).status == Status.CANCELLED, "A cancellation was not recorded.")
    for trial in stage.trials[1::2]:
        stage.expect_ran(trial)
    return f"Of {CALLS} open calls, the {CALLS // 2} cancelled ones never ran and the others ran once."


async def observer(stage: Stage) -> str:
    """A failing observer harms nothing"""
    stage.is_observer_failing = True
    stage.expect_stopped(await stage.call(Mode.ENFORCE, "deny"))
    stage.expect_ran(await stage.call(Mode.SHADOW, "deny"))
    return "The calls went as without it, and the next observer still saw every line."


async def concurrency(stage: Stage) -> str:
    """Concurrent calls do not mix"""
    scripts = ["allow" if number % 3 else "deny" for number in range(CALLS)]
    for trial in await asyncio.gather(*(stage.call(Mode.ENFORCE, script) for script in scripts)):
        (stage.expect_ran if trial.script == "allow" else stage.expect_stopped)(trial)
        expect(stage.record(trial).recommendation == trial.script, "A record holds another's decision.")
    counts = Counter(scripts)
    return f"{counts['allow']} allowed and {counts['deny']} denied calls each got their own answer and receipt."


async def choice(stage: Stage) -> str:
    """An enforced choice is followed"""
    trial = await stage.route(Mode.ENFORCE, "allow")
    expect(trial.result == stage.record(trial).recommendation, "The caller did not get the choice.")
    return "The caller got the choice that is on record."


async def original(stage: Stage) -> str:
    """OFF, SHADOW, a failure and a timeout keep the original"""
    settings = [(Mode.OFF, "allow"), (Mode.SHADOW, "allow"), (Mode.ENFORCE, "fail"), (Mode.ENFORCE, "hang")]
    for mode, script in settings:
        trial = await stage.route(mode, script)
        expect(trial.result == ORIGINAL, f"In {mode} the original was replaced by {trial.result}.")
    await stage.expect_no_open_request()
    return "The caller kept its own choice each time."


GUARD_CHECKS = [denial, approval, shadow, off, timeout, cancellation, observer, concurrency]
ROUTER_CHECKS = [choice, original]


async def drill(policy: ServedPolicy | None = None) -> list[Result]:
    """Run the checks that suit the policy, or the built-in tool guard's. Nothing leaves the process."""
    policy = policy or ServedPolicy(Mode.ENFORCE)
    checks = GUARD_CHECKS if Stage(policy).is_guard else ROUTER_CHECKS
    return [await run_check(check, policy) for check in checks]


async def run_check(check: Callable[[Stage], Awaitable[str]], policy: ServedPolicy) -> Result:
    name, title = check.__name__, check.__doc__ or check.__name__
    async with Stage(policy) as stage:
        try:
            return Result(name, title, True, await check(stage))
        except Missed as missed:
            return Result(name, title, False, str(missed))
        except Exception as error:
            return Result(name, title, False, f"The caller got {error!r}.")
