"""The names that a file declares, and the modules that it imports."""

import re

from markdown_it import MarkdownIt

from .languages import MARKDOWN, Language, compiled
from .records import Symbol

_MOST_SYMBOLS = 2000
_MOST_IMPORTS = 200
_LONGEST_LINE = 240
_LONGEST_NAME = 80
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n[\w-]+:.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?:import|from|use|pub use|using) ([^=(]*)")
_QUOTED_IMPORT = re.compile(
    r"""(?:from |import |require ?\(?|require_relative |#include )["'<]([\w@./-]{1,200})["'>]"""
)
_PYTHON_FUNCTION = ("def ", "async def ")


def outline(text: str, language: Language) -> tuple[list[Symbol], list[str]]:
    if language is MARKDOWN:
        return _headings(text), []
    code = compiled(language.noise).sub(_blank, text)
    nested = compiled(language.declarations)
    top = compiled(language.declarations + language.top_level)
    symbols: list[Symbol] = []
    imports: list[str] = []
    enclosing: list[tuple[int, bool]] = []
    for number, raw in enumerate(code.split("\n"), 1):
        if not (line := " ".join(raw[:_LONGEST_LINE].split())):
            continue
        indent = len(raw) - len(raw.lstrip())
        # A closing bracket may end a declaration's own first lines.
        while enclosing and enclosing[-1][0] >= indent and line[0] not in "){#":
            enclosing.pop()
        if found := (nested if indent else top).match(line):
            if not any(is_function for _, is_function in enclosing):
                name = found[found.lastindex or 0][:_LONGEST_NAME]
                symbols.append(Symbol(name, number, len(enclosing)))
            enclosing.append((indent, line.startswith(_PYTHON_FUNCTION)))
        elif found := _IMPORT.match(line):
            imports += re.findall(r"\w+", found[1])
    if language.name != "Python":
        for module in _QUOTED_IMPORT.findall(text):
            imports.append(module.rpartition("/")[2].partition(".")[0])
    return symbols[:_MOST_SYMBOLS], list(dict.fromkeys(imports))[:_MOST_IMPORTS]


def _blank(found: re.Match[str]) -> str:
    """Keeps the line numbers. What follows on its last line is indented, so it ends no block."""
    is_comment = found[0].startswith(("#", "/", "="))
    breaks = "\n" * found[0].count("\n")
    return ("" if is_comment else '""') + (breaks and breaks + " " * 40)


def _headings(text: str) -> list[Symbol]:
    body = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    tokens = MarkdownIt(options_update={"maxNesting": 100}).disable("inline").parse(body)
    headings = [
        Symbol(title[:_LONGEST_NAME], token.map[0] + 1, max(int(token.tag[1]) - 2, 0))
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
        # A paragraph above a rule is a heading to Markdown, but a body to its author.
        if (title := tokens[n + 1].content) and "\n" not in title
    ]
    return headings[:_MOST_SYMBOLS]
