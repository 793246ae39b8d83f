"""One project's settings, data folder and plugins."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from harmless_hookspecs import (
    Client,
    ConfigError,
    Connection,
    Credential,
    HarmlessError,
    Model,
    Notice,
    PluginInfo,
    Restrictions,
    SessionSummary,
    StateKey,
    StoredSession,
    UserMessage,
    did_you_mean,
)
from harmless_hookspecs import Session as SessionProtocol

from .commands import Loader, find_commands, with_flags
from .config.core import CoreSettings
from .config.keys import Key, parse_key
from .connections import Connections
from .folders import chat_folder, find_folders, project_slug
from .journal import Journal
from .plugins.conditions import any_holds
from .plugins.declarations import finish
from .plugins.dispatch import Dispatcher
from .projects import Project, Projects
from .sessions.log import Log, read_log
from .sessions.mailbox import drop_off
from .sessions.session import Session
from .sessions.state import ORIGIN
from .sessions.store import NoSession, Store
from .startup import DISABLED, Startup

R = TypeVar("R")


class Harness:
    """Use it with `async with`. Its members are described in `harmless_hookspecs.Harness`.

    With None for `project` it is a chat. `home` stands in for HARMLESS_HOME,
    and `overlay` is a folder of settings and data to lay over it.
    `settings` maps keys to values, which rank as flags.
    `plugins` are modules or objects to load too, and `only` names the installed plugins to load.
    `safe` leaves out all plugins but the bundled ones.
    """

    def __init__(
        self,
        project: str | Path | None = ".",
        *,
        home: str | Path | None = None,
        overlay: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        plugins: Iterable[object] = (),
        only: Collection[str] | None = None,
        safe: bool = False,
        journal: Journal | None = None,
    ) -> None:
        self._folders = folders = find_folders(home, overlay)
        chat = chat_folder(folders.data)
        self.project = chat if project is None else Path(project).expanduser().resolve()
        self.has_project = self.project != chat
        if not self.has_project:
            chat.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.project.is_dir():
            raise ConfigError(f"The project {self.project} is not a folder.")
        self.config_dirs, self.data_dirs = folders.config_dirs, folders.data_dirs
        self.config_dir, self.data_dir = self.config_dirs[-1], self.data_dirs[-1]
        self.journal = journal or Journal(folders.data)
        plugins, self._safe = tuple(plugins), safe
        self._same = partial(
            Harness, home=home, plugins=plugins, only=only, safe=safe, journal=self.journal
        )
        flags = _by_key(settings)
        self.startup = Startup(
            self.project, folders, self.journal, safe=safe, only=only, given=plugins, flags=flags
        )
        self.config, self.trust = self.startup.config, self.startup.trust
        self._lay_flags(settings)
        self._disabled = flags.get(DISABLED, ())
        self.warnings = list(self.startup.notices())
        self.hooks = Dispatcher(
            self.startup.registry,
            self.journal,
            self.warn,
            self.settings(CoreSettings).plugins.prefer,
            lambda conditions, arguments: any_holds(conditions, self, arguments),
        )
        self.startup.registry.warn = self.warn
        self.links = Connections(self)
        self.projects = Projects(self.data_dir)
        self.store = Store(self)
        self.live_sessions: dict[str, Session] = {}
        self._inherited: Restrictions | None = None
        for supplied in self.hooks.at_once("supply_settings", {"harness": self}, Mapping):
            for origin, values in supplied.items():
                self.config.lay(self.config.checked(_by_key(values), origin), "supplied", origin)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @cached_property
    def record(self) -> Project:
        """On first use, so that a command which keeps nothing about the folder leaves no record."""
        if not self.has_project:
            return Project(project_slug(self.project), str(self.project))
        record, news = self.projects.open(self.project)
        if news:
            self.warn(self.hint(news))
        return record

    @property
    def project_key(self) -> str:
        return self.record.key

    @property
    def former_folders(self) -> Sequence[Path]:
        return [Path(folder) for folder in self.record.former]

    @property
    def inherited_at(self) -> int:
        return self.record.inherited_at

    def require_folder(self) -> None:
        with suppress(OSError):
            if not (found := self.record.identity) or found.is_still_at(self.project):
                return
        raise HarmlessError(
            f"The project's folder {self.project} was moved, removed or replaced while Harmless "
            "ran. Quit, and run `harmless -c` where the project is now."
        )

    def locate(self, project: str, key: str | None = None) -> str:
        return self.projects.locate(project, key)

    def restrictions(self) -> Restrictions:
        flagged = {parse_key(option.setting) for option in self.startup.options.values()}
        state = self._inherited.state if self._inherited else {}
        return Restrictions(self.config.held(flagged), state, self._safe)

    async def reopen(
        self,
        project: Path | None,
        restrictions: Restrictions | None = None,
        *,
        overlay: Path | Literal["same"] | None = "same",
        settings: Mapping[str, Any] | None = None,
    ) -> "Harness":
        top = self._folders.overlay if overlay == "same" else overlay
        # The other flags can be laid later, but this one decides what is loaded.
        disabled = [*self._disabled, *_by_key(settings).get(DISABLED, ())]
        early = {"plugins.disabled": disabled} if disabled else {}
        same = partial(self._same, project, overlay=top, settings=early)
        if restrictions := restrictions or self._inherited:
            for key, value in (settings or {}).items():
                restrictions = restrictions.with_setting(key, value)
            other = same(safe=self._safe or restrictions.safe)
            other.config.hold(restrictions.settings)
            other._inherited = restrictions
        else:
            other = same()
            other.config.copy_flags(self.config)
            other._lay_flags(settings)
        other.store.keeps = self.store.keeps
        return other

    def home_environment(self) -> dict[str, str]:
        return self._folders.environment()

    async def close(self) -> None:
        try:
            for session in list(self.live_sessions.values()):
                await session.close()
        finally:
            await self.links.close()

    @property
    def plugins(self) -> Sequence[PluginInfo]:
        found = self.startup.registry.plugins.values()
        return [
            PluginInfo(p.name, p.status, p.version, p.error, p.source, p.location) for p in found
        ]

    async def all_plugins(self) -> dict[str, PluginInfo]:
        """Those of every kind, by name."""
        answers = await self.hooks.answers("list_plugins", {"harness": self}, [PluginInfo])
        known = {found.name: found for found in self.plugins}
        for found in (found for _, answer in answers for found in answer):
            known.setdefault(found.name, found)
        return known

    async def check_disabled(self) -> None:
        """Warn of each name in `plugins.disabled` that disables nothing."""
        strays = set(self.settings(CoreSettings).plugins.disabled) - {p.name for p in self.plugins}
        known = await self.all_plugins() if strays else {}
        for name in sorted(strays - set(known)):
            hint = (
                ' Write several as ["a", "b"].' if "," in name else did_you_mean(name, known, 0.8)
            )
            # The user's own file may well name a plugin that only another project has.
            if hint or self.source_of("plugins.disabled") != "user":
                self.warn(f"plugins.disabled names {name!r}, which is no plugin.{hint}")

    def plugin_status(self, name: str) -> str:
        if name in self.settings(CoreSettings).plugins.disabled:
            return "disabled"
        return "skipped" if self._safe else "loaded"

    def settings(self, model: type[R]) -> R:
        return self.config.get(model)

    def require_valid_settings(self) -> None:
        self.config.require_valid()

    def source_of(self, key: str) -> str:
        return self.config.source_of(parse_key(key))

    def save_setting(self, key: str, value: Any, *, project: bool = False) -> Path:
        from .config.saving import locked, save  # noqa: PLC0415

        parsed = parse_key(key)
        path = self.startup.project_file if project else self.startup.user_file
        if value is not None:
            self.config.check_change(parsed, value)
        with locked(self.data_dirs[0]):
            save(path, parsed, value, new_mode=0o666 if project else 0o600)
            if project and self.trust.granted and value is not None:
                self.trust.grant_setting(parsed, value)
        if not project or self.trust.granted or self.config.schema.is_safe(parsed):
            self.config.lay({parsed: value}, "project" if project else "user", str(path))
        return path

    async def commands(self) -> Mapping[str, Loader]:
        return await find_commands(self)

    async def connections(self) -> Mapping[str, Connection]:
        return await self.links.all()

    async def find_model(self, reference: str | None = None) -> Model:
        return await self.links.find_model(reference or self.settings(CoreSettings).model)

    async def list_models(self, connection: str) -> Sequence[Model]:
        return await self.links.list_models(connection)

    async def client(self, connection: str) -> Client:
        return await self.links.client(connection)

    async def credential(self, connection: str, *, renew: bool = False) -> Credential | None:
        return await self.links.credential(connection, renew=renew)

    def child_environment(self, session: SessionProtocol | None = None) -> dict[str, str]:
        given = {"harness": self, "session": session, "environment": os.environ}
        extending = self.hooks.chained("extend_environment", "environment", given, Mapping)
        environment = finish(extending, "extend_environment")
        return {k: v for k, v in environment.items() if k not in self.links.key_variables}

    def add_secret(self, name: str, secret: str, *, variable: bool = False) -> None:
        self.journal.secrets.add(name, secret)
        if variable:
            self.links.key_variables.add(name)

    def add_masker(self, masker: Callable[[str], str]) -> None:
        self.journal.add_masker(masker)

    def scrub(self, text: str) -> str:
        return self.journal.secrets.scrub(text)

    def hint(self, text: str) -> str:
        return with_flags(self, text)

    def log(self, text: str) -> None:
        self.journal.write(text)

    def warn(self, text: str) -> None:
        """Tell each session's user once, including the sessions that open later."""
        if (text := self.scrub(text)) not in self.warnings:
            self.warnings.append(text)
            for session in list(self.live_sessions.values()):
                if session.parent is None:
                    session.emit(Notice(text))

    async def new_session(self, *, background: bool = False, as_id: str | None = None) -> Session:
        await self._prepare()
        as_id = None if as_id is None else self.store.free_id(as_id)
        log = self.store.create(background=background, session_id=as_id)
        return self._bound(await Session(self, log).open("new"))

    async def resume_session(
        self, session_id: str | None = None, *, as_id: str | None = None
    ) -> Session:
        await self._prepare()
        as_id = None if as_id is None else self.store.free_id(as_id)
        store = self.store
        try:
            folder = store.find(session_id, strays=bool(as_id)) if session_id else store.latest()
        except NoSession as missing:
            from .sessions.outside import resume  # noqa: PLC0415

            return self._bound(await resume(self, session_id, as_id, missing))
        if as_id or not (self.store.keeps or folder.name in self.live_sessions):
            log = self.store.copy(read_log(folder)[0], None, session_id=as_id or folder.name)
        elif folder.name in self.live_sessions:
            return self.live_sessions[folder.name]
        else:
            log = Log(folder)
        session = await Session(self, log).open("resume")
        if origin := session.state(ORIGIN).get():
            from .sessions.outside import tell_if_grown  # noqa: PLC0415

            await tell_if_grown(session, origin)
        return self._bound(session)

    async def fork_session(self, session_id: str, before: str | None = None) -> Session:
        await self._prepare()
        folder = self.store.find(session_id)
        if folder.name in self.live_sessions:
            return await self.live_sessions[folder.name].fork(before)
        return await Session(self, self.store.copy(read_log(folder)[0], before)).open("fork")

    def stored_sessions(
        self, *, all_projects: bool = False, limit: int | None = None
    ) -> Sequence[SessionSummary]:
        found = list(islice(self.store.summaries(all_projects=all_projects), limit))
        if not (found or all_projects) and (advice := self.store.advice_to_adopt()):
            self.warn(self.hint(advice))
        return found

    async def outside_sessions(self, *, all_projects: bool = False) -> Sequence[SessionSummary]:
        from .sessions.outside import listed  # noqa: PLC0415

        return await listed(self, all_projects)

    def read_session(self, session_id: str) -> StoredSession:
        live = self.live_sessions.get(session_id)
        if live and not live.stored:
            return self.store.read(live.folder, live.history)
        return self.store.read(self.store.find(session_id, all_projects=True))

    def rename_session(self, session_id: str, title: str) -> None:
        folder = self.store.find(session_id, all_projects=True)
        if session := self.live_sessions.get(folder.name):
            session.title = title
        else:
            self.store.rename(folder, title)

    def delete_session(self, session_id: str) -> None:
        self.store.delete(self.store.find(session_id, all_projects=True))

    def send(self, session_id: str, message: UserMessage, *, wake: bool = False) -> None:
        folder = self.store.find(session_id, all_projects=True)
        drop_off(folder, self.journal.secrets.masked(message), wake=wake)
        if session := self.live_sessions.get(folder.name):
            session.check_inbox()

    def _lay_flags(self, settings: Mapping[str, Any] | None) -> None:
        self.config.lay(self.config.checked(_by_key(settings), "settings"), "flag", "settings")

    def _bound(self, session: Session) -> Session:
        # After it has opened, because a choice made in a session outranks the flags it began with.
        for name, value in self._inherited.state.items() if self._inherited else ():
            session.state(StateKey[Any](name, Any, lambda: None, "session", True)).set(value)
        return session

    async def _prepare(self) -> None:
        self.config.require_valid()
        await self.check_disabled()
        await self.links.all()  # Learns which secrets to mask before any tool can run.


def _by_key(settings: Mapping[str, Any] | None) -> dict[Key, Any]:
    return {parse_key(key): value for key, value in (settings or {}).items()}
