"""The one way from a call to a running tool.

translate > before_tool > validate > effects > refine_effects > check_tool_call > question > run
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harmless_hookspecs import (
    Allow,
    Approval,
    Ask,
    Change,
    Deny,
    Effect,
    HarmlessError,
    Read,
    Records,
    Run,
    Tool,
    ToolCall,
    ToolError,
    ToolResult,
    Unapproved,
    Undeclared,
    Verdict,
    Write,
    describe_effect,
    needs_approval,
    only_reads,
    replace,
    to_json,
)

from ..plugins.declarations import listed
from .execution import CALL_UNDER_WAY, Job, execute, failure, finish, use
from .quoting import Quotation
from .requests import new_call_id
from .signature import signature_of
from .translation import translated

if TYPE_CHECKING:
    from ..sessions.session import Session

_SEARCH = ToolCall("", "")
_COMMAND = ToolCall("", "command")
_EFFECT: Any = Effect


class _Unanswered(ToolError, Unapproved):
    pass


class Gate:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._hooks = session.harness.hooks

    async def call(self, name: str, arguments: Mapping[str, Any], *, by_user: bool) -> ToolResult:
        call = await translated(self._session, ToolCall(new_call_id(), name, dict(arguments)))
        try:
            job = await self.prepare(call)
            await self._authorise(job.call, job.effects, job, by_user=by_user)
        except HarmlessError as error:
            return finish(self._session, call, failure(error))
        return await execute(self._session, job)

    async def prepare(self, call: ToolCall) -> Job:
        """Work out what a call would do. Raises `HarmlessError` if it cannot run."""
        session = self._session
        if call.malformed is not None:
            raise ToolError(
                "the arguments were not a complete JSON object, so nothing ran. Send the call "
                "again. If your reply was cut off, do the work in smaller pieces."
            )
        arguments = {"session": session, "call": call}
        try:
            changed = await self._hooks.chained("before_tool", "call", arguments, ToolCall, "raise")
        except HarmlessError as error:
            if not call.id:  # A dry run.
                raise
            raise self._refusal(call, str(error)) from error
        call = replace(changed, id=call.id)
        tool = await session.context.toolbox.find(call.name)
        job = Job(call, tool, session.context.toolbox.owners.get(call.name, "harmless"))
        declared = await use(session, job, "effects", lambda: self._declared(job))
        resolved = self._resolved(declared)
        for given, real in zip(declared, resolved, strict=True):
            if isinstance(given, Read | Write) and isinstance(real, Read | Write):
                job.paths[session.absolute(given.path)] = real.path
        job.effects = await self._refined(call, resolved)
        if any(isinstance(effect, Write) for effect in job.effects) and self._mask_in(call):
            await self._restore_masked(job)
        return job

    async def authorise(self, job: Job) -> None:
        """Return if the call may run, and otherwise raise `ToolError`."""
        await self._authorise(job.call, job.effects, job)

    async def authorise_effects(
        self, effects: Sequence[Effect], call: ToolCall | None, detail: str
    ) -> None:
        session, running = CALL_UNDER_WAY.get((None, None))
        call = call or (running if session is self._session else None) or _COMMAND
        under_way, call = bool(call.id), replace(call, id=call.id or new_call_id())
        refined = await self._refined(call, self._resolved(effects))
        await self._authorise(call, refined, None, detail, under_way=under_way)
        # No `around_tool` has seen these, and what is written must still be on record.
        for path in (effect.path for effect in refined if isinstance(effect, Write)):
            change = Change("write" if os.path.lexists(path) else "create", path)
            await self._hooks.strict.collect("before_change", session=self._session, change=change)

    async def judge(
        self, call: ToolCall, effects: Sequence[Effect] | None
    ) -> tuple[Verdict, Sequence[Effect]]:
        job = None
        if effects is None:
            job = await self.prepare(await translated(self._session, call))
            call, effects = job.call, job.effects
        else:
            effects = await self._refined(call, self._resolved(effects))
        verdict, doubtful = await self._ruling(call, effects, job)
        if doubtful and not verdict:
            return Ask(f"Nothing allows it to {_action(doubtful)}."), effects
        return verdict or Allow("it needs no approval"), effects

    async def may_read(self, path: Path) -> bool:
        verdict = await self._verdict(_SEARCH, self._resolved([Read(str(path))]))
        return not isinstance(verdict, Deny | Ask)

    async def _declared(self, job: Job) -> list[Effect]:
        tool = job.tool
        job.arguments = _validated(tool, job.call.arguments)
        if tool.effects is None:
            return [Undeclared()]
        declared = (
            await job.apply(self._session, tool.effects) if callable(tool.effects) else tool.effects
        )
        return [Undeclared()] if declared is None else listed(declared, _EFFECT, "effects")

    def _mask_in(self, call: ToolCall) -> str | None:
        return self._session.harness.journal.secrets.mask_in(to_json(call.arguments))

    async def _restore_masked(self, job: Job) -> None:
        quotation = Quotation(self._session)
        if restored := await quotation.restore(job.call.arguments, job.effects):
            with suppress(HarmlessError):
                job.arguments, job.quotation = _validated(job.tool, restored), quotation

    def _resolved(self, effects: Sequence[Effect], real: Sequence[str] = ()) -> tuple[Effect, ...]:
        """`real` lists folders that have just been resolved."""
        try:
            return tuple(self._resolve(effect, real) for effect in effects)
        except ValueError as error:
            raise ToolError(f"the path is not valid: {error}.") from None
        except OSError as error:
            raise ToolError(f"{error.filename} changed while it was followed. Try again.") from None

    def _resolve(self, effect: Effect, real_folders: Sequence[str]) -> Effect:
        if isinstance(effect, Run) and effect.cwd not in real_folders:
            return replace(effect, cwd=os.path.realpath(self._session.absolute(effect.cwd)))
        if not isinstance(effect, Read | Write):
            return effect
        written = self._session.absolute(effect.path)
        real, written = os.path.realpath(written), os.path.normpath(written)
        return replace(
            effect, path=real, link=effect.link or (written if written != real else None)
        )

    async def _refined(self, call: ToolCall, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        arguments = {"session": self._session, "call": call, "effects": effects}
        refined = await self._hooks.chained(
            "refine_effects", "effects", arguments, [_EFFECT], "raise"
        )
        real = [effect.cwd for effect in effects if isinstance(effect, Run)]
        return effects if refined is effects else self._resolved(refined, real)

    async def _ruling(
        self, call: ToolCall, effects: Sequence[Effect], job: Job | None
    ) -> tuple[Verdict | None, list[Effect]]:
        """The guards' verdict, and the effects that need approval if there is none."""
        verdict = self._own_verdict(call, effects, job) or await self._verdict(call, effects)
        workspace = self._session.cwd, self._session.folder
        return verdict, [effect for effect in effects if needs_approval(effect, workspace)]

    def _own_verdict(
        self, call: ToolCall, effects: Sequence[Effect], job: Job | None
    ) -> Deny | None:
        if not effects:
            return None
        effects = [effect for effect in effects if not isinstance(effect, Records)]
        if effects and all(map(only_reads, effects)):
            return None
        harness = self._session.harness
        if effects and (broken := harness.startup.registry.broken_guards()):
            return Deny(
                f"the plugin {broken[0]!r} failed to load and may be a guard, so nothing can be "
                f"changed until the user mends it or runs `harmless plugin disable {broken[0]}`."
            )
        if not (job and job.quotation) and (mask := self._mask_in(call)):
            return Deny(
                f"{mask} stands for a secret that you were not shown. Only an edit of a file that "
                "has it can quote it, with enough of the text around it to tell which is meant."
            )
        return None

    async def _verdict(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
        if not self._session.harness.has_project and any(
            isinstance(effect, Read | Write | Run) for effect in effects
        ):
            return Deny("this is a chat with no project, so it has no files and no shell.")
        arguments = {"session": self._session, "call": call, "effects": effects}
        hooks = self._hooks
        strictest: Verdict | None = None
        for guard in hooks.implementations("check_tool_call"):
            try:
                verdict = await hooks.call(guard, arguments, Verdict, "raise")
            except HarmlessError as error:
                return Deny(str(error))
            if isinstance(verdict, Deny):
                return verdict
            if verdict and not isinstance(strictest, Ask):
                strictest = verdict
        return strictest

    async def _authorise(
        self,
        call: ToolCall,
        effects: tuple[Effect, ...],
        job: Job | None,
        detail: str = "",
        *,
        under_way: bool = False,
        by_user: bool = False,
    ) -> None:
        verdict, doubtful = await self._ruling(call, effects, job)
        what = "step" if under_way else "call"
        if isinstance(verdict, Deny):
            raise self._refusal(call, f"the {what} was denied and did not run: {verdict.reason}")
        if isinstance(verdict, Allow) or (not verdict and (by_user or not doubtful)):
            return self._require_folder(call, effects)
        action = _action(doubtful or effects)
        reason = f" {verdict.reason}" if verdict else ""

        async def is_allowed_now() -> bool:
            """A dry run, so that users' hooks hear of the call once. None of them objected."""
            return isinstance((await self._ruling(replace(call, id=""), effects, job))[0], Allow)

        answer = await self._session.audience.ask(
            Approval(
                f"Allow {call.name} to {action}?{reason}",
                detail=self._session.harness.scrub(await self._preview(job) if job else detail),
                person_only=verdict is not None,
                call=call,
                effects=effects,
                under_way=under_way,
            ),
            None if under_way else is_allowed_now,  # A step is judged with its call's id.
        )
        if answer.accepted:
            return self._require_folder(call, effects)
        if answer.by == "nobody":
            raise self._refusal(
                call,
                f"{call.name} needs approval to {action}, and nobody is here to give it. "
                f"{'That step' if under_way else 'It'} did not run.{reason} "
                "Do not try to get round this; say what is left undone.",
                unanswered=True,
            )
        remark = f" They said: {answer.text}" if answer.text else ""
        raise self._refusal(call, f"the user declined this {what}, so it did not run.{remark}")

    def _require_folder(self, call: ToolCall, effects: Sequence[Effect]) -> None:
        """Last of all, since the folder may go while a question waits."""
        if any(
            isinstance(it, Run) or not (isinstance(it, Records) or only_reads(it)) for it in effects
        ):
            try:
                self._session.harness.require_folder()
            except HarmlessError as error:
                raise self._refusal(call, f"it did not run. Tell the user: {error}") from None

    async def _preview(self, job: Job) -> str:
        session, preview = self._session, job.tool.preview
        if not preview:
            return ""
        text: str = await use(session, job, "preview", lambda: job.apply(session, preview))
        return job.quotation.masked(text) if job.quotation else text

    def _refusal(self, call: ToolCall, text: str, *, unanswered: bool = False) -> ToolError:
        session: Session | None = self._session
        while session:
            if turn := session.driver.turn:
                (turn.unapproved if unanswered else turn.denied).append(call)
            session = session.parent
        return _Unanswered(text) if unanswered else ToolError(text)


def _validated(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    return signature_of(tool.run).validate(arguments) if tool.parameters is None else arguments


def _action(effects: Sequence[Effect]) -> str:
    return ", ".join(map(describe_effect, effects)) or "run"
