"""The tools that move a session."""

from typing import Annotated

from harmless_hookspecs import Act, Session, tool

from .moving import enter, leave


@tool(effects=lambda name: [Act(f"work in the worktree {name}", like="edit")])
async def enter_worktree(
    session: Session, name: Annotated[str, "Letters, digits, - and _, such as fix-login."]
) -> str:
    """Move this session to a separate git checkout, so that edits leave the project alone.

    A new one starts at HEAD on the branch harmless/NAME, without uncommitted files. The same
    name gives the same checkout again.
    """
    return await enter(session, name)


# It ends an isolation that the user may be relying on, so it is judged as an edit is.
@tool(effects=[Act("leave the worktree and work in the project", like="edit")])
async def exit_worktree(session: Session) -> str:
    """Return to the folder that enter_worktree left. Nothing is merged or deleted."""
    return await leave(session)
