"""Other agents' words for our tools and their arguments. Case, `_` and `-` do not count."""

from typing import Any

from harmless_assets import CLAUDE_TOOLS

from .repairs import folded


def _by_theirs(**theirs: str) -> dict[str, str]:
    return {folded(name): ours for ours, names in theirs.items() for name in names.split()}


TOOLS = {folded(theirs): ours for theirs, ours in CLAUDE_TOOLS.items()} | _by_theirs(
    run_shell="shell shell_command exec_command local_shell container.exec run_shell_command "
    "execute_bash execute_command run_command run_terminal_cmd terminal",
    shell_input="write_stdin",
    shell_kill="KillBash",
    read_file="view view_file view_image open_file",
    write_file="create_file write_to_file",
    replace="MultiEdit edit_file str_replace search_replace",
    apply_patch="patch",
    grep="grep_files grep_search search_file_content search_files rg",
    glob="find_files",
    list_dir="list list_directory list_files",
    todo_write="update_plan write_todos TodoRead",
    ask_user="request_user_input",
    web_search="google_web_search",
    describe_tools="ToolSearch",
)

_FOLDER = "dir_path directory folder target_directory"
_JOB = "task_id bash_id shell_id job_id job session_id"

ARGUMENTS = {
    "run_shell": _by_theirs(
        command="cmd",
        background="run_in_background is_background",
        cwd="workdir working_directory dir_path directory",
        outside="dangerouslyDisableSandbox with_escalated_permissions",
    ),
    "shell_output": _by_theirs(id=_JOB),
    "shell_input": _by_theirs(id=_JOB, text="chars input"),
    "shell_kill": _by_theirs(id=_JOB),
    "read_file": _by_theirs(offset="start_line line_start"),
    "write_file": _by_theirs(content="contents file_text text"),
    "replace": _by_theirs(
        old_string="old_str old_text",
        new_string="new_str new_text",
        replace_all="allow_multiple",
        count="expected_replacements",
    ),
    "apply_patch": _by_theirs(patch="input patch_text"),
    "notebook_edit": _by_theirs(path="notebook_path", cell="cell_id", source="new_source"),
    "grep": _by_theirs(
        pattern="query regex",
        path=_FOLDER,
        glob="include include_pattern file_pattern",
        ignore_case="-i case_insensitive",
        after="-A",
        before="-B",
        context="-C",
        output="output_mode",
        limit="head_limit max_results",
    ),
    "glob": _by_theirs(pattern="glob glob_pattern", path=_FOLDER),
    "list_dir": _by_theirs(path=_FOLDER),
    "todo_write": _by_theirs(todos="plan", content="step subject", id="task_id"),
    "spawn_agent": _by_theirs(prompt="message task", agent="subagent_type agent_type"),
    "ask_user": _by_theirs(choices="options"),
    "skill": _by_theirs(name="skill", arguments="args"),
    "web_fetch": {},
    "web_search": {},
    "exit_plan_mode": _by_theirs(contents="plan"),
    "write_plan": _by_theirs(contents="plan content"),
    "describe_tools": _by_theirs(names="name tools"),
    "call_tool": _by_theirs(name="tool tool_name", arguments="args parameters input"),
}
"""Its keys are the tools for which a remark, such as `description`, changes nothing."""

ANY: Any = object()

NARRATION = ("task_progress", "security_risk", "summary")
"""What some agents have the model add to every call."""

NEEDLESS: dict[str, dict[str, Any]] = {
    "run_shell": {
        **dict.fromkeys(("login", "max_output_tokens", "prefix_rule"), ANY),
        **dict.fromkeys(("requires_approval", "require_user_approval", "is_input"), False),
    },
    "shell_input": {"max_output_tokens": ANY},
    "shell_output": {"max_output_tokens": ANY, "block": True},
    "read_file": {"allow_large": ANY, "detail": ANY, "should_read_entire_file": ANY},
    "write_file": {"line_count": ANY},
    "list_dir": {"recursive": False, "depth": 1},
    "glob": {"respect_git_ignore": True},
    "replace": {"instruction": ANY},
    "notebook_edit": {"edit_mode": "replace"},
    "grep": {"-n": ANY, "case_sensitive": True, "-o": False, "engine": ANY},
    "todo_write": {"activeForm": ANY, "priority": ANY},
    "spawn_agent": {"run_in_background": False, "fork_context": False, "model": "inherit"},
    "web_fetch": {"prompt": ANY, "format": "markdown"},  # The model gets the page itself.
    "exit_plan_mode": {"allowedPrompts": ANY},  # They could only widen what runs unasked.
    "describe_tools": {"max_results": ANY},
}
"""Arguments that we lack, with the value at which they ask for nothing more than we do.

A conversation that 0.1.0 began is still sent its `grep`, which had `engine`.
"""
