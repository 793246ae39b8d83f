"""A question in the live region, and whether keys go to it or to the draft."""

import asyncio
import re
import textwrap
import time

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from harmless_hookspecs import Approval, Choice, PlanReview, one_line

from ..asking import SETTLING_SECONDS, Asking
from ..display import Display
from .rows import Entry, Row, listing, row, window

_LIST_ROWS, _PREVIEW_ROWS = 10, 10
_RUN_SECONDS = 5


class Panel:
    def __init__(self, asking: Asking, display: Display) -> None:
        self.asking, self._display = asking, display
        self.choices = list(asking.question.choices)
        self.focused = False
        """Keys go to the question, and not to the draft."""
        self.remarking = False
        self.typing = False
        """The user is typing a word or a sentence, which may turn out to name a choice."""
        keys = [choice.key for choice in self.choices]
        self.index: int | None = 0 if keys and not asking.weighty else None
        if asking.question.default in keys and not isinstance(asking.question, Approval):
            self.index = keys.index(asking.question.default)
        self._filter = ""

    @property
    def chosen(self) -> Choice | None:
        return None if self.index is None else self.choices[self.index]

    @property
    def takes_text(self) -> bool:
        is_free = self.asking.is_list or not self.asking.question.choices
        return self.remarking or self.typing or is_free

    @property
    def prompt(self) -> str:
        return "Remark: " if self.remarking else "Filter: " if self.asking.is_list else "Answer: "

    def move(self, step: int) -> None:
        if self.choices:
            place = self.index + step if self.index is not None else min(step, 0)
            last = len(self.choices) - 1
            self.index = place % (last + 1) if abs(step) == 1 else max(0, min(place, last))

    def narrow(self, typed: str) -> None:
        if self.asking.is_list and typed != self._filter:
            self._filter, words = typed, typed.lower().split()
            self.choices = [
                choice
                for choice in self.asking.question.choices
                if all(word in f"{choice.label} {choice.note}".lower() for word in words)
            ]
            self.choices.sort(key=lambda c: not all(word in c.label.lower() for word in words))
            self.index = 0 if self.choices else None

    def begin_remark(self) -> None:
        """With nothing highlighted, the remark goes with a refusal."""
        refusal = self.asking.refusal
        if self.index is None and refusal:
            self.index = self.choices.index(refusal)
        self.remarking = self.index is not None

    def rows(self, height: int) -> list[Row]:
        display, asking = self._display, self.asking
        heading = f"? {one_line(asking.question.text[:1000])}"
        title = [row(display, ("strong", heading))] if asking.quiet else []
        if asking.reminder:
            words = textwrap.wrap(
                one_line(f"? {asking.reminder}"[:1000]), max(display.width() - 2, 8)
            )
            title = [row(display, ("strong", line)) for line in words[: min(3, height // 4)]]
        height -= len(title)
        previews = any(choice.detail for choice in asking.question.choices)
        room = max(1, min(_LIST_ROWS, max(height // 2, 4) if previews else height, height))
        shown = window(len(self.choices), self.index, room)
        entries = []
        for place in shown:
            number = "" if asking.is_list else f"{place + 1}. "
            entries.append(Entry(number + self.choices[place].label, self.choices[place].note))
        lit = self.index - shown.start if self.focused and self.index is not None else None
        rows = listing(display, entries, lit, whole=not asking.is_list)
        if asking.is_list and not rows:
            rows = [row(display, ("dim", "  Nothing matches."))]
        if not self.focused:
            rows = [[("class:dim", part[1]) for part in parts] for parts in rows]
        return [*title, *rows, *self._preview(min(_PREVIEW_ROWS, height - len(rows) - 1))]

    def hint(self, typed: str = "") -> str:
        asking = self.asking
        stop = "Esc cancels" if asking.of_command else "Esc stops the turn"
        if not self.focused:
            return f"Tab to answer · {stop}"
        if self.remarking:
            return "Enter sends · Esc goes back"
        if self.typing:
            meaning = "says no, with this reason" if asking.refusal else "sends this as your answer"
            if isinstance(asking.question, PlanReview):
                meaning = "asks for this revision"
            meaning = "moves this to the input" if asking.of_command else meaning
            named = asking.choice_for(typed.strip().rstrip(".!"))
            return one_line(named.label) if named else f"Enter {meaning} · Esc goes back"
        if asking.is_list:
            place = f"{self.index + 1} of " if self.index is not None else ""
            return f"{place}{len(self.choices)} · ↑/↓ and Enter · {stop}"
        if not asking.question.choices:
            return f"Enter sends · {stop}"
        keys = "y, n or a number" if asking.choice_for("y") and asking.refusal else "A number"
        if self.index is not None:
            keys = "↑/↓ and Enter, or a number"
        if asking.asker and not isinstance(asking.question, Approval):
            return f"{keys} · {stop}"
        remark = "Tab: no, and say why" if self.index is None and asking.refusal else "Tab: remark"
        return f"{keys} · {remark} · {stop}"

    def _preview(self, height: int) -> list[Row]:
        if not (self.chosen and self.chosen.detail) or height < 1:
            return []
        lines = self.chosen.detail.split("\n", height)[:height]
        indented = (
            " " * (len(line) - len(line.lstrip())) + one_line(line[:1000]) for line in lines
        )
        return [[], *(row(self._display, ("dim", f"  │ {line}")) for line in indented)]


class Focus:
    """Keys in flight must never answer a question."""

    def __init__(self, display: Display) -> None:
        self.panel: Panel | None = None
        self.field = Buffer(multiline=True)
        """The answer, the remark or the filter."""
        self._display = display
        self._last_key = 0.0
        self._expecting = True
        """The user's last key asked for something, so the next is meant for what comes."""
        self._answered_at = 0.0
        self._began_in_a_run = False
        """Of the draft. One that began while no question was in sight or due is a message."""
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_early_answer(self) -> bool:
        """In a run of questions, a key for the next one came before it listened."""
        may_be = self._began_in_a_run and (self.panel or self._is_in_a_run)
        return bool(may_be and re.fullmatch(r"([yn1-9])\1*", self._display.draft))

    @property
    def _is_in_a_run(self) -> bool:
        since = time.monotonic() - self._answered_at
        return since < (_RUN_SECONDS if self.panel else SETTLING_SECONDS)

    def answered(self) -> None:
        self._expecting, self._answered_at = True, time.monotonic()

    @property
    def answering(self) -> Panel | None:
        return self.panel if self.panel and self.panel.focused else None

    def pressed(self) -> None:
        self._last_key, self._expecting = time.monotonic(), False
        if not self._display.draft:
            self._began_in_a_run = self._is_in_a_run
        if self.panel and not self.panel.focused:
            self._settle()

    def expect(self) -> None:
        self._expecting = True

    def follow(self, asking: Asking | None) -> None:
        if self.panel and self.panel.asking is asking:
            self.panel.typing &= bool(self.field.text)
            self.panel.narrow(self.field.text)
            return
        if self.panel:
            left = self.panel.asking
            if self.panel.typing and (left.reply.cancelled() or not left.reply.done()):
                self._display.draft += self.field.text
            else:
                left.text = self.field.text
        self.panel = Panel(asking, self._display) if asking else None
        self.field.reset(Document(asking.text if asking else ""))
        if self.panel and asking:
            just_now = time.monotonic() - self._last_key < SETTLING_SECONDS
            follow_up = just_now and not asking.question.choices
            invited = bool(asking.asker) and not isinstance(asking.question, Approval)
            # A secret that strayed into the draft would be shown, stored and sent to the model.
            secret = asking.question.secret and not asking.question.choices
            self.panel.focused = secret or (self._expecting and (invited or follow_up))
            self._settle()

    def _settle(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(SETTLING_SECONDS, self._settled)

    def _settled(self) -> None:
        if not self.panel or self.panel.focused:
            return
        if self.is_early_answer:
            self._display.draft = ""
        if not self._display.draft:
            self.panel.focused = True
            self._display.changed()
