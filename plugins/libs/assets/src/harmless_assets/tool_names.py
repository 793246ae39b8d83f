"""Claude Code's names for tools, which users' rules, hooks, skills and agents are written in."""

from fnmatch import fnmatchcase

from harmless_hookspecs import Session, Tool, did_you_mean

from .text import AssetError

CLAUDE_TOOLS: dict[str, str] = {
    "Bash": "run_shell",
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "MultiEdit": "apply_patch",
    "NotebookEdit": "notebook_edit",
    "NotebookRead": "read_file",
    "Glob": "glob",
    "Grep": "grep",
    "LS": "list_dir",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Agent": "spawn_agent",
    "Task": "spawn_agent",
    "TodoWrite": "todo_write",
    "TaskCreate": "todo_write",
    "TaskGet": "todo_write",
    "TaskList": "todo_write",
    "TaskUpdate": "todo_write",
    "TaskOutput": "shell_output",
    "BashOutput": "shell_output",
    "TaskStop": "shell_kill",
    "KillShell": "shell_kill",
    "AskUserQuestion": "ask_user",
    "Skill": "skill",
    "LSP": "lsp",
    "Monitor": "monitor",
    "Workflow": "run_workflow",
    "SendMessage": "send_message",
    "ReportFindings": "review",
    "EnterPlanMode": "enter_plan_mode",
    "ExitPlanMode": "exit_plan_mode",
    "EnterWorktree": "enter_worktree",
    "ExitWorktree": "exit_worktree",
    "ListMcpResourcesTool": "mcp_list_resources",
    "ReadMcpResourceTool": "mcp_read_resource",
}
"""Each name with ours. Where several share one of ours, the current one comes first."""

_FILE = {"path": "file_path"}
CLAUDE_ARGUMENTS = {
    "read_file": _FILE,
    "write_file": _FILE,
    "replace": _FILE,
    "notebook_edit": {"path": "notebook_path", "cell": "cell_id", "source": "new_source"},
    "run_shell": {"background": "run_in_background"},
    "shell_output": {"id": "task_id"},
    "shell_kill": {"id": "task_id"},
    "spawn_agent": {"agent": "subagent_type"},
}
"""For each of our tools, Claude Code's names for the arguments that it names otherwise."""

ONLY_IN_CLAUDE = (
    *("Cd", "CronCreate", "CronDelete", "CronList", "KillBash", "PowerShell"),
    *("SlashCommand", "TeamCreate", "TeamDelete", "TodoRead", "ToolSearch"),
)


async def require_tool(session: Session, name: str, *, barred: bool = False) -> None:
    """Raise `AssetError` if our name or glob matches no tool, even one that is withheld.

    To have `barred` a tool that only Claude Code has is no mistake.
    """
    if name in CLAUDE_TOOLS.values() or (barred and name in ONLY_IN_CLAUDE):
        return
    tools = [*await session.harness.hooks.merge("register_tools", Tool, session=session)]
    tools += await session.tools()
    servers = {"__".join(tool.split("__")[:2]) for tool in tools if tool.startswith("mcp__")}
    if any(fnmatchcase(known, name) for known in (*tools, *servers, *CLAUDE_TOOLS.values())):
        return
    if not name.startswith("mcp__"):
        guess = did_you_mean(name, [*tools, *CLAUDE_TOOLS])
        raise AssetError(f"{name!r:.100} is no tool.{guess or ' Mend it.'}")
    # A server may connect late or be set up elsewhere, so only a near miss is sure to be wrong.
    if guess := did_you_mean(name, [*tools, *servers], cutoff=0.94):
        raise AssetError(f"{name!r:.100} is no tool.{guess}")
    if barred:
        session.harness.warn(
            f"{name!r:.100} is disallowed, but no MCP tool here has that name yet."
        )
