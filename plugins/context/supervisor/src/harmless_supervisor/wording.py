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
    "add|analy[sz]e|apply|begin|build|change|check|clean|commit|compile|confirm|create|debug|"
    "delete|dig|edit|examine|execute|explore|fetch|find|fix|grep|implement|inspect|install|"
    "investigate|list|look|make th\\w+|modify|move|open|patch|proceed|read|refactor|remove|rename|"
    "replace|re-?run|restart|retry|review|rewrite|run|search|set up|start|take a|test|trace|try|"
    "update|verify|view|write|use .* to"
)
_VAGUE_VERBS = "call|continue|do|get|make|see|use"
_OPENING = r"(?i)(?:^|[,;:\u2014]\s*|\b(?:now|so|first|next|but)\s+)"
_FILLER = r"\s+(?:(?:now|first|next|then|also|just|quickly|actually|go ahead and|go)\s+)*+"
_WILL = r"(?:let's|i'll|i will|i'm going to|i am going to)"
_NO_STEP = (
    r"know|be\b|apolog|(?:\w+|point out) that \w+ |stop (?:here|there)|leave|note\b|flag|mention|"
    r"reiterate|stress\b(?!-| test)|emphasi"
)
_LET_ME = rf"{_OPENING}let me{_FILLER}(?!{_NO_STEP})\w+"
_PROMISE = rf"{_OPENING}{_WILL}{_FILLER}(?:{_VERBS})\b"
_VAGUE_PROMISE = rf"{_OPENING}(?:{_WILL}|i need to|i should){_FILLER}(?:{_VERBS}|{_VAGUE_VERBS})\b"
_AT_ONCE = r"(?i)(?<!for )(?<!from )\b(?:now|first|next(?! \w)|(?:start|begin) by)\b"
_UNDER_WAY = (
    r"(?i)^(?:(?:now|next|first),? )?"
    r"(?:check|look|read|runn|search|try|fix|updat|creat|writ|test|install|verify|add|edit)ing\b"
)
_LEAD_IN = (
    r"(?i)^(?:now|next|first)\b|\b(?:je vais|laisse[zr]?-moi|d'abord|maintenant|voy a|vamos a?|"
    r"déjame|ahora|primero|vou|agora|ich werde|lass mich|zuerst|zunächst|jetzt|fammi|adesso|"
    r"laat me|eerst|najpierw|сейчас|давайте|сначала|теперь)\b"
    r"|让我|我来|我先|我将|接下来|首先|(?:します|みます|ましょう)\W|겠습니다"
)
_FOR_LATER = (
    r"(?i)\b(?:you|once|when|whenever|unless|until|as soon as|later|tomorrow|tonight|next time|"
    r"in (?:the )?future|from now on|going forward|always|never|shortly|check back|let me know)\b"
    r"|(?:^|\bonly )if\b|\bif (?:needed|necessary|asked|so|not|that)\b|\b(?:after|with|on) your\b"
)
_PURPOSE = r"(?i)\bto (?:see|check|find|understand|learn|confirm|verify)\b.*"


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
    short = len(text) <= _SHORT
    for_later = re.search(_FOR_LATER, re.sub(_PURPOSE, "", last))
    let_me, vague = re.search(_LET_ME, last), re.search(_VAGUE_PROMISE, last)
    under_way = re.search(_UNDER_WAY, last)
    if last.endswith((":", "\uff1a")):
        if let_me or vague or under_way or re.search(_LEAD_IN, last):
            return "sure"
        if len(last.encode()) < _LEAST_LEAD_IN or for_later:
            return None
        return "likely" if short else "faint"
    if for_later or "?" in last:
        return None
    promise = re.search(_PROMISE, last) or (vague if re.search(_AT_ONCE, last) else None)
    intent = let_me or (None if planning else promise)
    if intent and ": " not in last[intent.end() :]:
        return "sure" if short else "faint"
    return "likely" if short and under_way and last.endswith(("...", "\u2026")) else None
