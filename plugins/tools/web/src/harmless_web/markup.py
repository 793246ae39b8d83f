"""HTML to Markdown. As a program, it reads a line of JSON and then the page."""

import json
import re
import sys
from urllib.parse import quote

import httpx
from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from markdownify import MarkdownConverter

from harmless_hookspecs import ToolError

_NOT_CONTENT = "script, style, template, svg, iframe, nav, button, select, title"
_LONGEST_LINK = 8000
UNREADABLE = "the page's HTML is too broken to read. Try another source."


def soup_of(body: bytes, charset: str | None) -> BeautifulSoup:
    # Browsers take any other marked section for a comment. Python's parser gives up.
    body = re.sub(rb"<!\[(?!CDATA\[)", b"<! ", body)
    try:
        return BeautifulSoup(body, "html.parser", from_encoding=charset)
    except (ParserRejectedMarkup, ValueError):
        raise ToolError(UNREADABLE) from None


def markdown_of(soup: BeautifulSoup, url: httpx.URL) -> str:
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    if base := soup.select_one("base[href]"):
        url = httpx.URL(_absolute(url, str(base["href"])) or url)
    for tag in soup.select(_NOT_CONTENT):
        tag.extract()
    content = _main_content(soup)
    for name, attribute in (("a", "href"), ("img", "src")):
        for tag in content.select(f"{name}[{attribute}]"):
            tag[attribute] = _absolute(url, str(tag[attribute]))
    for tag in content.select("[colspan]"):  # A cell is written out once for each column.
        if not re.fullmatch(r"[0-9]{1,2}", str(tag["colspan"])):
            del tag["colspan"]
    converter = MarkdownConverter(heading_style="ATX", bullets="-", escape_underscores=False)
    try:
        text = str(converter.convert_soup(content)).strip()
    except (RecursionError, ValueError):  # Too deep, or a list that starts at no real number.
        text = content.get_text("\n", strip=True)
    return f"# {title}\n\n{text}".strip() if title and not text.startswith("# ") else text


def _main_content(soup: BeautifulSoup) -> Tag:
    if (main := soup.select_one("main, [role=main]")) and main.get_text(strip=True):
        return main
    for tag in soup.select("body > header, body > footer, body > aside"):
        tag.extract()
    return soup


def _absolute(base: httpx.URL, link: str) -> str:
    """Empty for what cannot be followed, such as a script or an inlined image."""
    try:
        url = base.join(link.strip())
    except (httpx.InvalidURL, ValueError):
        return ""
    followable = url.scheme in ("http", "https", "mailto") and len(str(url)) <= _LONGEST_LINK
    return re.sub(r"[()]", lambda found: quote(found[0]), str(url)) if followable else ""


if __name__ == "__main__":
    address, charset = json.loads(sys.stdin.buffer.readline())
    page = markdown_of(soup_of(sys.stdin.buffer.read(), charset), httpx.URL(address))
    sys.stdout.buffer.write(page.encode(errors="replace"))
