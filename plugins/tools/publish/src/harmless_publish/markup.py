"""Markdown and HTML from anyone, as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Callable
from functools import cache
from html import escape

import nh3
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

ImageSource = Callable[[str], str | None]

TOKEN_PREFIX = "code-"
_DEEPEST = 43
"""Twenty lists, each with an item, and then a paragraph."""
# Keeps a document's ids apart from those of a page that it is put in.
_ID_PREFIX = "doc-"
_OUR_CLASS = re.compile(rf"{TOKEN_PREFIX}\w+|task-list-item|footnotes")
_ATTRIBUTES = {
    "*": {"id", "class", "title", "lang", "dir"},
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "input": {"checked"},
    "details": {"open"},
    "ol": {"start"},
    "td": {"colspan", "rowspan", "style"},
    "th": {"colspan", "rowspan", "style"},
}


def markdown_to_html(text: str, image_source: ImageSource | None = None) -> str:
    """A safe fragment of HTML. Any HTML in the Markdown is shown as text.

    An image keeps only its description, unless `image_source` gives an address for it.
    """
    parser = _parser()
    found: dict[str, object] = {}
    tokens = parser.parse(text, found)
    # At its limit the parser drops the rest of the document.
    if any(token.nesting == 1 and token.level >= _DEEPEST - 1 for token in tokens):
        return clean_html(f"<pre>{escape(text)}</pre>")
    return clean_html(parser.renderer.render(tokens, parser.options, found), image_source)


def clean_html(html: str, image_source: ImageSource | None = None) -> str:
    """The text and structure of a document, without scripts, styles, forms or frames."""

    def adjust(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            return image_source(value) if image_source else None
        if name == "class":
            return value if _OUR_CLASS.fullmatch(value) else None
        if name == "id":
            return _ID_PREFIX + value
        # A browser skips spaces and control characters as it reads the scheme.
        if name == "href" and re.sub(r"[\0- ]", "", value).lower().startswith("data:"):
            return None
        if name == "href" and value.startswith("#") and value != "#":
            return f"#{_ID_PREFIX}{value[1:]}"
        return value

    return nh3.clean(
        html,
        tags=(nh3.ALLOWED_TAGS | {"input", "section", "tfoot"}) - {"area", "map"},
        clean_content_tags={"script", "style", "title", "iframe", "noscript", "svg"},
        attributes=_ATTRIBUTES,
        attribute_filter=adjust,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        filter_style_properties={"text-align"},
        url_schemes={"http", "https", "mailto", "tel", "data"},
    )


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "highlight": _highlighted, "maxNesting": _DEEPEST}
    parser = MarkdownIt("gfm-like", options)
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})  # Or setup.py would be a site in Paraguay.
    return parser.use(anchors_plugin, max_level=6).use(footnote_plugin).use(tasklists_plugin)


def _highlighted(code: str, language: str, _: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix=TOKEN_PREFIX))
