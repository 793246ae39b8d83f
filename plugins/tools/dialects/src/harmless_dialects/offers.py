"""The tools that a family of models is sent. Every word here is paid for in every request."""

from typing import Any

from harmless_hookspecs import ToolSpec, Value

_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_STATUS = _TEXT | {"enum": ["pending", "in_progress", "completed"]}
_EDIT = {"old_string": _TEXT, "new_string": _TEXT, "replace_all": _FLAG}


class Offer(Value, frozen=True):
    spec: ToolSpec
    plugin: str
    """Whose tool it describes."""
    replaces: tuple[str, ...]
    """It is sent in place of these, if one of them was to be sent."""


def _object(required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required.split()}


def _list(required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "array", "items": _object(required, **properties)}


def _offer(
    name: str, ours: str, text: str, schema: dict[str, Any], replaces: tuple[str, ...] = ()
) -> Offer:
    plugin, _, tool = ours.partition(".")
    return Offer(ToolSpec(name, text, schema, tool), plugin, replaces or (tool,))


_CLAUDE = (
    _offer(
        "Bash",
        "shell.run_shell",
        "Run a bash command. The directory and exports carry over. To leave a server running "
        "after you finish, use nohup.",
        _object(
            "command",
            command=_TEXT,
            timeout=_NUMBER | {"description": "ms, then it becomes a job"},
            run_in_background=_FLAG,
            tty=_FLAG | {"description": "to type into it later"},
            dangerouslyDisableSandbox=_FLAG,
        ),
    ),
    _offer(
        "Read",
        "read.read_file",
        "Read a file, with line numbers.",
        _object("file_path", file_path=_TEXT, offset=_NUMBER, limit=_NUMBER),
    ),
    _offer(
        "Write",
        "edit.write_file",
        "Create or overwrite a file.",
        _object("file_path content", file_path=_TEXT, content=_TEXT),
    ),
    _offer(
        "Edit",
        "edit.replace",
        "Replace exact text, which must occur once unless replace_all.",
        _object("file_path old_string new_string", file_path=_TEXT, **_EDIT),
    ),
    _offer(
        "MultiEdit",
        "edit.replace",
        "Make several edits to a file in order, all or none.",
        _object(
            "file_path edits",
            file_path=_TEXT,
            edits=_list("old_string new_string", **_EDIT),
        ),
    ),
    _offer(
        "Grep",
        "search.grep",
        "Search file contents by regex. Lists files, unless output_mode is set.",
        _object(
            "pattern",
            pattern=_TEXT,
            path=_TEXT,
            glob=_TEXT,
            output_mode=_TEXT | {"enum": ["content", "files_with_matches", "count"]},
            head_limit=_NUMBER,
            offset=_NUMBER,
            multiline=_FLAG,
            **{"-i": _FLAG, "-A": _NUMBER, "-B": _NUMBER, "-C": _NUMBER},
        ),
    ),
    _offer(
        "Glob",
        "search.glob",
        "Find files by pattern.",
        _object("pattern", pattern=_TEXT, path=_TEXT),
    ),
    _offer(
        "TodoWrite",
        "todo.todo_write",
        "Track work of several steps. Send the whole list.",
        _object("todos", todos=_list("content status", content=_TEXT, status=_STATUS)),
    ),
    _offer(
        "Agent",
        "subagents.spawn_agent",
        "Delegate a wide search or a separable task. The subagent sees only the prompt.",
        _object(
            "prompt",
            description=_TEXT,
            prompt=_TEXT,
            subagent_type=_TEXT | {"description": "Explore only reads"},
        ),
    ),
)

# The tools that read stay: with no sandbox, even `cat` would be a question.
_CODEX = (
    _offer(
        "exec_command",
        "shell.run_shell",
        "Run a bash command. Returns its output, or a session ID if it is still running. To leave "
        "a server running after you finish, use nohup.",
        _object(
            "cmd",
            cmd=_TEXT,
            workdir=_TEXT,
            tty=_FLAG,
            yield_time_ms=_NUMBER,
            sandbox_permissions=_TEXT | {"enum": ["use_default", "require_escalated"]},
        ),
    ),
    _offer(
        "write_stdin",
        "shell.shell_input",
        "Type into a session. With no chars, wait for its output.",
        _object("session_id", session_id=_NUMBER, chars=_TEXT, yield_time_ms=_NUMBER),
        ("shell_output", "shell_input"),
    ),
    _offer(
        "apply_patch",
        "patch.apply_patch",
        "Edit files, all or nothing:\n*** Begin Patch\n*** Add File: new.txt\n+line\n"
        "*** Update File: a.py\n@@ def f():\n context\n-old\n+new\n*** Delete File: old.txt\n"
        "*** End Patch",
        _object("input", input=_TEXT),
        ("replace", "write_file", "apply_patch"),
    ),
    _offer(
        "update_plan",
        "todo.todo_write",
        "Track work of several steps. Send the whole plan.",
        _object("plan", plan=_list("step status", step=_TEXT, status=_STATUS)),
    ),
)

OFFERS = {"claude": _CLAUDE, "codex": _CODEX}
