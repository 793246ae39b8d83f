"""The many spellings of one model's name, and which models are its relatives."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from harmless_hookspecs import ModelInfo

_SPELLINGS = {
    # At Bedrock, one price holds for every geography and another for `global.`.
    r"^(?:us|eu|apac|au|jp|in|ca)\.": "regional.",
    r"^k(?=\d)": "kimi-k",
    r"^chatgpt-": "gpt-",
    r"^codex-": "gpt-codex-",
    r"(?<=\d)[.p](?=\d)": "-",
}
_BEDROCK_PREFIXES = r"^(?:(?:global|regional|us-gov)\.)?(?:[a-z]+\.(?=[a-z]))?"
_TAILS = (
    r"@.*",  # Vertex
    r"(?:-v\d+)?:.*|(?<=\d)-v1$",  # Bedrock's version, OpenRouter's variant
    r"-(?:\d{4}-\d\d-\d\d|\d{8}|latest)$",
    r"(?<=-fast)-reasoning$",  # At xAI, the name without it is an alias.
)


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Without a path, a date or a version of the packaging, and spelt in one way."""
    name = name.lower().removeprefix("ft:").rpartition("/")[2]
    for tail in _TAILS:
        name = re.sub(tail, "", name)
    for spelling, usual in _SPELLINGS.items():
        name = re.sub(spelling, usual, name)
    return name


@lru_cache(maxsize=4096)
def bare_name(name: str) -> str:
    """As its maker calls it."""
    return re.sub(_BEDROCK_PREFIXES, "", plain_name(name))


def same_model(name: str, models: Mapping[str, ModelInfo]) -> str | None:
    """The key in `models` that is this model, however it is spelt."""
    if name in models:
        return name
    wanted = plain_name(name)
    found = [key for key in _family(name, models) if plain_name(key) == wanted]
    return min(found, key=lambda key: (key.lower() != name.lower(), len(key)), default=None)


def nearest_relative(
    name: str, models: Mapping[str, ModelInfo], *, same_line: bool = False
) -> str | None:
    """The key of the relative with the most words in common, and then the nearest version.

    With `same_line`, it must be this model but for an earlier version.
    """
    words, version = words_in(name), _parts(name)[1]
    route = plain_name(name).removesuffix(bare_name(name))

    relatives = [
        key
        for key in _family(name, models)
        if models[key].context_window and models[key].output_price
        if ("oss" in words) == ("oss" in words_in(key))  # gpt-oss has only GPT's name.
        if not same_line or (words_in(key) == words and _parts(key)[1] <= version)
    ]
    newest = max((int(_parts(key)[1]) for key in relatives), default=0)
    generation = min(int(version) or newest, newest + 1)

    def closeness(key: str) -> tuple[int, bool, int, bool, float, bool, float, int]:
        theirs = _parts(key)[1]
        shared, others = len(words_in(key) & words), len(words_in(key) - words)
        # Otherwise a new line of Claude would take after claude-2, which has no other word.
        recent = theirs >= generation - 1
        earlier = theirs <= version or not version
        nearness = theirs if earlier else -theirs
        same_route = plain_name(key).removesuffix(bare_name(key)) == route
        # Of equals, the dearer keeps a budget on the safe side.
        price = models[key].output_price or 0
        return shared, recent, -others, earlier, nearness, same_route, price, -len(key)

    return max(relatives, key=closeness, default=None)


def newest_of_line(line: str, names: Iterable[str]) -> str | None:
    """Of the names that differ from one such as "claude-opus" only by a version."""
    same = (name for name in names if words_in(name) == words_in(line))
    return max(same, key=lambda name: (_parts(name)[1], -len(name)), default=None)


def words_in(name: str) -> set[str]:
    return set(_parts(name)[0])


def first_word(name: str) -> str:
    return "".join(_parts(name)[0][:1])


def _family(name: str, models: Mapping[str, ModelInfo]) -> list[str]:
    word = first_word(name)
    return [key for key in models if word and word in key.lower() and first_word(key) == word]


@lru_cache(maxsize=4096)
def _parts(name: str) -> tuple[list[str], float]:
    """A size such as 120b is a word. The version is a decimal: Grok 4.20 came before 4.3."""
    parts = re.findall(r"\d+[bk]\b|[a-z]+|\d+", bare_name(name))
    numbers = [part for part in parts if part.isdigit() and len(part) < 3]
    return [part for part in parts if not part.isdigit()], float(".".join(numbers[:2]) or 0)
