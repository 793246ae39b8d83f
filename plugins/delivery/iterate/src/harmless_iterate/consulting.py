"""Asking a read-only agent for a reply of a set form."""

from collections.abc import Callable
from typing import TypeVar

from harmless_hookspecs import HarmlessError, Session
from harmless_subagents import Agent, run_agent

from .settings import RUN_BUDGET

T = TypeVar("T")

INTERRUPTED = 130
_TOOLS = ("read_file", "grep", "glob", "list_dir")
_MOST_STEPS = 40
_MOST_QUOTED = 8000


class Unreadable(HarmlessError):
    """The agent gave no reply that could be used."""


class Interrupted(HarmlessError):
    exit_code = INTERRUPTED


async def consult(
    session: Session, name: str, duty: str, prompt: str, parse: Callable[[str], T], model: str
) -> T:
    """If `parse` raises `ValueError`, the reply is asked for once more."""
    agent = Agent(name, instructions=duty, tools=_TOOLS, max_steps=_MOST_STEPS)
    scrub, again = session.harness.scrub, ""
    for _ in range(2):
        result = await run_agent(
            session, scrub(prompt + again), agent=agent, model=model, read_only=True
        )
        if result.outcome == "aborted":
            raise Interrupted("Interrupted.")
        if result.outcome != "done":
            if result.outcome == "limit" and (run_budget := session.state(RUN_BUDGET).get()):
                run_budget.check()
            # Running out of steps costs one round. Any other limit stops the next turn too.
            kind = Unreadable if result.outcome == "limit" else HarmlessError
            raise kind(f"The {name} did not finish. {result.error}")
        try:
            return parse(result.text)
        except ValueError as error:
            why = str(error)
        again = (
            f"\n\n<earlier-reply>\n{result.text[-_MOST_QUOTED:]}\n</earlier-reply>\n"
            f"That reply of yours could not be used: {why}. Give it again in the form asked for."
        )
    raise Unreadable(f"The {name}'s reply could not be used, twice: {why}.")
