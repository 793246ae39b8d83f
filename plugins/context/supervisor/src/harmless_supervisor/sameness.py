"""Whether a result tells the model anything new."""

import json
import re

from msgspec import Struct

from harmless_hookspecs import ToolCall, ToolResult

_NOISE = "|".join(
    (
        r"\b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)",
        r"\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b\d\d?:\d\d(?:\.\d+)?\b",
        r"\b1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b",  # Since the epoch.
        r"\b(?:\d{1,9}(?:[.,]\d+)? ?"
        r"(?:[nu\u00b5\u03bcm]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|m|h)){1,3}\b",
        r"\b(?:elapsed|duration|took|time)\w{0,8}\W{1,3}\d[\d.]*(?:e-\d+)?",
        r"\b0x[0-9a-f]{6,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        r"\b(?=\d*[a-f])[0-9a-f]{7,}\b",
        r"\b(?:req|msg|trace|span)_\w{8,}",
        r"\b(?:request|trace|span|correlation|session|run)[-_ ]?id\W{1,4}[\w-]+",
        r"\b(?:[pt]id|process|thread|goroutine|seed|job)\W{0,3}\d+",
        r"(?<=\w)\[\d{3,7}\]|==\d+==|\(node:\d+\)",
        r"\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<=:)[3-6]\d{4}\b|\bport \d{5}\b",
        r"(?:/tmp|/var/folders)/[^\s'\":]+|\bte?mp[\w.-]{6,}",
    )
)
_MOST_KEPT = 50


def steady(text: str) -> str:
    """Without the times, durations, ids, addresses and temporary names, which differ anyway."""
    return " ".join(re.sub(_NOISE, "#", text, flags=re.IGNORECASE).split())


def mark_of(call: ToolCall) -> int:
    return hash((call.name, json.dumps(call.arguments, sort_keys=True), call.malformed))


class Results(Struct):
    """Most calls are made once, so a result is made steady only when its call comes again."""

    marks: dict[int, set[int]] = {}
    """By call."""
    firsts: dict[int, ToolResult] = {}
    complaints: set[int] = set()

    def has_had(self, call: int, result: ToolResult) -> bool:
        """To the letter."""
        return hash((result.text, result.images)) in self.marks.get(call, ())

    def is_new(self, call: int, result: ToolResult) -> bool:
        known = self.marks.setdefault(call, set())
        exact = hash((result.text, result.images))
        if exact in known:
            return False
        if not known:
            known.add(exact)
            self.firsts[call] = result
            if len(self.firsts) > _MOST_KEPT:
                del self.firsts[next(iter(self.firsts))]
            return True
        if first := self.firsts.pop(call, None):
            known.add(hash((steady(first.text), first.images)))
        mark = hash((steady(result.text), result.images))
        new = mark not in known
        known |= {exact, mark}
        return new

    def is_new_complaint(self, call: ToolCall, result: ToolResult) -> bool:
        """Whether a failure says more than earlier ones, apart from echoing its own call."""
        own = set(re.findall(r"\w+", f"{call.name} {call.arguments}"))
        mark = hash(tuple(w for w in re.findall(r"\w+", steady(result.text)) if w not in own))
        new = mark not in self.complaints
        self.complaints.add(mark)
        return new
