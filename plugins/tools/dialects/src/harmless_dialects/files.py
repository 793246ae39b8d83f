"""Other agents' file tools, where they differ from ours in more than names."""

import re

from harmless_hookspecs import Session, ToolCall

_EDITOR_COMMANDS = {"view": "read_file", "create": "write_file", "str_replace": "replace"}


def _read(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    if pages := given.pop("pages", None):
        first, _, last = str(pages).partition("-")
        given["view_range"] = [first, last or first]
    if span := given.pop("view_range", None):
        given["offset"], given["end_line"] = map(int, span)
    for key in given.keys() & {"end_line", "line_end", "endLine"}:
        starts = (given.get(name) for name in ("offset", "start_line", "line_start", "startLine"))
        if (end := int(given.pop(key))) > 0:
            given["limit"] = end - int(next(filter(None, starts), 1)) + 1
    return ToolCall(call.id, "read_file", given)


def _editor(session: Session, call: ToolCall) -> ToolCall:
    """The one tool of Anthropic's API that views, creates and edits."""
    name = _EDITOR_COMMANDS[call.arguments.pop("command")]
    if name == "replace":
        call.arguments.setdefault("new_str", "")
    return _read(session, call) if name == "read_file" else ToolCall(call.id, name, call.arguments)


def _search(session: Session, call: ToolCall) -> ToolCall:
    given = call.arguments
    if call.name in ("Grep", "grep_files") and "output" not in given:
        lines = any(given.get(key) for key in ("-A", "-B", "-C", "-n", "context"))
        given["output_mode"] = given.get("output_mode") or ("content" if lines else "files")
    for key in ("output", "output_mode"):
        if given.get(key) == "files_with_matches":
            given[key] = "files"
    if given.get("head_limit") == 0:
        del given["head_limit"]
    if given.get("case_sensitive") is False:
        given["ignore_case"] = not given.pop("case_sensitive")
    if {str(given.pop(key, "")).lower() for key in ("literal", "fixed_strings")} & {"true", "1"}:
        given["pattern"] = re.sub(r"[][\\.*+?^$(){}|]", r"\\\g<0>", given["pattern"])
    return ToolCall(call.id, "grep", given)


CONVERSIONS = {
    "read_file": _read,
    "grep": _search,
    "str_replace_based_edit_tool": _editor,
    "str_replace_editor": _editor,
}
