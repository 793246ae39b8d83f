"""Named connections: which provider, address and key a model's name leads to."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import msgspec

from harmless_hookspecs import (
    Catalogue,
    Client,
    ConfigError,
    Connection,
    Credential,
    HarmlessError,
    Model,
    ModelInfo,
    Provider,
    ProviderError,
    Recommender,
    Record,
    did_you_mean,
    replace,
)

from .config.core import CoreSettings
from .masking import sounds_secret

if TYPE_CHECKING:
    from .harness import Harness

R = TypeVar("R", bound=Record)

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Connections:
    def __init__(self, harness: "Harness") -> None:
        self.key_variables: set[str] = set()
        self._harness = harness
        self._providers: dict[str, Provider] | None = None
        self._resolved: tuple[CoreSettings, dict[str, Connection]] | None = None
        self._owners: dict[str, str] = {}
        self._used: dict[str, str] = {}
        """The plugin behind each connection that has been used."""
        self._clients: list[tuple[str, Connection, Client]] = []

    async def all(self) -> dict[str, Connection]:
        """The user's connections, and then the presets."""
        if self._providers is None:
            arguments = {"harness": self._harness}
            won = await self._harness.hooks.winners("register_providers", Provider, arguments)
            self._providers = {name: provider for name, (_, provider) in won.items()}
            self._owners = {name: plugin for name, (plugin, _) in won.items()}
        settings = self._harness.settings(CoreSettings)
        if self._resolved is None or self._resolved[0] is not settings:
            presets = {
                name: _from_environment(replace(preset, provider=provider.name))
                for provider in self._providers.values()
                for name, preset in provider.presets.items()
            }
            found = {
                name: _completed(name, _from_environment(settings.connections[name]), presets)
                for name in sorted(settings.connections, key=self._is_supplied)
            }
            ranked = sorted(presets, key=lambda name: (self._is_secondary(presets[name]), name))
            found |= {name: presets[name] for name in ranked if name not in found}
            whole = {name: _with_variables(connection) for name, connection in found.items()}
            for connection in (*found.values(), *presets.values()):
                self._note_secrets(connection)
            self._resolved = settings, whole
        return self._resolved[1]

    async def client(self, name: str) -> Client:
        connection = await self._connection(name)
        for known, settings, client in self._clients:
            if known == name and settings == connection:
                return client
        providers = self._providers or {}
        if connection.provider not in providers:
            _refuse_if_extra(connection.provider or name)
            known = ", ".join(providers) or "none"
            raise ConfigError(
                f"connections.{name}.provider is {connection.provider or 'not set'}, and "
                f"must be one of the installed providers: {known}."
                + did_you_mean(connection.provider or "", providers)
            )
        provider = providers[connection.provider]
        self._used[name] = self._owners[provider.name]
        with self.blaming(name, "connect"):
            client = provider.connect(self._harness, name, connection)
        self._clients.append((name, connection, client))
        return client

    def blaming(self, name: str, method: str) -> AbstractContextManager[None]:
        return self._harness.hooks.blaming(self._used[name], f"{method} for {name!r}")

    async def find_model(self, reference: str | None) -> Model:
        if reference and "/" not in reference and reference not in await self.all():
            reference = await self._meant_by(reference)
        name, _, model = (reference or await self._default()).partition("/")
        connection = await self._connection(name)
        model = model or connection.default_model or await self._only_model(name)
        client = await self.client(name)
        with self.blaming(name, "describe"):
            return await self._model(name, model, await client.describe(model))

    async def list_models(self, name: str) -> list[Model]:
        client = await self.client(name)
        with self.blaming(name, "list_models"):
            offered = await client.list_models() if isinstance(client, Catalogue) else {}
            if not offered and (await self._connection(name)).default_model:
                return [await self.find_model(name)]
            return [await self._model(name, model, info) for model, info in offered.items()]

    async def _meant_by(self, name: str) -> str | None:
        """The CONNECTION/MODEL for a model's name alone, or for "default"."""
        connections = await self.all()
        configured = self._harness.config.values_of(("model",))
        usual = next((each for each in configured if each.partition("/")[0] in connections), None)
        if name == "default":
            return usual
        with suppress(HarmlessError):
            usual = (usual or await self._default()).partition("/")[0]
        arguments = {"harness": self._harness, "name": name, "usual": usual}
        answers = await self._harness.hooks.answers("resolve_model", arguments, str, first=True)
        return next((str(found) for _, found in answers), name)

    async def _only_model(self, name: str) -> str:
        if isinstance(client := await self.client(name), Recommender):
            with self.blaming(name, "recommend"):
                return await client.recommend()
        advice = f"The connection {name!r} has no default_model. Use {name}/MODEL"
        try:
            names = [model.name for model in await self.list_models(name)]
        except ProviderError as error:
            raise ConfigError(f"{advice}. Its models could not be listed: {error}") from None
        if len(names) != 1:
            raise ConfigError(f"{advice}, such as {name}/{names[0]}." if names else f"{advice}.")
        return names[0]

    async def _model(self, name: str, model: str, info: ModelInfo) -> Model:
        connection = await self._connection(name)
        info = _overlay(info, ModelInfo(context_window=connection.context_window))
        overrides = self._harness.settings(CoreSettings).models
        for key in (model, f"{name}/{model}"):
            if own := overrides.get(key):
                prices = own.input_price, own.output_price
                if prices == (0, 0) or (info.estimated_from and None not in prices):
                    info = _without_prices(info)
                info = _overlay(info, own)
        if info.efforts is not None and info.default_effort not in info.efforts:
            info = replace(info, default_effort=None)
        return Model(name, model, info)

    async def credential(self, name: str, *, renew: bool) -> Credential | None:
        connection = await self._connection(name)
        arguments = {"harness": self._harness, "name": name, "connection": connection}
        for _, found in await self._harness.hooks.answers(
            "find_credential", arguments | {"renew": renew}, Credential, first=True
        ):
            self._harness.journal.secrets.add(f"{name} {found.kind}", found.secret)
            return Credential(found.secret, found.kind, found.account, found.login)
        return Credential(key) if (key := _key(connection)) else None

    async def close(self) -> None:
        if self._clients:
            name, _, client = self._clients.pop()
            try:
                with self.blaming(name, "aclose"):
                    await client.aclose()
            finally:
                await self.close()

    async def _connection(self, name: str) -> Connection:
        connections = await self.all()
        if name not in connections:
            _refuse_if_extra(name)
            raise ConfigError(
                f"There is no connection {name!r}.{did_you_mean(name, connections)} A model is "
                f"named CONNECTION/MODEL. The connections are: {', '.join(connections) or 'none'}."
                f" Add one as [connections.NAME] in {self._harness.startup.user_file}."
            )
        return connections[name]

    async def _default(self) -> str:
        connections = await self.all()
        own = self._harness.settings(CoreSettings).connections
        ready = {name: c for name, c in connections.items() if c.default_model}
        main = {name: c for name, c in ready.items() if not self._is_secondary(c)}
        for name, connection in ready.items():
            if name in own or (name in main and _key(connection)):
                return name
        if keyed := [name for name, connection in ready.items() if _key(connection)]:
            # A login says more about what the user wants than a variable that happens to be set.
            for name in main:
                if await self.credential(name, renew=False):
                    return name
            return keyed[0]
        hooks, arguments = self._harness.hooks, {"harness": self._harness}
        for _, found in await hooks.answers("find_default_model", arguments, str, first=True):
            return str(found)
        if not self._providers:
            raise ConfigError("No provider is loaded. See `harmless plugin list`, or install one.")
        keys = sorted({c.api_key_env for c in main.values() if c.api_key_env})
        by_key = f"Set one of {', '.join(keys)}, or pass" if keys else "Pass"
        raise ConfigError(
            f"No model is chosen. {by_key} --model CONNECTION/MODEL, or set `model` in "
            f"{self._harness.startup.user_file}. `harmless models` lists the choices."
        )

    def _is_supplied(self, name: str) -> bool:
        keys = (("connections", name, key) for key in ("provider", "default_model"))
        return "supplied" in map(self._harness.config.source_of, keys)

    def _is_secondary(self, connection: Connection) -> bool:
        provider = (self._providers or {}).get(connection.provider or "")
        return bool(provider and provider.secondary)

    def _note_secrets(self, connection: Connection) -> None:
        secrets = self._harness.journal.secrets
        for variable in filter(None, (connection.api_key_env, connection.token_env)):
            self.key_variables.add(variable)
            secrets.add(variable, _value(variable))
        if connection.headers_env:
            self.key_variables.add(connection.headers_env)
        for header, value in (*_named_headers(connection).items(), *connection.headers.items()):
            if sounds_secret(header):
                secrets.add(header, value.rpartition(" ")[2])


def _refuse_if_extra(provider: str) -> None:
    lines = (Path(__file__).parent / "plugins/extra_providers.txt").read_text().splitlines()
    if extra := dict(line.split() for line in lines).get(provider):
        raise ConfigError(
            f"{provider} comes with an extra: pip install '/path/to/harmless[{extra}]'. If that "
            "is installed, `harmless plugin list` says why it did not load."
        )


def _completed(name: str, own: Connection, presets: dict[str, Connection]) -> Connection:
    """Fill the gaps from the preset of the same name, or else from the provider's own."""
    if name in presets and own.provider in (None, presets[name].provider):
        preset = presets[name]
    else:
        preset = presets.get(own.provider or "", Connection())
        # A vendor's key must not go to another company's compatible server by default.
        usual = _host(preset.base_url or ""), *_THIS_MACHINE
        if own.base_url and _host(own.base_url) not in usual:
            preset = replace(preset, api_key_env=None, token_env=None, headers_env=None)
    if own.api_key_env is not None:
        preset = replace(preset, token_env=None)
    return _overlay(preset, own)


def _without_prices(info: ModelInfo) -> ModelInfo:
    """Those for the cache and long prompts go too, if they are a relative's or it is free."""
    limits = ModelInfo(info.context_window, info.max_output, info.efforts, info.vision)
    return replace(limits, default_effort=info.default_effort)


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None  # The provider explains what is wrong with it.


def _value(variable: str | None) -> str:
    return os.environ.get(variable or "", "").strip()


def _key(connection: Connection) -> str:
    return _value(connection.api_key_env)


def _named_headers(connection: Connection) -> dict[str, str]:
    lines = (line.partition(":") for line in _value(connection.headers_env).splitlines())
    return {name.strip(): value.strip() for name, colon, value in lines if colon}


def _with_variables(connection: Connection) -> Connection:
    if _value(connection.token_env) and (_value(connection.base_url_env) or not _key(connection)):
        connection = replace(connection, api_key_env=connection.token_env)
    named = _named_headers(connection)
    return replace(connection, headers=named | connection.headers) if named else connection


def _from_environment(connection: Connection) -> Connection:
    address = _value(connection.base_url_env)
    return replace(connection, base_url=address) if address else connection


def _overlay(base: R, top: R) -> R:
    """`base`, with the fields that `top` sets."""
    changes = {
        name: getattr(base, name) | value if isinstance(value, dict) else value
        for name, value in msgspec.structs.asdict(top).items()
        if value is not None
    }
    return replace(base, **changes)
