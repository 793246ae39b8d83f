"""How each language writes comments, strings and declarations.

A declaration is matched on one line, after comments and strings are taken out, and only its name
is kept. No pattern for a comment or a string can fail once begun, which keeps the scan linear.
"""

import re
from functools import cache

from harmless_hookspecs import Value, replace


class Language(Value, frozen=True):
    name: str
    noise: tuple[str, ...] = ()
    """Comments and strings."""
    declarations: tuple[str, ...] = ()
    """Each has the name as its one group. They are matched from the line's first word."""
    top_level: tuple[str, ...] = ()
    """The same, for lines with no indent."""


def _quoted(mark: str, *, lines: bool = False) -> str:
    stop = "" if lines else r"\n"
    return rf"{mark}(?:[^{mark}\\{stop}]++|\\.)*+{mark}?"


def _between(start: str, end: str) -> str:
    return rf"{start}.*?(?:{end}|\Z)"


def _triple(mark: str) -> str:
    return rf"{mark * 3}(?:[^{mark}\\]++|\\.|{mark}(?!{mark * 2}))*+(?:{mark * 3})?"


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_SLASHES = (r"//[^\n]*", _between(r"/\*", r"\*/"))
_STRINGS = (_quoted('"'), _quoted("'"))
_CHARACTER = r"'(?:\\.|[^'\\\n])'"
_HEREDOC = (
    r"""(?<!<)<<[-~]?[ ]?\\?['"]?(?P<end>{}\w*+)['"]?[^\n]*+"""
    r"(?:\n(?![ \t]*+(?P=end)\b)[^\n]*+)*+"
)
_NOT_A_KEYWORD = "(?!{}\\b)".format(
    _any_of(
        "if else for foreach while do switch case when catch try return new throw await yield "
        "using lock function super this typeof sizeof assert delete with synchronized goto"
    )
)
_JS_PREFIX = r"(?:(?:export|default|declare|abstract|async) )*+"
_JVM_WORD = _any_of(
    "public private protected internal static final abstract sealed open override virtual async "
    "partial readonly data inner inline value suspend operator infix synchronized native default "
    "unsafe extern annotation expect actual"
)
_JVM_PREFIX = rf"(?:@\w+ )*+(?:{_JVM_WORD} )*+"
_JVM_TYPE = (
    rf"{_JVM_PREFIX}(?:enum class|record class|record struct|fun interface|"
    r"class|@?interface|enum|record|struct|object|typealias) (\w+)"
)
_JVM_METHOD = rf"{_JVM_PREFIX}(?:<[^(]*?> )?{_NOT_A_KEYWORD}[\w.]++(?:<[^(=]*>)?[\[\]?]*+ (\w++)"
_JVM_NOISE = (*_SLASHES, _between('"""', '"""'), r'@"(?:[^"]++|"")*+"?', *_STRINGS)

_PYTHON = Language(
    "Python",
    (r"#[^\n]*", _triple('"'), _triple("'"), *_STRINGS),
    (r"(?:async def|def|class) (\w+)",),
    (r"([A-Z]\w++)(?::[^=]++| ?)=(?!=)", r"type (\w+)[ \[]"),
)
_JAVASCRIPT = Language(
    "JavaScript",
    (r"\\.", *_SLASHES, _quoted("`", lines=True), *_STRINGS),
    (
        rf"{_JS_PREFIX}(?:function ?\*? ?|(?:class|interface|namespace|(?:const )?enum) )"
        r"(?!extends\b)(?<![a-z])([\w$]+)",
        rf"{_JS_PREFIX}type ([\w$]++) ?[<=]",
        r"(?:(?:public|private|protected|static|async|override|get|set) )*+"
        rf"{_NOT_A_KEYWORD}([\w$]++)(?:<[^(]*>)? ?\([^()]*\)(?::[^=;]+)? ?\{{",
    ),
    (
        r"export (?:const|let|var) ([\w$]+)",
        r"(?:const|let|var) ([\w$]++)[^=]*+= ?(?:async )?(?:function\b|\(|[\w$]+ ?=>)",
        r"(?:[\w$]++\.)++([\w$]++) ?= ?(?:async )?function\b",
    ),
)
_GO = Language(
    "Go",
    (*_SLASHES, _between("`", "`"), *_STRINGS),
    (r"(\w++) (?:struct|interface) ?\{",),
    (r"func (?:\([^)]*\) ?)?(\w+)", r"type (\w+)", r"(?:const|var) ([A-Z]\w*)"),
)
_RUST = Language(
    "Rust",
    (*_SLASHES, _between(r'\bb?r(?P<h>#*)"', '"(?P=h)'), _CHARACTER, _quoted('"', lines=True)),
    (
        r'(?:pub(?:\([^)]*\))? )?(?:(?:async|const|unsafe|default|extern|"") )*'
        r"(?:fn|struct|enum|union|trait|type|mod|macro_rules!) (\w+)",
        r"(?:pub(?:\([^)]*\))? )?(?:const|static) ([A-Z]\w*)",
    ),
)
_JAVA = Language("Java", _JVM_NOISE, (_JVM_TYPE, rf"{_JVM_METHOD} ?\("))
_CSHARP = Language("C#", _JVM_NOISE, (_JVM_TYPE, rf"{_JVM_METHOD}(?:<[^(]*>)? ?(?:\(|\{{ ?get)"))
_KOTLIN = Language(
    "Kotlin", _JVM_NOISE, (_JVM_TYPE, rf"{_JVM_PREFIX}fun (?:<[^(]*?> ?)?(?:[^( ]+\.)?(\w+) ?\(")
)
_C = Language(
    "C/C++",
    (*_SLASHES, _between(r'\bR"(?P<d>\w{0,16})\(', r'\)(?P=d)"'), _CHARACTER, _quoted('"')),
    (
        r"(?:template ?<.*> ?)?(?:typedef )?(?:enum class|struct|class|union|enum) "
        r"(\w++)(?: final)? ?(?:\{|:(?!:)|$)",
    ),
    (
        r"# ?define (\w+)\(",
        r"typedef [^(]*?(\w++);",
        r"\} ?(\w++);",
        rf"(?!typedef){_NOT_A_KEYWORD}(?:[\w:<>,]++(?:\(\w[\w *]*+\))?[ *&]++)+?"
        r"([\w:~]++) ?\((?!\*)",
        rf"{_NOT_A_KEYWORD}(?![A-Z_0-9]++ ?\()([\w:~]++) ?\((?!.*;)",
    ),
)
_RUBY = Language(
    "Ruby",
    (r"#[^\n]*", _between(r"(?<![^\n])=begin", r"\n=end"), _HEREDOC.format("[A-Z]"), *_STRINGS),
    (r"(?:private )?def (?:self\.)?(\w+[?!]?)", r"(?:class|module) ([A-Z][\w:]*)"),
)
_SHELL = Language(
    "Shell",
    (r"\\.", r"(?<!\S)#[^\n]*", _HEREDOC.format("[A-Za-z_]"), *_STRINGS),
    (r"function ([\w:.-]+)", r"([\w:.-]++) ?\(\) ?(?:[{(]|$)"),
)
MARKDOWN = Language("Markdown")

_BY_ENDING = {
    ending: language
    for language, endings in (
        (_PYTHON, "py pyi"),
        (_JAVASCRIPT, "js jsx mjs cjs"),
        (replace(_JAVASCRIPT, name="TypeScript"), "ts tsx mts cts"),
        (_GO, "go"),
        (_RUST, "rs"),
        (_JAVA, "java"),
        (_KOTLIN, "kt kts"),
        (_CSHARP, "cs"),
        (_C, "c h cc cpp cxx hh hpp hxx"),
        (_RUBY, "rb rake"),
        (_SHELL, "sh bash zsh"),
        (MARKDOWN, "md markdown mdx"),
    )
    for ending in endings.split()
}


def language_of(path: str) -> Language | None:
    _, dot, ending = path.rpartition(".")
    return _BY_ENDING.get(ending.lower()) if dot else None


@cache
def compiled(alternatives: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.DOTALL)
