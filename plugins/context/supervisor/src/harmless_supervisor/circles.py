"""Whether the model gets nowhere: it repeats itself, polls without end, or only fails."""

import re
import time
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, field

from harmless_hookspecs import (
    Effect,
    Fetch,
    Notice,
    Run,
    Session,
    StateKey,
    ToolCall,
    ToolResult,
    Write,
)

from .sameness import Results, mark_of
from .watch import SupervisorSettings, is_log

_TRIES_AFTER_WARNING = 2
# Each pair is for the warning and for the stop.
_POLLS = 60, 100
_POLLING_SECONDS = 40 * 60, 60 * 60
_FAILURES = 15, 25
_IDLE_ROUNDS = 25
_NEW_COMPLAINT = 0.25
"""What a failure counts for if it has something new to say."""

_PROBE = (
    r"\b(?:sleep|wait|curl|wget|nc|ncat|netcat|ping|dig|ss|netstat|lsof|ps|pgrep|pidof|kill -0|"
    r"squeue|qstat|journalctl|is-active|(?:docker|podman|compose) (?:inspect|logs)|"
    r"kubectl (?:get|describe|logs)|gh (?:run|pr checks))\b"
    r"|(?:^|[;&]\s*)(?:tail\s|(?:test|\[+) -[efsSd]\s|(?:cat|grep|ls)\s.*\.(?:log|out|pid)\b)"
    r"|/dev/tcp/"
    r"|(?<!git )(?<![a-z])(?:status|health[a-z]*|(?:is)?ready[a-z]?)(?![a-z])"
)
_NOT_YET = r"(?i)connection refused|ECONNREFUSED|not (?:yet )?ready|starting|pending|in progress"
_COMPLAINT = r"(?i)(?<!\b0 )\b(?:fail(?:ed|ures?)?|errors?|fatal|traceback|panic)\b(?!\W{1,3}0\b)"
_SEARCH = r"\b(?:[ef]?grep|rg|ag|which|command -v)\b"
_SCRIPTED_EDIT = (
    r"\.write(?:_text|_bytes|lines)?\(|writeFile|\b(?:sed|perl) -\w*i|git apply|\bpatch\b"
)
_TAIL = 300


class Circles(Struct):
    results: Results = field(default_factory=Results)
    repeats: Counter[int] = field(default_factory=Counter)
    """By call, since the last new result."""
    idle_rounds: int = 0
    """How often the model has stopped since then."""
    polls: int = 0
    """Since the last progress, like the rest."""
    polling_since: float = 0
    failures: float = 0
    failed_steps: int = 0
    this_step: set[int | str] = set()
    """What a reply has been charged with. Each counts once, since the model saw no result."""
    warned: set[str] = set()
    stop: str = ""

    def begin_step(self) -> None:
        self.this_step.clear()

    def end_round(self) -> None:
        """A hook may send the model back to the same task, and each round then starts alike."""
        self.idle_rounds += 1
        if self.idle_rounds < _IDLE_ROUNDS:
            self.repeats.clear()
            self.warned.discard("repeats")

    def hear(
        self, session: Session, call: ToolCall, result: ToolResult, effects: Sequence[Effect]
    ) -> None:
        most = session.harness.settings(SupervisorSettings).max_repeats
        if not most or not self._once(mark := mark_of(call)):
            return
        line = "\n".join(effect.command for effect in effects if isinstance(effect, Run))
        made_before = mark in self.results.marks
        failed = result.is_error and not _found_nothing(line, result)
        exactly_again = self.results.has_had(mark, result)
        if self.results.is_new(mark, result):
            self.repeats, self.idle_rounds = Counter([mark]), 0
            self.warned.discard("repeats")
            if made_before or not failed or _edits(line, effects):
                self.polls = self.failed_steps = 0
                self.failures, self.stop = 0, ""
                self.warned.clear()
            elif _polls(call, line, result, effects):
                self._count_poll(session, result)
            else:
                self._count_failure(session, call, result)
        elif _polls(call, line, result, effects) or not (exactly_again or _fails(result)):
            # What succeeds with other times or ids may be a measurement, or a test for flakes.
            self._count_poll(session, result)
        else:
            self.repeats[mark] += 1
            times = self.repeats[mark]
            what = f"made the same {call.name} call {times} times with the same result"
            limits = max(most - _TRIES_AFTER_WARNING, 2), most
            self._judge(session, "repeats", what, _level(times, limits), "Try something else")

    def _count_poll(self, session: Session, result: ToolResult) -> None:
        if not self._once("poll"):
            return
        if not self.polls or ("job" in result.details and "exit_code" not in result.details):
            self.polling_since = time.monotonic()  # A job that is waited on has its own limits.
        self.polls += 1
        seconds = time.monotonic() - self.polling_since
        level = max(_level(self.polls, _POLLS), _level(seconds, _POLLING_SECONDS))
        what = f"polled {self.polls} times with no change"
        advice = "Find out why nothing changes, wait in one long call"
        self._judge(session, "polls", what, level, advice)

    def _count_failure(self, session: Session, call: ToolCall, result: ToolResult) -> None:
        if not self._once("failure"):
            return
        self.failed_steps += 1
        self.failures += _NEW_COMPLAINT if self.results.is_new_complaint(call, result) else 1
        what = f"made failing calls in {self.failed_steps} steps with no progress"
        advice = "Step back and look for the cause"
        self._judge(session, "failures", what, _level(self.failures, _FAILURES), advice)

    def _judge(self, session: Session, kind: str, what: str, level: int, advice: str) -> None:
        if level and kind not in self.warned:
            self.warned.add(kind)
            self.this_step.add("warning")
            session.emit(Notice(f"The model has {what}. It was told to change course."))
            session.post(
                f"You have {what}. {advice}, or tell the user what blocks you. "
                "If you go on like this, the turn will be stopped."
            )
        elif level == 2 and "warning" not in self.this_step:
            self.stop = f"Stopped, because the model {what}. Tell it what to try instead."

    def _once(self, charge: int | str) -> bool:
        first = charge not in self.this_step
        self.this_step.add(charge)
        return first


CIRCLES = StateKey[Circles]("supervisor.circles", Circles, Circles, "process")


def _level(amount: float, limits: tuple[int, int]) -> int:
    return sum(amount >= limit for limit in limits)


def _fails(result: ToolResult) -> bool:
    """A pipe hides the exit code."""
    return result.is_error or bool(re.search(_COMPLAINT, result.text))


def _found_nothing(line: str, result: ToolResult) -> bool:
    """The exit code by which a search says so, with no complaint before it."""
    quiet = all(each.startswith("[") for each in result.text.splitlines()[:-1])
    return result.details.get("exit_code") == 1 and quiet and bool(re.search(_SEARCH, line))


def _edits(line: str, effects: Sequence[Effect]) -> bool:
    """Whether a command may have changed a file before it failed."""
    written = any(isinstance(effect, Write) and not is_log(effect.path) for effect in effects)
    return bool(line and (written or re.search(_SCRIPTED_EDIT, line)))


def _polls(call: ToolCall, line: str, result: ToolResult, effects: Sequence[Effect]) -> bool:
    if "job" in result.details and not line:
        return "exit_code" not in result.details
    if line:
        return bool(re.search(_PROBE, line) or re.search(_NOT_YET, result.text[-_TAIL:]))
    asks_after = re.search("status|wait|poll", call.name) and not result.is_error
    return bool(asks_after) or any(isinstance(effect, Fetch) for effect in effects)
