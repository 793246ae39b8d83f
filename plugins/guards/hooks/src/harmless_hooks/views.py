"""A call as a Claude Code hook expects to see it: its tool names, argument names and units."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from harmless_assets import CLAUDE_ARGUMENTS, CLAUDE_TOOLS, Hook
from harmless_hookspecs import (
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    ToolResult,
    Value,
    Write,
    to_json,
)

Arguments = dict[str, Any]

_PATCH = "apply_patch"
_ONE_FILE: dict[str, type[Read | Write]] = {
    "read_file": Read,
    "write_file": Write,
    "replace": Write,
    "notebook_edit": Write,
}
_IN_MILLISECONDS = ("run_shell", "shell_output")
_NO_COUNTERPART = {"run_shell": "description", "web_fetch": "prompt", "grep": "output_mode"}
_ARGUMENTS = {"skill": {"name": "skill", "arguments": "args"}} | CLAUDE_ARGUMENTS
_ECHOED = {"content": "content", "old_string": "oldString", "new_string": "newString"}
_PATCH_SECTION = r"(?m)^\s*?\*\*\* (?:Add|Update|Delete) File:"


class View(Value, frozen=True):
    names: tuple[str, ...]
    """The first is shown to the hook. A matcher may list any."""
    input: Arguments
    call: ToolCall
    effects: tuple[Effect, ...]
    """With `call`, what an `if` is tested against."""
    file: str = ""
    codex: bool = False
    """It is for Codex's hooks alone."""

    def is_for(self, hook: Hook) -> bool:
        """The two programs show commands and MCP tools alike."""
        alike = self.names[0] == "Bash" or self.names[0].startswith("mcp__")
        return hook.codex == self.codex or (hook.codex and alike)


def whole_view(session: Session, call: ToolCall) -> View | None:
    """A patch has none: hooks for edits expect a single `file_path`."""
    if call.name == _PATCH:
        return None
    arguments = {key: value for key, value in call.arguments.items() if value is not None}
    file = ""
    if call.name in _ONE_FILE and isinstance(path := arguments.get("path"), str):
        file = arguments["path"] = os.path.abspath(session.cwd / os.path.expanduser(path))
    if call.name in _IN_MILLISECONDS and isinstance(wait := arguments.get("timeout"), int | float):
        arguments["timeout"] = round(wait * 1000) if abs(wait) < 1e12 else wait
    names = _ARGUMENTS.get(call.name, {})
    shown = {names.get(key, key): value for key, value in arguments.items()}
    matched = _names(call.name)
    if call.name == "replace" and (joined := _joined_edits(shown)):
        shown, matched = shown | joined, (*matched, "MultiEdit")
    return View(matched, shown, call, tuple(_likely_effects(session, call, file)), file)


def own_arguments(tool: str, shown: Arguments) -> Arguments:
    """The way back, for `updatedInput`."""
    names = {theirs: ours for ours, theirs in _ARGUMENTS.get(tool, {}).items()}
    arguments = {names.get(k, k): v for k, v in shown.items() if k != _NO_COUNTERPART.get(tool)}
    if tool in _IN_MILLISECONDS and isinstance(wait := arguments.get("timeout"), int | float):
        arguments["timeout"] = wait / 1000
    joined = _joined_edits(arguments) if tool == "replace" else {}
    return {key: value for key, value in arguments.items() if (key, value) not in joined.items()}


def _joined_edits(arguments: Arguments) -> dict[str, str]:
    """Several edits as one, so that a hook which inspects `new_string` misses none."""
    if not (isinstance(edits := arguments.get("edits"), list) and edits):
        return {}
    return {
        key: "\n".join(str(edit.get(key, "")) for edit in edits if isinstance(edit, dict))
        for key in ("old_string", "new_string")
    }


def file_views(session: Session, call: ToolCall, effects: Sequence[Effect]) -> list[View]:
    """An Edit or a Write for each file that a patch, or a tool unknown to Claude Code, changes.

    And a Bash for what is typed into a job, which may be a shell.
    """
    views = [
        View(
            _names("run_shell"),
            {"command": run.command},
            ToolCall(call.id, "run_shell", {"command": run.command}),
            (run,),
        )
        for run in effects
        if isinstance(run, Run) and run.typed
    ]
    if call.name != _PATCH and call.name in CLAUDE_TOOLS.values():
        return views
    for write in dict.fromkeys(effect for effect in effects if isinstance(effect, Write)):
        file = write.link or write.path
        old, new = changed_text(session, call, write.path)
        exists = os.path.exists(file)
        tool = "replace" if exists else "write_file"
        text = {"old_string": old, "new_string": new} if exists else {"content": new}
        names = (_names(tool)[0], *(_names(_PATCH) if call.name == _PATCH else ()))
        shown = {**text, **call.arguments, "file_path": file}
        views.append(View(names, shown, ToolCall(call.id, tool, {"path": file}), (write,), file))
    return views


def link_views(views: Sequence[View], effects: Sequence[Effect]) -> list[View]:
    """The same again for where a link leads, so that a link hides no file from a hook."""
    targets = {e.link: e.path for e in effects if isinstance(e, Read | Write) and e.link}
    return [
        View(
            view.names,
            {
                k: target if k.endswith("_path") and v == view.file else v
                for k, v in view.input.items()
            },
            view.call,
            view.effects,
            target,
        )
        for view in views
        if (target := targets.get(view.file))
    ]


def response(view: View, result: ToolResult) -> Arguments:
    """The fields of `tool_response` that hooks commonly read."""
    common = {"success": not result.is_error, "output": result.text}
    if view.names[0] == "Bash":
        stdout = re.sub(r"\n?Exit code: 0\Z", "", result.text)
        streams = {"stdout": stdout, "stderr": "", "interrupted": False, "isImage": False}
        return common | streams | result.details
    if view.names[0] == "Read":
        return common | {
            "type": "text",
            "file": {"filePath": view.file, "content": _content(result)},
        }
    if view.names[0] == "Agent":
        return common | {"status": "completed", "content": [{"type": "text", "text": result.text}]}
    echoed = {theirs: view.input[key] for key, theirs in _ECHOED.items() if key in view.input}
    return common | ({"filePath": view.file, **echoed} if view.file else {})


def result_text(view: View, result: ToolResult, updated: Any) -> str:
    """The way back, for `updatedToolOutput`."""
    if isinstance(updated, str):
        return updated
    if isinstance(updated, dict):
        # The text stands under two names, and a hook may have changed either.
        if updated.get("output", result.text) != result.text:
            return str(updated["output"])
        if view.names[0] == "Bash" and "stdout" in updated:
            return "\n".join(str(updated[k]) for k in ("stdout", "stderr") if updated.get(k))
        if isinstance(file := updated.get("file"), dict) and "content" in file:
            return result.text if file["content"] == _content(result) else str(file["content"])
    return to_json(updated)


def _content(read: ToolResult) -> str:
    return re.sub(r"(?m)^\d+\t", "", read.text) if "first_line" in read.details else read.text


def _names(tool: str) -> tuple[str, ...]:
    return (*(theirs for theirs, ours in CLAUDE_TOOLS.items() if ours == tool), tool)


def _likely_effects(session: Session, call: ToolCall, file: str) -> Iterator[Effect]:
    """Hooks that may rewrite a call run before its tool has declared anything."""
    command, url, path = (call.arguments.get(key) for key in ("command", "url", "path"))
    try:
        if file:
            real = str(session.resolve(str(path)))
            yield _ONE_FILE[call.name](real, None if real == file else file)
        elif call.name in ("grep", "glob", "list_dir"):
            yield Read(str(session.resolve(str(path or "."))))
        elif call.name in ("run_shell", "monitor") and isinstance(command, str):
            yield Run(command, str(session.cwd))
        elif call.name == "web_fetch" and isinstance(url, str):
            yield Fetch(urlsplit(url).hostname or "")
    except ValueError:
        return  # The gate goes on to refuse such a path or address.


def changed_text(session: Session, call: ToolCall, path: str) -> tuple[str, str]:
    """What a patch takes out of one file, and what it puts in."""
    old, new = [], []
    if call.name == _PATCH:
        for hunk in call.arguments.get("hunks") or ():
            if str(session.resolve(hunk["path"])) == path:
                old.append(hunk["old_string"])
                new.append(hunk["new_string"])
        for section in re.split(_PATCH_SECTION, call.arguments.get("patch") or "")[1:]:
            name, *lines = re.split(r"\r?\n", section)
            moves = [line.partition(":")[2] for line in lines if line.startswith("*** Move to:")]
            if path in (str(session.resolve(each.strip())) for each in (name, *moves)):
                old += [line[1:] for line in lines if line.startswith("-")]
                new += [line[1:] for line in lines if line.startswith("+")]
    return "\n".join(old), "\n".join(new)
