"""Questions for the user. With nobody to ask, the answer is no."""

from .effects import Effect
from .messages import ToolCall
from .values import Value, snake_case


class Choice(Value, frozen=True):
    """One of the answers that a question offers."""

    key: str
    label: str
    accepts: bool = True
    """Whether picking it means yes."""
    note: str = ""
    """A remark to show dimly after the label."""
    detail: str = ""
    """A preview to show while the choice is highlighted."""


YES = Choice("yes", "Yes")
"""The usual way to agree."""
NO = Choice("no", "No", accepts=False)
"""The usual way to refuse."""


class Question(Value, frozen=True, tag=snake_case):
    """Subclass it to carry more; any frontend can still show the fields here."""

    text: str
    choices: tuple[Choice, ...] = (YES, NO)
    """With none, the answer is free text."""
    detail: str = ""
    """Longer text to show as it is, such as a diff or a plan."""
    person_only: bool = False
    """No plugin may answer."""
    secret: bool = False
    """The answer is not echoed, and is left out of events."""
    default: str = ""
    """The key of the choice that starts highlighted. An approval has none."""


class Approval(Question, frozen=True, kw_only=True):
    """May this call run?"""

    call: ToolCall
    effects: tuple[Effect, ...]
    under_way: bool = False
    """The call is running already, and these effects are one more step of it."""


class PlanReview(Question, frozen=True, kw_only=True):
    """`detail` is the plan, in Markdown. An answer's text may hold the notes or the comments."""

    path: str


class Answer(Value, frozen=True):
    """What came of a question."""

    choice: Choice | None = None
    text: str = ""
    """Free text, or a remark that goes with the choice."""
    by: str = "person"
    """Either "person", "nobody", or the name of the plugin that answered."""

    @property
    def accepted(self) -> bool:
        return self.choice is not None and self.choice.accepts


NOBODY = Answer(by="nobody")
"""The answer when there is nobody to ask. It counts as no."""
