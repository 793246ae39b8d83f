"""Other agents' to-dos, subagents, questions and look-ups, where more than names differ."""

import re

from harmless_hookspecs import Session, ToolCall

from .repairs import Arguments, decoded, folded
from .vocabulary import NEEDLESS, TOOLS

_STATUSES = {"deleted": "cancelled", "done": "completed"}


def _todos(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    if call.name in ("TaskList", "TaskGet", "TodoRead"):
        return ToolCall(call.id, "todo_write", {"todos": []})
    if call.name == "TaskCreate":
        # Several may come in one reply, before the list has any of them.
        given = {"todos": [{"id": call.id[-6:], **given}]}
    elif call.name == "TaskUpdate":
        given = {"todos": [given]}
    key = "plan" if "plan" in given else "todos"
    items = [
        {k: v for k, v in item.items() if k not in NEEDLESS["todo_write"]}
        for item in decoded(given[key])
    ]
    for item in items:
        if item.get("status") in _STATUSES:
            item["status"] = _STATUSES[item["status"]]
        if "subject" in item:
            item.pop("description", None)
        elif "description" in item and not item.keys() & {"content", "step"}:
            item["content"] = item.pop("description")
    unnumbered = not any(item.keys() & {"id", "taskId"} for item in items)
    if unnumbered:
        items = [{"id": str(number), **item} for number, item in enumerate(items, 1)]
    whole = unnumbered or call.name in ("TodoWrite", "todowrite")
    return ToolCall(
        call.id, "todo_write", ({"merge": False} if whole else {}) | given | {key: items}
    )


def _delegation(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    if given.get("isolation") == "worktree":
        del given["isolation"]
        given["worktree"] = f"agent-{re.sub('[^A-Za-z0-9]', '', call.id)[-8:]}"
    return ToolCall(call.id, "spawn_agent", given)


def _question(session: Session, call: ToolCall) -> ToolCall:
    """Several questions, or one with several answers, are answered in words."""
    asked = decoded(call.arguments.pop("questions"))
    if len(asked) == 1 and not asked[0].get("multiSelect"):
        given = {"question": asked[0]["question"], "choices": _choices(asked[0])}
    else:
        parts = ("\n- ".join([each["question"], *_choices(each)]) for each in asked)
        given = {"question": "\n\n".join(parts)}
    return ToolCall(call.id, "ask_user", call.arguments | given)


def _choices(question: Arguments) -> list[str]:
    options = question.get("options", ())
    return [": ".join(filter(None, (each["label"], each.get("description")))) for each in options]


def _web_search(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    allowed = " OR ".join(f"site:{host}" for host in given.pop("allowed_domains", None) or ())
    blocked = (f"-site:{host}" for host in given.pop("blocked_domains", None) or ())
    given["query"] = " ".join(filter(None, (given["query"], allowed, *blocked)))
    return ToolCall(call.id, "web_search", given)


def _look_up(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    if given.get("query", "").startswith("select:"):
        names = given.pop("query").removeprefix("select:").replace(",", " ").split()
        given["names"] = [TOOLS.get(folded(name), name) for name in names]
    return ToolCall(call.id, "describe_tools", given)


def _dispatch(session: Session, call: ToolCall) -> ToolCall:
    """The tool's arguments may come beside its name."""
    given = call.arguments
    if "name" not in given or given.keys() & {"arguments", "args", "parameters", "input"}:
        return ToolCall(call.id, "call_tool", given)
    return ToolCall(call.id, "call_tool", {"name": given.pop("name"), "arguments": given})


CONVERSIONS = {
    "call_tool": _dispatch,
    "todo_write": _todos,
    "spawn_agent": _delegation,
    "ask_user": _question,
    "web_search": _web_search,
    "describe_tools": _look_up,
}
