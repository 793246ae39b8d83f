"""Highlighting a line at a time, in the terminal's own colours."""

from functools import lru_cache

from attrs import frozen
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import (
    Comment,
    Generic,
    Keyword,
    Name,
    Number,
    Operator,
    String,
    is_token_subtype,
)
from pygments.util import ClassNotFound
from rich.text import Text

from harmless_hookspecs import printable

_STYLES = (
    (Comment.Preproc, "magenta"),
    (Comment, "dim"),
    (String, "green"),
    (Number, "cyan"),
    (Keyword.Constant, "cyan"),
    (Keyword.Type, "cyan"),
    (Keyword, "magenta"),
    (Operator.Word, "magenta"),
    (Name.Function, "bold"),
    (Name.Class, "bold"),
    (Name.Decorator, "cyan"),
    (Name.Builtin, "cyan"),
    (Name.Tag, "cyan"),
    (Generic.Inserted, "green"),
    (Generic.Deleted, "red"),
    (Generic.Subheading, "cyan"),
    (Generic.Heading, "bold"),
    (Generic.Prompt, "dim"),
)
_LONGEST_HIGHLIGHTED = 400
# Many lexers know a comment only once it ends.
_COMMENT_ENDS = " */ --> \n"


@frozen
class Fence:
    """An open code block."""

    marks: str
    indent: int
    language: str
    opener: str = ""
    """The line that began a string or comment which is still open. No other is lexed again."""

    def is_closed_by(self, line: str) -> bool:
        marks = line.strip()
        near = len(line) - len(line.lstrip()) < self.indent + 4
        return near and marks.startswith(self.marks) and not marks.strip(self.marks[0])

    def highlight(self, line: str) -> tuple[Text, "Fence"]:
        line = printable(line[: self.indent].lstrip(" ") + line[self.indent :])
        text, lexer = Text(line), _lexer(self.language)
        if lexer is None or len(line) > _LONGEST_HIGHLIGHTED:
            return text, self
        start, opener = len(self.opener), ""
        end = start + len(line)
        source = f"{self.opener}{line}\n{_COMMENT_ENDS}"
        for place, kind, value in lexer.get_tokens_unprocessed(source):
            if place > end:
                break
            style = next(
                (style for family, style in _STYLES if is_token_subtype(kind, family)), None
            )
            if style and place + len(value) > start:
                text.stylize(style, max(place - start, 0), place + len(value) - start)
            # A comment to the end of the line may take the line break with it.
            overhang = place + len(value) - end - is_token_subtype(kind, Comment)
            if overhang > 0 and any(is_token_subtype(kind, family) for family in (String, Comment)):
                opener = self.opener or f"{line}\n"
        return text, Fence(self.marks, self.indent, self.language, opener)


@lru_cache(maxsize=64)
def language_of(name: str) -> str:
    lexer = find_lexer_class_for_filename(name)
    return next(iter(lexer.aliases), "") if lexer else ""


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language) if language else None
    except ClassNotFound:
        return None
