"""Local model servers: Ollama, LM Studio, llama.cpp, MLX and vLLM."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from weakref import WeakKeyDictionary

from harmless_hookspecs import (
    Attended,
    Client,
    ConfigError,
    Connection,
    Event,
    HarmlessError,
    Harness,
    Model,
    ModelChanged,
    Notice,
    Prompt,
    Provider,
    Request,
    Session,
    Settings,
    StateKey,
    TurnStarted,
    UserMessage,
    hookimpl,
    printable,
    replace,
    when,
)

from .client import Found, LocalClient, ModelReport, best, fitness
from .ollama import OllamaClient
from .recovery import Recovery
from .servers import LlamaCppClient, LmStudioClient, MlxClient, VllmClient
from .settings import PRESETS, LocalSettings

__all__ = ["Found", "ModelReport", "discover", "report"]


_CLIENTS: dict[str, Callable[[Harness, str, Connection], Client]] = {
    "ollama": OllamaClient,
    "lm-studio": LmStudioClient,
    "llama-cpp": LlamaCppClient,
    "mlx": MlxClient,
    "vllm": VllmClient,
}
_TOLD_SMALL = StateKey[bool]("local.told_small", bool, bool, "process", inherited=True)
_defaults: WeakKeyDictionary[Harness, str] = WeakKeyDictionary()
_DISPATCH = {"describe_tools", "call_tool"}
_MOST_NEEDED = ("read_file", "run_shell", "replace", "write_file", "grep", "glob")
_KEPT = 4
_SECONDS = 3


async def discover(harness: Harness) -> list[Found]:
    """Ask every local connection at once. Nothing is asked if `local.discover` is off."""
    if not harness.settings(LocalSettings).discover:
        return []
    names: dict[tuple[str | None, str | None], str] = {}
    for name, connection in (await harness.connections()).items():
        if connection.provider in PRESETS:
            names.setdefault((connection.provider, connection.base_url), name)
    answers = await asyncio.gather(*(_probe(harness, name) for name in names.values()))
    return [found for found in answers if found]


async def report(harness: Harness, model: Model) -> ModelReport | None:
    """None if the model is not on a local server, or that server does not tell of it."""
    client = await harness.client(model.connection)
    return await client.report(model.name) if isinstance(client, LocalClient) else None


async def default_model(harness: Harness) -> str | None:
    """The fittest model of any server. The user is told."""
    servers = [found for found in await discover(harness) if found.models]
    if not servers:
        return None
    chosen = max(servers, key=lambda found: fitness(best(found.models)))
    model = await harness.find_model(chosen.connection)
    if len(chosen.models) == 1:  # A client that had to choose has already said so.
        harness.warn(printable(f"No model is set, so the local {model} is used."))
    return str(model)


async def _probe(harness: Harness, name: str) -> Found | None:
    try:
        client = await harness.client(name)
        if not isinstance(client, LocalClient):
            return None
        async with asyncio.timeout(_SECONDS):
            return Found(name, client.address, tuple(await client.reports()))
    except (HarmlessError, TimeoutError) as error:
        harness.log(f"No {name} server was found: {str(error) or 'it is too slow'}")
        return None


class _Preloader:
    """Has the server load the model and read the prompt while an attended session's user types."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self.cancel()
        if self._session.harness.settings(LocalSettings).warm_up and not self._session.busy:
            self._task = asyncio.create_task(self._warm())

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    async def close(self) -> None:
        self.cancel()
        if self._task:
            await asyncio.wait([self._task])

    async def _warm(self) -> None:
        session, harness = self._session, self._session.harness
        try:
            name = (await session.model()).connection
            if (await harness.connections())[name].provider not in PRESETS or session.busy:
                return
            request = await session.next_request()
            # Templates want a user's message last. All before it is what the server keeps.
            opening = replace(request, messages=(*request.messages, UserMessage(".")), max_output=1)
            async with aclosing((await harness.client(name)).stream(opening)) as items:
                async for _ in items:
                    pass
        except Exception as error:
            # Whatever is wrong, the first turn will meet it too, and explain it.
            harness.log(f"The warm-up failed: {error!r}")


_PRELOADER = StateKey[_Preloader | None]("local.warmer", object, lambda: None, "process")


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("local", LocalSettings)]


@hookimpl
def register_providers() -> list[Provider]:
    return [Provider(name, _CLIENTS[name], {name: preset}) for name, preset in PRESETS.items()]


@hookimpl(optionalhook=True)
def read_local_text(harness: Harness, request: Request) -> Recovery:
    return Recovery(harness, request)


@hookimpl
async def discover_connections(harness: Harness) -> list[str]:
    return [found.connection for found in await discover(harness)]


@hookimpl(trylast=True)
async def find_default_model(harness: Harness) -> str | None:
    looks = harness not in _defaults and harness.settings(LocalSettings).discover
    if looks and (model := await default_model(harness)):
        _defaults[harness] = model
    return _defaults.get(harness)


@hookimpl
async def shape_prompt(session: Session, prompt: Prompt) -> Prompt | None:
    try:
        model = await session.model()
    except ConfigError:  # Listing the tools needs no model, and a turn reports it.
        return None
    window = model.info.context_window
    if not window or window >= session.harness.settings(LocalSettings).small_window:
        return None
    if not (session.messages or session.state(_TOLD_SMALL).get()):
        session.state(_TOLD_SMALL).set(True)
        client = await session.harness.client(model.connection)
        text = f"{model} has a window of only {window} tokens, so it gets a smaller prompt."
        session.emit(Notice(printable(f"{text} {getattr(client, 'how_to_widen', '')}".strip())))
    return _shrunk(prompt)


@hookimpl
@when(event=[Attended, ModelChanged, TurnStarted])
def on_event(session: Session, event: Event) -> None:
    state = session.state(_PRELOADER)
    if isinstance(event, Attended) and state.get() is None:
        state.set(_Preloader(session))
    if preloader := state.get():
        if isinstance(event, TurnStarted):
            preloader.cancel()
        else:
            preloader.start()


@hookimpl
async def session_closing(session: Session) -> None:
    if preloader := session.state(_PRELOADER).get():
        await preloader.close()


def _shrunk(prompt: Prompt) -> Prompt:
    sections = tuple(s if s.brief is None else replace(s, text=s.brief) for s in prompt.sections)
    names = [tool.name for tool in prompt.tools]
    if not _DISPATCH.issubset(names):
        return Prompt(sections, prompt.tools)  # A tool that is left out could not be looked up.
    ranked = [name for name in dict.fromkeys([*_MOST_NEEDED, *names]) if name in names]
    kept = _DISPATCH.union([name for name in ranked if name not in _DISPATCH][:_KEPT])
    return Prompt(sections, tuple(tool for tool in prompt.tools if tool.name in kept))
