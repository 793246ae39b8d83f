"""A question that waits for the user."""

import asyncio

from attrs import define, field

from harmless_hookspecs import Answer, Approval, Choice, PlanReview, Question

SETTLING_SECONDS = 0.5
"""Keys that come this soon after a question, or after each other, were not meant for it."""

_FEW = 6


@define(eq=False)
class Asking:
    question: Question
    asker: "asyncio.Task[object] | None" = None
    """The command that asks, if it is not a turn."""
    quiet: bool = False
    """It is the terminal's own, and leaves nothing in the scrollback."""
    listed: bool = False
    """Its choices can be filtered, however few they are."""
    of_command: bool = False
    """Esc would stop a command, also if the command asks from a task of its own."""
    reminder: str = ""
    """The question again, if what came with it may have pushed it out of sight."""
    reply: asyncio.Future[Answer] = field(factory=asyncio.Future)
    text: str = ""
    """What has been typed in answer, kept while another session is shown."""

    @property
    def weighty(self) -> bool:
        """A yes would let something happen, so it takes a key that means yes."""
        question = self.question
        refusable = not all(choice.accepts for choice in question.choices)
        consents = question.person_only and refusable and not question.default
        return isinstance(question, Approval) or consents

    @property
    def is_list(self) -> bool:
        choices = self.question.choices
        return self.listed or (len(choices) > _FEW and not isinstance(self.question, Approval))

    @property
    def refusal(self) -> Choice | None:
        return next((c for c in self.question.choices if c.key == "no" and not c.accepts), None)

    def choice_for(self, typed: str) -> Choice | None:
        """The choice with this number or key. `y` and `n` stand for `yes` and `no`."""
        word = typed.lower()
        choices = self.question.choices
        named = {choice.key.lower(): choice for choice in choices}
        numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
        if isinstance(self.question, PlanReview):
            named["yes"] = choices[0]
        return numbered.get(word) or named.get({"y": "yes", "n": "no"}.get(word, word))

    def answer(self, choice: Choice | None, text: str = "") -> None:
        if not self.reply.done():
            self.reply.set_result(Answer(choice, text))
