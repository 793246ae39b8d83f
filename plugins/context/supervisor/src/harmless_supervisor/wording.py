"""Telling from its last sentence whether a reply announces a step."""

import re
from typing import Literal

Guess = Literal["sure", "likely", "faint"]

_SHORT = 200
_ENDING = 400
_LEAST_LEAD_IN = 14
"""In bytes, which follow words across scripts. A shorter one may be a label that was asked for."""

_SENTENCE_END = r"\n|(?<=[.!?])(?<!\.\.)[*_]*\s+|(?<=[\u3002\uff01\uff1f])"
_QUOTED = r"""`[^`]*`|"[^"]*"|\u201c[^\u201d]*\u201d"""
_LISTED = r"\s*(?:[-+*>|#]+\s|\d+[.)]\s)| {4}|\t"
_VERBS = (
    "add|analy[sz]e|apply|begin|build|call|change|check|clean|commit|compile|confirm|continue|"
    "create|debug|delete|dig|do|edit|examine|execute|explore|fetch|find|fix|get|grep|implement|"
    "inspect|install|investigate|list|look|make|modify|move|open|patch|proceed|read|refactor|"
    "remove|rename|replace|re-?run|restart|retry|review|rewrite|run|search|see|set up|start|"
    "take a|test|trace|try|update|verify|view|write"
)
_FILLER = r"(?:(?:now|first|next|then|also|just|quickly|actually|go ahead and)\s+)*"
_INTENT = (
    r"(?i)(?:^|[,;:\u2014]\s*|\b(?:now|so|first|next|but)\s+)"
    r"(?:(let me|let's)|i'll|i will|i'm going to|i am going to|(i need to|i should))\s+"
    rf"{_FILLER}(?:(?:{_VERBS})\b|use\b.*\bto\b)"
)
_INTENT_ABROAD = (
    r"(?i)\b(?:je vais|laisse[zr]?-moi|voy a|vamos a|déjame|vou|ich werde|lass mich|"
    r"lassen sie mich|сейчас|давайте)\b"
    r"|让我|我来|我先|我将|接下来|します[:\uff1a]|겠습니다"
)
_FOR_LATER = (
    r"(?i)\b(?:you|your|yours|once|when|whenever|unless|until|as soon as|later|tomorrow|tonight|"
    r"next time|in (?:the )?future|from now on|going forward|every|always|never|shortly|back|"
    r"let me know|call it)\b|^if\b|\bif (?:needed|necessary|asked|so|not|that)\b"
)


def announcement(text: str, *, planning: bool = False) -> Guess | None:
    """Only a "sure" guess may fail a run, and only a "faint" one may be a final answer.

    A reply that breaks off at a colon promises more in any language. Without the colon, only
    English is understood. In a plan, "I will" is what the user asked for.
    """
    line = text[-_ENDING:].rpartition("\n")[2]
    if not line or re.match(_LISTED, line) or text.count("```") % 2:
        return None
    line = re.sub(_QUOTED, "that", line.replace("\u2019", "'"))
    last = re.split(_SENTENCE_END, line.strip())[-1].strip("*_ ")
    short, dangles = len(text) <= _SHORT, last.endswith((":", "\uff1a"))
    intent = re.search(_INTENT, last)
    if dangles:
        if intent or re.search(_INTENT_ABROAD, last):
            return "sure"
        if len(last.encode()) < _LEAST_LEAD_IN or re.search(_FOR_LATER, last):
            return None
        return "likely" if short else "faint"
    if not intent or "?" in last or ": " in last[intent.end() :] or re.search(_FOR_LATER, last):
        return None
    at_once, only_needs = intent[1], intent[2]
    if planning and not at_once:
        return None
    return "sure" if short and not only_needs else "faint"
