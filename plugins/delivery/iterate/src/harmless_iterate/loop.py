"""Rounds of work and grading. Each round's work is one ordinary turn of the session."""

import asyncio
import time
from collections.abc import Sequence

from harmless_checks import Check, CheckResult, find_checks, prompt_before_checks, run_checks
from harmless_compaction import CompactionFailed, fullness, reset
from harmless_hookspecs import HarmlessError, LimitReached, Model, Notice, Session, TurnResult
from harmless_plumbing import timestamp

from . import documents
from .changes import Changes, changes_since, snapshot
from .critic import Finding, Interrupted, choose_critic, grade
from .documents import Rubric, load_rubric
from .runs import Ending, Round, Run, Terms, save_report
from .settings import RUN_BUDGET, IterateSettings, RunBudget

_STALL = 3
_ALLOW = "Start Harmless with --permission-mode accept-edits, or --allow RULE."
_TASK = (
    "Work until this is achieved, then stop. An independent critic will read the files and judge "
    "them by the terms given here. Editing the spec or the rubric changes nothing, and weakening a "
    "test counts against you."
)
_REFINE = "Keep what works, and mend what the critic found."
_PIVOT = "The last round gained nothing. Consider another approach before you polish this one."


class _Stop(Exception):
    def __init__(self, ending: Ending, message: str) -> None:
        self.ending, self.message = ending, message


class Loop:
    """The spec, the rubric and the checks are read once, so editing them cannot make a pass."""

    def __init__(self, session: Session, terms: Terms) -> None:
        self._session, self._terms = session, terms
        self._rubric = load_rubric(session.cwd)
        watched = [documents.RUBRIC, *([documents.SPEC] if terms.spec.text else [])]
        self._originals = {name: documents.read(session.cwd, name) for name in watched}
        self._checks: list[Check] = []
        self._run_budget = RunBudget(session, len(session.spending), terms.budget)
        self._began = time.monotonic()
        self._mark = Changes().mark()
        self._best, self._idle = (-1.0, 0), 0
        self.run = Run(
            goal=terms.spec.goal,
            threshold=terms.threshold,
            criteria=tuple(Finding(each, False, "not judged") for each in terms.spec.criteria),
            session_id=session.id,
            started_at=timestamp(),
        )

    async def go(self) -> Run:
        session, run = self._session, self.run
        critic = await choose_critic(session, self._terms.critic)
        run.model, run.critic = str(await session.model()), str(critic)
        session.state(RUN_BUDGET).set(self._run_budget)
        deadline = asyncio.timeout(self._terms.seconds)
        try:
            self._record()
            async with snapshot(session) as start, deadline:
                await self._rounds(critic, start)
        except BaseException as error:
            late = deadline.expired()
            run.ending, run.message = self._ending(error, late=late)
            if not (late or isinstance(error, _Stop | HarmlessError)):
                raise
        finally:
            # Nothing here waits, so a second interrupt cannot keep the report from being written.
            session.state(RUN_BUDGET).set(None)
            self._record()
        return run

    async def _rounds(self, critic: Model, start: str | None) -> None:
        session, terms, run = self._session, self._terms, self.run
        self._checks = await find_checks(session) if terms.verify else []
        for number in range(1, terms.rounds + 1):
            self._run_budget.check()
            was_reset = terms.unattended and await self._make_room()
            self._say(f"Round {number} of {terms.rounds}.")
            prompt = round_prompt(terms, self._rubric, run.rounds)
            work = prompt_before_checks(session, prompt) if terms.verify else session.prompt(prompt)
            turn = await work
            _require_done(turn)
            checks = await self._verify()
            changes = await changes_since(session, start)
            run.files = list(changes.patches)
            given = await grade(session, critic, terms.spec, self._rubric, changes, checks)
            changed, self._mark = changes.mark() != self._mark, changes.mark()
            done = Round(number, given, given.passes(terms.threshold), changed, was_reset)
            run.rounds.append(done)
            run.criteria = given.criteria or run.criteria
            self._say(f"Round {number}: {given.headline(terms.threshold)}")
            self._decide(done, turn)
            self._record()
        raise _Stop("rounds", f"The goal is not met after round {terms.rounds}, the last.")

    def _decide(self, done: Round, turn: TurnResult) -> None:
        if done.passed:
            raise _Stop("met", f"The goal was met in round {done.number}.")
        if turn.unapproved and not done.changed:
            names = ", ".join(dict.fromkeys(call.name for call in turn.unapproved))
            raise _Stop("unapproved", f"Nobody was there to approve {names}. {_ALLOW}")
        total = done.grade.total
        best = (
            max(self._best[0], -1 if total is None else total),
            max(self._best[1], done.grade.met),
        )
        self._idle = 0 if done.changed or best != self._best else self._idle + 1
        self._best = best
        if self._terms.unattended and self._idle >= _STALL:
            raise _Stop("stalled", f"{_STALL} rounds in a row changed no file and gained nothing.")

    async def _verify(self) -> list[CheckResult]:
        if not self._terms.verify:
            return []
        # A new project has none until the model has written some.
        self._checks = self._checks or await find_checks(self._session)
        if not self._checks:
            self._note("A round had no checks to run. Name them in checks.commands.")
        results = await run_checks(self._session, self._checks)
        if refused := next((result for result in results if result.refused), None):
            if not refused.unapproved:
                raise _Stop("error", refused.summary)
            rule = f"Bash({refused.check.command})"
            raise _Stop("unapproved", f"{refused.summary}. Allow it with the rule {rule}.")
        return results

    async def _make_room(self) -> bool:
        session = self._session
        if not (session.transcript and "compact" in await session.harness.commands()):
            return False
        full = await fullness(session)
        if full is None or full < session.harness.settings(IterateSettings).reset_at:
            return False
        try:
            await reset(session)
        except CompactionFailed as error:
            self._note(f"A reset failed, and the run went on. {error}")
            return False
        self.run.resets += 1
        self._say(f"The window was {full:.0%} full, so the model goes on from a handoff note.")
        return True

    def _ending(self, error: BaseException, *, late: bool) -> tuple[Ending, str]:
        if late:
            return "deadline", "The deadline came before the goal was met."
        match error:
            case _Stop():
                return error.ending, error.message
            case Interrupted() | asyncio.CancelledError() | KeyboardInterrupt():
                return "interrupted", "The run was interrupted."
            case LimitReached():
                spent = self._run_budget.objection()
                return ("budget", spent) if spent else ("limit", str(error))
        return "error", self._session.harness.hooks.explain(error)

    def _record(self) -> None:
        run = self.run
        run.seconds, run.usage = round(time.monotonic() - self._began, 1), self._run_budget.usage()
        for name, original in self._originals.items():
            try:
                same = documents.read(self._session.cwd, name) == original
            except (HarmlessError, OSError):
                same = False
            if not same:
                self._note(f"{name} changed during the run. Grading kept to how it was before.")
        if self._terms.unattended:
            save_report(self._session, run)

    def _note(self, text: str) -> None:
        if text not in self.run.notes:
            self.run.notes.append(text)
            self._session.emit(Notice(text))

    def _say(self, text: str) -> None:
        self._session.emit(Notice(text, "info"))


def _require_done(turn: TurnResult) -> None:
    if turn.outcome != "done":
        kinds = {"aborted": Interrupted, "limit": LimitReached, "failed": HarmlessError}
        raise kinds[turn.outcome](turn.error or "The turn ended early.")


def round_prompt(terms: Terms, rubric: Rubric, earlier: Sequence[Round]) -> str:
    """Each prompt stands alone, so that it survives a reset."""
    lines = "\n".join(f"- {each.name} (weight {each.weight:g}): {each.guidance}" for each in rubric)
    blocks = [terms.spec.brief(), f"<rubric>\n{lines}\n</rubric>", _TASK]
    graded = [each for each in earlier if each.grade.total is not None]
    if graded:
        blocks.append(_verdict(graded[-1], terms))
        *before, last = [(each.grade.met, each.grade.total or 0) for each in graded]
        blocks.append(_PIVOT if before and last <= max(before) else _REFINE)
    if earlier and earlier[-1].grade.total is None:
        blocks.append(_verdict(earlier[-1], terms))
    return "\n\n".join(blocks)


def _verdict(done: Round, terms: Terms) -> str:
    text = f"Round {done.number}: {done.grade.headline(terms.threshold)}\n\n{done.grade.explain()}"
    return f"<critique>\n{text.strip()}\n</critique>"
