"""A body with its arguments, variables and inline commands filled in, in one pass."""

import os
import re
import shlex
from bisect import bisect
from contextlib import suppress

from harmless_hookspecs import HarmlessError, Notice, Session

from .quoting import NotSafe, argument_text, in_single_quotes, shell_text
from .reading import Skill
from .state import SkillSettings

_COMMAND = r"(?m)(?<!\S)!`([^`\n]+)`|^[ \t]*```![ \t]*\n((?s:.*?))\n[ \t]*```"
_CODE = r"(?s:```.*?```)|`[^`\n]+`"
_VARIABLE = r"\$\{(\w+)\}"
_MENTION = r'(?<![^\s(])@(?:"[^"\n]+"|(?:\\ |\S)+)'
_PLACEHOLDER = (
    r"(?P<escape>\\)?\$(?:\{(?P<variable>\w+)\}|ARGUMENTS\[(?P<index>\d{1,3})\]"
    r"|(?P<number>\d{1,3})(?!\w|[.,]\d)|(?P<name>[A-Za-z_]\w*)|(?P<dollar>\$))"
)
_MOST_COMMANDS = 20
_LONGEST_RESULT = 500_000
_LONGEST_QUOTED = 50_000


class Expansion:
    def __init__(self, session: Session, skill: Skill, typed: str) -> None:
        self._session, self._skill, self._typed = session, skill, typed.strip()
        self._words = _words(self._typed)
        self._room = _LONGEST_RESULT
        self._named = dict(zip(skill.arguments, [*self._words, *[""] * 100], strict=False))
        if skill.source.codex:
            pairs = (word.partition("=") for word in self._words)
            self._named |= {key: value for key, sign, value in pairs if sign and key.isupper()}
        self._named["ARGUMENTS"] = self._typed
        folder = skill.source.folder
        self._variables = {
            "CLAUDE_SKILL_DIR": os.path.dirname(skill.path),
            "CLAUDE_PROJECT_DIR": session.cwd,
            "CLAUDE_SESSION_ID": session.id,
            "CLAUDE_EFFORT": session.effort or "",
            "CLAUDE_PLUGIN_ROOT": folder.root,
            "CLAUDE_PLUGIN_DATA": folder.data,
        }

    def rule(self, text: str) -> str:
        """An item of `allowed-tools`. No argument is filled in, so none can widen it."""
        start, _, pattern = text.partition("(")

        def fill(found: re.Match[str]) -> str:
            if (value := self._variables.get(found[1])) is None or "*" in str(value):
                return found[0]
            with suppress(NotSafe):
                if start.strip().lower() == "bash":
                    return shell_text(pattern[: found.start()], str(value))
            return str(value)

        return f"{start}({re.sub(_VARIABLE, fill, pattern)}" if pattern else text

    def mentions(self, body: str) -> str:
        """Its `@path`s, but none from code, a command's output or the arguments' own."""

        def fill(found: re.Match[str]) -> str:
            value = self._variables.get(found["variable"]) or self._argument(found)
            return found[0] if value is None else str(value).replace(" ", "\\ ").split("\n")[0]

        written = re.findall(_MENTION, re.sub(_CODE, " ", body))
        return "\n".join(re.sub(_PLACEHOLDER, fill, word).replace("(@", "(") for word in written)

    async def of(self, body: str) -> str:
        # Commands are found before anything is filled in, so no argument or output can add one.
        commands = list(re.finditer(_COMMAND, body))
        if len(commands) > _MOST_COMMANDS:
            raise HarmlessError(
                f"{self._skill.path} has over {_MOST_COMMANDS} inline commands. Use a script."
            )
        parts, start = [], 0
        for found in commands:
            parts += [
                self._fill(body[start : found.start()]),
                await self._run(found[1] or found[2]),
            ]
            start = found.end()
        text = "".join([*parts, self._fill(body[start:])]).strip()
        if self._typed and not re.search(r"(?<!\\)\$\{?ARGUMENTS\b", body):
            text += f"\n\nARGUMENTS: {self._counted(self._typed)}"
        return text

    def _fill(self, text: str, *, shell: bool = False) -> str:
        skill = self._skill
        takes_arguments = skill.is_command or skill.hint or skill.arguments
        code = () if takes_arguments else re.finditer(_CODE, text)
        edges = [edge for found in code for edge in found.span()]

        def is_shell_code(at: int) -> bool:
            if shell:
                return not takes_arguments or in_single_quotes(text[:at])
            return bisect(edges, at) % 2 == 1

        def fill(found: re.Match[str]) -> str:
            if found["number"] and is_shell_code(found.start()):
                return found[0]
            if found["escape"]:
                known = found["number"] or found["index"] or found["name"] in self._named
                return found[0][1:] if known else found[0]
            before = re.sub(_VARIABLE, "_", text[: found.start()]) if shell else ""
            if (place := self._variables.get(found["variable"])) is not None:
                with suppress(NotSafe):
                    return shell_text(before, str(place)) if shell else str(place)
                return str(place)
            if (value := self._argument(found)) is None:
                return found[0]
            is_all = (found["name"] or found["variable"]) == "ARGUMENTS"
            words = self._words if is_all else None
            if shell:
                value = argument_text(before, value, words, text[found.end() :])
            return self._counted(value)

        return re.sub(_PLACEHOLDER, fill, text)

    def _counted(self, value: str) -> str:
        self._room -= len(value)
        if self._room < 0:
            raise HarmlessError("The arguments are too long. Put them in a file and name it.")
        return value

    def _argument(self, found: re.Match[str]) -> str | None:
        codex = self._skill.source.codex
        if found["dollar"]:
            return "$" if codex else None
        if digits := found["index"] or found["number"]:
            index = int(digits) - bool(codex and found["number"])
            return self._words[index] if 0 <= index < len(self._words) else None
        return self._named.get(found["name"] or found["variable"])

    async def _run(self, template: str) -> str:
        if not self._session.harness.settings(SkillSettings).inline_commands:
            return self._not_run(template, "the setting skills.inline_commands is false")
        try:
            command = self._fill(template, shell=True)
        except NotSafe:
            reason = "an argument has characters that could be taken for code at its place"
            return self._not_run(template, reason)
        result = await self._session.call("run_shell", {"command": command})
        if result.is_error and "exit_code" not in result.details:
            return self._not_run(command, result.text)
        return result.text.removesuffix("Exit code: 0").rstrip("\n")

    def _not_run(self, command: str, reason: str) -> str:
        self._session.emit(Notice(f"/{self._skill.name} goes on without `{command}`: {reason}"))
        return f"[No output from `{command}`: {reason}]"


def _words(typed: str) -> list[str]:
    if len(typed) > _LONGEST_QUOTED:  # shlex takes quadratic time over a long word.
        return typed.split()
    try:
        return shlex.split(typed)
    except ValueError:  # Prose, with an apostrophe in it.
        return typed.split()


def inline_commands(body: str) -> list[str]:
    return [found[1] or found[2] for found in re.finditer(_COMMAND, body)]
