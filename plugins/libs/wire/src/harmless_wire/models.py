"""What is known of a model at a vendor, or can be guessed from its nearest relative."""

import re
from pathlib import Path

from harmless_hookspecs import Effort, ModelInfo, did_you_mean, replace

from .catalogue import vendor_models
from .naming import bare_name, first_word, nearest_relative, same_model, words_in

# By the first word of a model's name.
_MAKERS = {
    "claude": "anthropic",
    "deepseek": "deepseek",
    "gemini": "gemini",
    "glm": "zai",
    "gpt": "openai",
    "grok": "xai",
    "kimi": "kimi",
    "mimo": "mimo",
    "minimax": "minimax",
    "mistral": "mistral",
    "o": "openai",
    "qwen": "qwen",
}
_SAFE_CAP = 32_768
# What hosts usually charge for serving the same model faster.
_SPEED_FACTORS = {"fast": 2, "highspeed": 2, "ultrafast": 4, "ultraspeed": 10}
_PRICES = ("input_price", "output_price", "cache_read_price", "cache_write_price")
_CLOSED = r"claude-|gemini-|grok-|gpt-(?!oss)|o\d"

# The first that matches holds. Claude's are what Claude Code sends, and GPT's are the
# `default_reasoning_level` in Codex's list of models. Gemini 2's and 3's are Gemini CLI's
# (defaultModelConfigs.ts), Grok's is Grok Build's, and the rest are pi's nearest level.
_DEFAULT_EFFORTS: tuple[tuple[str, Effort | None], ...] = (
    (r"claude-(3|\w+-4|\w+-5(-1)?$)", "high"),
    (r"claude-", "medium"),
    (r"gpt-.*-(pro|chat)", None),
    (r"gpt-(6-\d|[7-9]|6-astra|5-6(-sol)?$|daybreak-blue)", "low"),
    (r"gpt-|o\d|gemini-[24-9]|minimax-", "medium"),
    (r"(gemini|grok|kimi|(zai-)?glm|deepseek)\b", "high"),
)


def known_model(name: str, vendor: str | None = None, data_dir: Path | None = None) -> ModelInfo:
    """The catalogue's facts at `vendor`, or else at the model's maker.

    Those that are another model's or another vendor's have `estimated_from` set.
    With `data_dir`, the latest refresh counts too.
    """
    own = vendor_models(vendor, data_dir) if vendor else {}
    if key := same_model(name, own):
        return own[key]
    maker = _MAKERS.get(first_word(name), "")
    makers = vendor_models(maker, data_dir) if maker and maker != vendor else {}
    # A closed model is the same wherever it is sold. An open one is served as each host likes.
    if is_closed(name) and (key := same_model(bare_name(name), makers)):
        resold = bool(own) and vendor not in _MAKERS.values()
        return replace(makers[key], estimated_from=f"{maker}/{key}" if resold else None)
    if key := nearest_relative(name, own):
        return _borrowed(name, key, own[key])
    if key := same_model(bare_name(name), makers) or nearest_relative(name, makers):
        info = _borrowed(name, f"{maker}/{key}", makers[key])
        if not info.output_price:  # What its maker gives away, another host charges for.
            info = replace(info, input_price=None, output_price=None)
        return info if is_closed(name) else replace(info, max_output=None)
    return ModelInfo()


def _borrowed(name: str, relative: str, info: ModelInfo) -> ModelInfo:
    same_line = nearest_relative(name, {relative: info}, same_line=True)
    if info.max_output and not (same_line or is_closed(name)):
        info = replace(info, max_output=min(info.max_output, _SAFE_CAP))
    if words_in(name) - words_in(relative):  # Such as "vl", for a variant that sees images.
        info = replace(info, vision=info.vision or None)
    if (factor := _speed_factor(name) / _speed_factor(relative)) > 1:
        prices = {field: price for field in _PRICES if (price := getattr(info, field))}
        info = replace(info, **{field: round(p * factor, 6) for field, p in prices.items()})
    return replace(info, estimated_from=relative)


def _speed_factor(name: str) -> int:
    return max((_SPEED_FACTORS.get(word, 1) for word in words_in(name)), default=1)


def misspelling(name: str) -> str:
    """A suggestion, if the name is near one of its maker's and is not one itself."""
    maker = maker_of(name)
    names = vendor_models(maker) if maker else {}
    return "" if same_model(name, names) else did_you_mean(name, names, 0.8)


def maker_of(name: str) -> str | None:
    return _MAKERS.get(first_word(name))


def is_closed(name: str) -> bool:
    """Its weights are not published, so a server of one's own can only be passing it on."""
    return bool(re.match(_CLOSED, bare_name(name)))


def default_effort(name: str, info: ModelInfo) -> Effort | None:
    """The level that this model's own clients send, if it is among `info.efforts`."""
    name = bare_name(name)
    effort = next((level for form, level in _DEFAULT_EFFORTS if re.match(form, name)), None)
    return effort if effort in (info.efforts or ()) else None
