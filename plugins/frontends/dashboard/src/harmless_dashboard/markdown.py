"""A reply's Markdown, with nothing in it hidden or obeyed."""

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown

from harmless_hookspecs import printable

# rich drops HTML, and an entity could spell a control character.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_PARSER.disable("entity")


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class LiteralMarkdown(Markdown):
    elements = Markdown.elements | {"heading_open": _LeftHeading}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _PARSER.parse(text := printable(text))
        # At its limit the parser drops the rest of the text.
        if any(token.level + token.nesting >= _PARSER.options.maxNesting for token in self.parsed):
            self.parsed = [Token("code_block", "code", 0, content=text)]
