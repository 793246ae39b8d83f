"""`ask_user`: the model puts a question to the user, and waits for the answer."""

from harmless_hookspecs import (
    Answer,
    Choice,
    Question,
    Session,
    Tool,
    ToolError,
    ToolResult,
    hookimpl,
    tool,
    when,
)

_MOST_CHOICES = 8
_LONGEST_CHOICE = 200
_LONGEST_QUESTION = 4000
_OWN_WORDS = Choice("other", "Something else (type it)")
_DECIDE = "Decide for yourself, go on, and say in your reply what you assumed."


@tool(effects=[], upfront=True)
@when(attended=True)
async def ask_user(session: Session, question: str, choices: tuple[str, ...] = ()) -> ToolResult:
    """Ask what only the user can decide."""
    question, labels = question.strip(), [choice.strip() for choice in choices]
    _check(question, labels)
    offered = [Choice(str(number), label) for number, label in enumerate(labels, 1)]
    answer = Answer(_OWN_WORDS)
    if offered:
        answer = await session.ask(Question(question, (*offered, _OWN_WORDS), person_only=True))
    if answer.choice == _OWN_WORDS and not answer.text.strip():
        answer = await session.ask(Question(question, (), person_only=True))
    return _result(answer)


@hookimpl
def register_tools() -> list[Tool]:
    return [ask_user]


def _check(question: str, labels: list[str]) -> None:
    if not 0 < len(question) <= _LONGEST_QUESTION:
        raise ToolError(f"the question must have 1 to {_LONGEST_QUESTION} characters.")
    if len(labels) > _MOST_CHOICES:
        raise ToolError(f"there are {len(labels)} choices. Give at most {_MOST_CHOICES}.")
    if any(len(label.splitlines()) != 1 or len(label) > _LONGEST_CHOICE for label in labels):
        raise ToolError(f"each choice must be one line of 1 to {_LONGEST_CHOICE} characters.")
    if len({label.casefold() for label in labels}) < len(labels):
        raise ToolError("two of the choices are the same. Give each once.")


def _result(answer: Answer) -> ToolResult:
    picked = answer.choice.label if answer.choice and answer.choice != _OWN_WORDS else ""
    words = answer.text.strip()
    if answer.by == "nobody":
        text, shown = f"Nobody is there to answer. {_DECIDE}", "Nobody was there to answer."
    elif picked:
        text = f"The user chose: {picked}" + (f"\nThey added: {words}" if words else "")
        shown = "\n".join(filter(None, (picked, words)))
    elif words:
        text, shown = f"The user answered: {words}", words
    else:
        text, shown = f"The user passed over the question. {_DECIDE}", "Not answered."
    return ToolResult(text, details={"show": shown})
