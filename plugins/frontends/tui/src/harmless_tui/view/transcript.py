"""A session as lines for the scrollback. Each event goes to the part that shows it."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from rich.text import Text

from harmless_hookspecs import (
    Answer,
    Approval,
    Event,
    HistoryChanged,
    Message,
    MessageAdded,
    Notice,
    Output,
    Question,
    QuestionAnswered,
    QuestionAsked,
    ReasoningDelta,
    Reply,
    RequestStarted,
    Retrying,
    Session,
    TextDelta,
    ToolCall,
    ToolEnded,
    ToolProgress,
    ToolResult,
    ToolStarted,
    TurnEnded,
    TurnResult,
    TurnStarted,
    UserMessage,
    counted,
)
from harmless_plumbing import cost_text, short_count

from .calls import Calls
from .diffs import with_diff
from .markdown import Markdown
from .page import Options, Page, literal
from .questions import answering, approving, asking, reminder
from .replies import Replies
from .wording import child_label

_PROMPT_LINES = 12
_LONGEST_PROMPT = 4000
_MOST_REPLAYED = 100


class Transcript:
    """`write` takes finished lines, each once. `width` gives the columns now."""

    def __init__(
        self,
        session: Session,
        write: Callable[[str], None],
        width: Callable[[], int],
        *,
        colour: bool,
        ascii_only: bool,
    ) -> None:
        self.options, self._session = Options(), session
        self._page = Page(write, width, colour=colour, ascii_only=ascii_only)
        self._calls = Calls(session, self._page, self.options)
        self._replies = Replies(self._page, self.options)
        self._meter = Meter(session)
        self._asked, self._prompted = object(), object()
        self._askers: dict[int, Session] = {}
        """Who asked each waiting question, by the question's identity."""

    def hear(self, session: Session, event: Event, *, of_users_command: bool = False) -> None:
        """A listener for `session.subscribe`."""
        if isinstance(event, ToolProgress | ToolEnded):
            self._calls.watch(event)
        match event:
            case ToolStarted() | ToolEnded() | QuestionAsked() | QuestionAnswered() if (
                of_users_command
            ):
                pass
            case MessageAdded(Reply() as reply):
                if session is self._session:
                    self._message(reply)
                    self._meter.enter("tools" if reply.calls else "")
                self._calls.expect(session, reply)
            case ToolStarted(call, effects):
                self._calls.start(session, call, effects)
            case ToolEnded(call, result):
                self._calls.end(session, call, result)
            case QuestionAsked(question):
                self._askers = {id(question): session}
                self._meter.enter("you")
            case QuestionAnswered():
                self._meter.enter("tools")
            case Notice(text, level):
                self._notice(text, level)
            case Output(text):
                coloured = None if of_users_command else with_diff(self._page, text)
                self._add("output", coloured or self._page.verbatim(text) or [Text()])
            case Retrying(reason, delay) if session is not self._session:
                wait = f"{child_label(session)} {reason} Trying again in {delay:.0f} s."
                self._notice(wait, "warning")
            case _ if session is self._session:
                self._hear_own(event)

    def _hear_own(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                self._meter.token()
                if text.strip():
                    self._calls.flush()
                self._replies.say(text)
            case ReasoningDelta(text):
                self._meter.token()
                if self.options.reasoning:
                    self._calls.flush()
                self._replies.reason(text)
            case MessageAdded(message):
                self._message(message)
            case TurnStarted():
                self._meter = Meter(self._session)
            case RequestStarted():
                self._meter.enter("model")
                self._replies.begin()
            case Retrying():
                self._notice(self._replies.retry(event), "warning")
            case HistoryChanged("compaction"):
                self._notice("Summarised the older turns.", "info")
            case TurnEnded(_, result):
                self._replies.begin()
                footer = self._meter.footer(self._page, result, verbose=self.options.verbose)
                self._add(object(), early_end(self._page, result) + footer)

    def live(self, height: int) -> list[str]:
        """The last rows of what is not finished."""
        rows = (self._calls.live() + self._replies.live())[-height:] if height > 0 else []
        return [self._page.paint(self._page.fit(row)) for row in rows]

    def flush(self) -> None:
        """Write what is not finished, as it stands."""
        self._calls.flush()
        self._replies.flush()

    def replay(self, last_turns: int = 10) -> None:
        """Write the end of the history again, with any reply that is on its way."""
        transcript, turns = self._session.transcript, self._session.turns
        start = 0 if last_turns >= len(turns) else len(transcript)
        if 0 < last_turns < len(turns):
            start = turns[-last_turns].start
        start = max(start, len(transcript) - _MOST_REPLAYED)
        unfinished = self._replies.drop()
        self._calls.forget_explored()
        if start:
            earlier = f"{self._page.glyphs.more} {counted(start, 'earlier message')}"
            self._add(object(), [self._page.fit(literal(earlier, "dim"))])
        self._replay(transcript[start:])
        if unfinished:
            self._replies.say(unfinished)

    def question(self, question: Question) -> str:
        """Returns its words, if they are far above its end."""
        self._asked = object()
        asker = self._askers.get(id(question), self._session)
        if isinstance(question, Approval):
            call = self._calls.asked(asker, question)
            call.reviewed = True
            self._add(self._asked, lines := approving(self._page, call.session, question))
            self._calls.continue_block(self._asked)
        else:
            self._calls.quoted(question)
            self._add(self._asked, lines := asking(self._page, asker, question))
        return reminder(self._page, lines)

    def receipts(self, receipts: Sequence[str]) -> None:
        """Under the prompt that was just shown."""
        for receipt in receipts:
            self._page.add(self._prompted, self._page.hanging(Text("  "), literal(receipt, "dim")))

    def document(self, text: str) -> None:
        markdown = Markdown(self._page)
        self._add(object(), [*markdown.feed(text), *markdown.finish()])

    def answered(self, question: Question, answer: Answer) -> None:
        if isinstance(question, Approval) and not answer.accepted:
            self._calls.declined(question)
        self._add(self._asked, answering(self._page, question, answer))

    def last_reply(self) -> str:
        """The source text of the model's last words."""
        said = (m.text for m in reversed(self._session.transcript) if isinstance(m, Reply))
        return next(filter(str.strip, said), "")

    def _replay(self, messages: Sequence[Message]) -> None:
        calls: dict[str, ToolCall] = {}
        for message in messages:
            if isinstance(message, Reply):
                calls |= {call.id: call for call in message.calls}
            if isinstance(message, ToolResult) and message.call_id in calls:
                self._calls.replay(calls[message.call_id], message)
            self._message(message)
        self._calls.flush()

    def _message(self, message: Message) -> None:
        if isinstance(message, UserMessage):
            self._prompted = object()
            self._add(self._prompted, self._prompt(message))
        elif isinstance(message, Reply):
            if message.text.strip() or (message.reasoning and self.options.reasoning):
                self._calls.flush()
            self._replies.end(message)

    def _prompt(self, message: UserMessage) -> list[Text]:
        page, own = self._page, message.source == "user"
        text = Text() if own else literal(f"From {message.source}: ", "bold")
        lines = page.verbatim(message.text, "bold" if own else "", _PROMPT_LINES)
        clipped = (
            line if len(line) <= _LONGEST_PROMPT else line[:_LONGEST_PROMPT] + page.glyphs.more
            for line in lines
        )
        text += Text("\n").join(clipped)
        if message.images:
            text += literal(f" [{counted(len(message.images), 'image')}]", "dim")
        return page.hanging(literal(f"{page.glyphs.prompt} ", "bold cyan" if own else "dim"), text)

    def _notice(self, text: str, level: str) -> None:
        mark, style = {
            "error": (literal(f"{self._page.glyphs.failed} ", "red"), "red"),
            "warning": (literal("! ", "bold yellow"), ""),
        }.get(level, (Text(), "dim"))
        self._add("notice", self._page.hanging(mark, literal(text.rstrip(), style)))

    def _add(self, block: object, lines: list[Text]) -> None:
        self._calls.flush()
        self._page.add(block, lines)


class Meter:
    """Runs from the start of a turn."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._spent_before = len(session.spending)
        self._began = self._since = time.monotonic()
        self._phase = ""
        self._seconds: dict[str, float] = defaultdict(float)
        self._first_token: float | None = None

    def enter(self, phase: str) -> None:
        now = time.monotonic()
        self._seconds[self._phase] += now - self._since
        self._phase, self._since = phase, now

    def token(self) -> None:
        if self._first_token is None:
            self._first_token = time.monotonic() - self._began

    def footer(self, page: Page, result: TurnResult, *, verbose: bool) -> list[Text]:
        self.enter("")
        usage, spending = result.usage, self._session.spending[self._spent_before :]
        if not spending:
            return []
        about = "~" * usage.estimated
        cached = f" ({short_count(usage.cache_read)} cached)" * bool(usage.cache_read)
        parts = [
            f"{about}{short_count(usage.input)} in{cached}",
            f"{about}{short_count(usage.output)} out",
            cost_text(spending).replace("≥", page.glyphs.at_least),
            *[counted(result.steps, "step")] * (result.steps > 1),
            _duration(time.monotonic() - self._began) + self._breakdown(verbose),
        ]
        return page.hanging(Text(), literal(page.glyphs.dot.join(parts), "dim"))

    def _breakdown(self, verbose: bool) -> str:
        """Only where it tells something: when more than one thing took a noticeable time."""
        times = {p: s for p, s in self._seconds.items() if p and (verbose or s >= 1)}
        if verbose and self._first_token is not None:
            times = {"first token": self._first_token} | times
        parts = ", ".join(f"{phase} {_duration(seconds)}" for phase, seconds in times.items())
        return f" ({parts})" * (len(times) > 1)


def early_end(page: Page, result: TurnResult) -> list[Text]:
    if result.outcome == "done":
        return []
    mark, style = (page.glyphs.failed, "red") if result.outcome == "failed" else ("!", "")
    text = literal(result.error or result.outcome, style)
    return page.hanging(literal(f"{mark} ", style or "bold yellow"), text)


def _duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"
