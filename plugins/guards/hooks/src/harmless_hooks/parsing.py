"""Reading the two formats.

A mistake in ours is an error. In Claude Code's it gives a hook that is inactive, and says why.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any

import msgspec

from harmless_assets import CLAUDE_TOOLS, Hook, HookKind, SettingsFile
from harmless_hookspecs import ConfigError, did_you_mean, replace
from harmless_permissions import parse_rule

from .matching import exact_names, pattern_of
from .places import Places
from .values import CLAUDE_EVENTS, OWN_EVENTS, TOOL_EVENTS, UNSUPPORTED

Entry = dict[str, Any]

_OWN_KINDS = {
    "command": ("command",),
    "http": ("url",),
    "mcp": ("server", "method"),
    "prompt": (),
    "agent": (),
}
_CLAUDE_KINDS = {
    "command": ("command",),
    "http": ("url",),
    "mcp_tool": ("server", "tool"),
    "prompt": ("prompt",),
    "agent": ("prompt",),
}
_CLAUDE_KEYS: dict[str, Any] = {
    **dict.fromkeys(("type", "command", "url", "server", "tool", "prompt", "model"), str),
    **dict.fromkeys(("if", "shell", "statusMessage", "description"), str),
    **dict.fromkeys(("rewakeMessage", "rewakeSummary", "commandWindows", "command_windows"), str),
    **dict.fromkeys(("async", "asyncRewake", "once"), bool),
    **dict.fromkeys(("args", "allowedEnvVars"), list[str]),
    "additionalContextLimit": int,
    "headers": dict[str, str],
    "input": dict[str, Any],
    "timeout": Annotated[float, msgspec.Meta(gt=0, le=1e9)],
}
_GROUP_KEYS = ("matcher", "hooks", "description")
# Claude Code keeps adding names, so only one that is this close to a known one is a mistake.
_MISSPELT = 0.84


class Mistake(ConfigError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}")
        self.place, self.problem = place, problem


def unreadable(place: str, problem: str, text: str | None = None) -> Hook:
    """What stands for a file that gave no hooks. Without its `text`, it may have held a guard."""
    asks = text is None or "pretooluse" in text.lower()
    return Hook("PreToolUse" * asks, kind="", place=place, inactive=problem, asks=asks)


class Parser:
    def __init__(self, file: SettingsFile, data: Any, kinds: Mapping[str, HookKind]) -> None:
        self._places = Places(file, data)
        self._added = {name: kind.required for name, kind in kinds.items()}

    def hook_file(self) -> list[Hook]:
        """An array is in our format, and an object in Claude Code's."""
        data = self._places.data
        if isinstance(data, list):
            return [self._own(entry) for entry in self._objects(data, None, "")]
        if data != {} and not (isinstance(data, dict) and "hooks" in data):
            raise self._error(data, "", 'write an array of hooks, or an object with "hooks".')
        return self.settings_file()

    def settings_file(self) -> list[Hook]:
        if not isinstance(data := self._places.data, dict):
            return []
        hooks = [
            unreadable(self._places.of(data, key), f"there is no key {key!r}.{hint}", str(value))
            for key, value in data.items()
            if key != "hooks" and (hint := did_you_mean(key, ["hooks"], _MISSPELT))
        ]
        if not isinstance(events := data.get("hooks") or {}, dict):
            place = self._places.of(data, "hooks")
            return [*hooks, unreadable(place, '"hooks" must be an object.', str(events))]
        return [*hooks, *(hook for event in events for hook in self._event(events, event))]

    def _own(self, entry: Entry) -> Hook:
        event = self._choice(entry, "event", OWN_EVENTS)
        kinds = self._added | _OWN_KINDS
        kind = self._choice(entry, "type", kinds)
        if kind in _OWN_KINDS:
            optional = ("prompt", "model") if kind in ("prompt", "agent") else ()
            keys = ("event", "type", "tool", "timeout", "description", *kinds[kind], *optional)
            self._spelling(entry, keys, strict=True)
            for key in optional:
                self._value(entry, key, str, "")
        self._require(entry, kinds[kind])
        tool = self._value(entry, "tool", str, "")
        if not re.fullmatch(r"[\w.-]*", tool):
            raise self._error(entry, "tool", '"tool" is one exact name. Leave it out to match all.')
        if tool in CLAUDE_TOOLS:
            problem = f"{tool!r} is Claude Code's name. Did you mean {CLAUDE_TOOLS[tool]!r}?"
            raise self._error(entry, "tool", problem)
        fields = {key: value for key, value in entry.items() if key not in ("event", "tool")}
        if kind == "mcp":
            fields["tool"] = fields.pop("method")
        return Hook(
            event,
            matcher=tool,
            kind=kind,
            fields=fields,
            timeout=self._timeout(entry, {"http": 5}.get(kind, 60)),
            place=self._places.of(entry),
        )

    def _event(self, events: Entry, event: str) -> Iterator[Hook]:
        if event not in CLAUDE_EVENTS:
            place = self._places.of(events, event)
            hint = did_you_mean(event.replace("_", ""), CLAUDE_EVENTS, _MISSPELT)
            if not (hint or event in OWN_EVENTS):
                yield Hook(event, kind="", place=place, inactive=UNSUPPORTED)
                return
            problem = f"there is no event {event!r} here.{hint}"
            meant = "PreToolUse" if "PreToolUse" in hint or event == "pre" else event
            for group in _several(events[event]):
                yield _lost(meant, group, None, Mistake(place, problem))
            return
        for number, group in enumerate(_several(events[event])):
            try:
                self._objects([group], events, event)
                matcher = self._matcher(group, event)
                if group.get("hooks") is None:
                    raise self._error(group, "", 'this entry needs "hooks".')
            except Mistake as mistake:
                yield replace(_lost(event, group, None, mistake), index=(number, 0))
                continue
            for index, entry in enumerate(_several(group["hooks"])):
                try:
                    hook = self._handler(*self._objects([entry], group, "hooks"), event=event)
                except Mistake as mistake:
                    hook = _lost(event, group, entry, mistake)
                remark = _unknown(group, _GROUP_KEYS) + hook.remark
                yield replace(hook, matcher=matcher, remark=remark.strip(), index=(number, index))

    def _matcher(self, group: Entry, event: str) -> str:
        matcher: str = self._value(group, "matcher", str, "")
        names = exact_names(matcher)
        if names is None and not pattern_of(matcher):
            problem = f"the matcher {matcher!r:.80} is not a valid regular expression."
            raise self._error(group, "matcher", problem)
        known = (*CLAUDE_TOOLS, *CLAUDE_TOOLS.values())
        if names and event in TOOL_EVENTS and not any(name in known for name in names):
            for name in names:
                if hint := did_you_mean(name, CLAUDE_TOOLS, 1):
                    raise self._error(group, "matcher", f"{name!r} matches no tool.{hint}")
        return matcher

    def _handler(self, entry: Entry, *, event: str) -> Hook:
        typed = {key: self._value(entry, key, shape, None) for key, shape in _CLAUDE_KEYS.items()}
        fields = {key: value for key, value in (entry | typed).items() if value is not None}
        kinds = self._added | _CLAUDE_KINDS
        kind = self._choice(entry, "type", kinds)
        self._require(entry, kinds[kind])
        if condition := entry.get("if") or "":
            try:
                parse_rule(condition, claude=True)
            except ConfigError as error:
                raise self._error(entry, "if", str(error)) from None
        usual = 10 if event == "SessionEnd" else {"prompt": 30, "agent": 60}.get(kind, 600)
        return Hook(
            event,
            kind="mcp" if kind == "mcp_tool" else kind,
            fields=fields,
            condition=condition,
            timeout=self._timeout(entry, usual),
            background=bool(fields.get("async") or fields.get("asyncRewake")),
            wakes=bool(fields.get("asyncRewake")),
            place=self._places.of(entry),
            inactive='"if" needs a tool event' if condition and event not in TOOL_EVENTS else "",
            remark=_unknown(entry, (*_CLAUDE_KEYS, *kinds[kind])),
        )

    def _timeout(self, entry: Entry, usual: float) -> float:
        return float(self._value(entry, "timeout", _CLAUDE_KEYS["timeout"], usual))

    def _objects(self, items: Any, parent: Entry | None, key: str) -> list[Entry]:
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            name = f'"{key}"' if key else "the file"
            raise self._error(parent, key, f"{name} must be an array of objects.")
        return items

    def _value(self, entry: Entry, key: str, shape: Any, default: Any) -> Any:
        """Not strict, since frontmatter gives every number and boolean as text."""
        if (value := entry.get(key)) in (None, ""):
            return default
        try:
            return msgspec.convert(value, shape, strict=False)
        except ValueError as error:
            raise self._error(entry, key, f'"{key}" has the wrong value. {error}.') from None

    def _require(self, entry: Entry, keys: Collection[str]) -> None:
        for key in keys:
            if not self._value(entry, key, str, "").strip():
                self._spelling(entry, [key], strict=False)
                raise self._error(entry, key if key in entry else "", f'this hook needs "{key}".')

    def _choice(self, entry: Entry, key: str, known: Collection[str]) -> str:
        self._require(entry, [key])
        if (value := str(entry[key])) not in known:
            hint = f"{did_you_mean(value, known)} The choices are: {', '.join(known)}."
            raise self._error(entry, value, f"there is no {key} {value!r} here.{hint}")
        return value

    def _spelling(self, entry: Entry, known: Collection[str], *, strict: bool) -> None:
        for name in (name for name in entry if name not in known):
            hint = did_you_mean(name, known, 0.6 if strict else 0.7)
            if hint or strict:
                hint = hint or f" The choices are: {', '.join(known)}."
                raise self._error(entry, name, f"there is no key {name!r}.{hint}")

    def _error(self, item: object, word: str, problem: str) -> Mistake:
        return Mistake(self._places.of(item, word), problem)


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _unknown(entry: Entry, known: Collection[str]) -> str:
    return "".join(
        f"the key {key!r:.80} is ignored.{did_you_mean(key, known, 0.7)} "
        for key in entry
        if key not in known
    )


def _lost(event: str, group: Any, entry: Any, mistake: Mistake) -> Hook:
    """What stands for an entry that cannot run."""
    matcher = group.get("matcher") if isinstance(group, dict) else ""
    command = entry.get("command") if isinstance(entry, dict) else ""
    return Hook(
        event,
        matcher="|".join(map(str, _several(matcher))),
        kind="",
        fields={"command": command} if isinstance(command, str) else {},
        place=mistake.place,
        inactive=mistake.problem,
        asks=event == "PreToolUse",
    )
