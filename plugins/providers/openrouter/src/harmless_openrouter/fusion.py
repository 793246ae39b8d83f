"""`/fusion`: a panel of models and a judge."""

from typing import Any

import click

from harmless_hookspecs import CommandContext, ConfigError, Session
from harmless_plumbing import json_option

from .client import FUSION, Fusion, openrouter_model

_ALIAS = "openrouter/fusion"
_LARGEST_PANEL, _MOST_CALLS = 8, 16


@click.command()
@click.argument("mode", type=click.Choice(["on", "tool", "off"], False), required=False)
@click.argument("words", nargs=-1, metavar="[MODEL] [panel=A,B] [judge=MODEL] [max-tools=N]")
@json_option
@click.pass_obj
async def fusion(
    context: CommandContext, mode: str | None, words: tuple[str, ...], as_json: bool
) -> None:
    """Use OpenRouter's Fusion for every reply (on), when MODEL wants it (tool), or not (off)."""
    session = context.require_session()
    names = [word for word in words if "=" not in word]
    if len(names) > (mode == "tool") or (words and mode == "off"):
        raise ConfigError(f"/fusion {mode} does not take {words[-1]!r}. See `/fusion --help`.")
    earlier, active = await session.model(), await _active(session)
    if mode == "off":
        if active:
            await session.use(active.before)
        session.state(FUSION).set(None)
    elif mode:
        plugin = _plugin([word for word in words if "=" in word])
        before = active.before if active else str(earlier)
        if mode == "on":
            model = await openrouter_model(session, _ALIAS)
        else:
            model = await openrouter_model(session, names[0] if names else None)
            kept = str(earlier) if earlier.name != _ALIAS else before
            if not names and kept.partition("/")[0] == model.connection:
                model = await session.harness.find_model(kept)
        await session.use(str(model))
        needed = mode == "tool" or len(plugin) > 1
        session.state(FUSION).set(Fusion(str(model), before, plugin if needed else None))
    await _report(context, session, as_json)


async def _active(session: Session) -> Fusion | None:
    saved = session.state(FUSION).get()
    return saved if saved and saved.model == str(await session.model()) else None


async def _report(context: CommandContext, session: Session, as_json: bool) -> None:
    model, active = await session.model(), await _active(session)
    mode = "on" if model.name == _ALIAS else "tool" if active else "off"
    text = {
        "on": f"Fusion is on. The conversation goes to {model}, its panel and its judge.",
        "tool": f"The conversation goes to {model}, which may consult a Fusion panel.",
        "off": f"Fusion is off. The model is {model}.",
    }[mode]
    data = {"mode": mode, "model": str(model), "plugin": active.plugin if active else None}
    context.show(data, text, as_json=as_json)


def _plugin(settings: list[str]) -> dict[str, Any]:
    plugin: dict[str, Any] = {"id": "fusion"}
    for setting in settings:
        key, _, value = setting.partition("=")
        match key.lower():
            case "panel":
                panel = [name.strip() for name in value.split(",") if name.strip()]
                if not 1 <= len(panel) <= _LARGEST_PANEL:
                    raise ConfigError(f"panel takes 1 to {_LARGEST_PANEL} models, as panel=A,B.")
                plugin["analysis_models"] = panel
            case "judge" if value:
                plugin["model"] = value
            case "max-tools":
                if value not in map(str, range(1, _MOST_CALLS + 1)):
                    raise ConfigError(f"max-tools takes a number from 1 to {_MOST_CALLS}.")
                plugin["max_tool_calls"] = int(value)
            case _:
                raise ConfigError(f"{setting!r} is none of panel=A,B, judge=MODEL and max-tools=N.")
    return plugin
