"""What a project's sessions share: its settings, folders, plugins and connections."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar

from .commands import CommandLoader
from .history import SessionSummary, StoredSession
from .messages import UserMessage
from .providers import Client, Connection, Credential, Model
from .values import Value, replace

if TYPE_CHECKING:
    from .session import Session

R = TypeVar("R")
T = TypeVar("T")


class PluginInfo(Value, frozen=True):
    """A row of `harmless plugin list`."""

    name: str
    status: str
    """One of "loaded", "failed", "disabled", "untrusted" or "skipped"."""
    version: str | None = None
    error: str | None = None
    source: str = "installed"
    """Or "user" or "project"."""
    location: str = ""
    kind: str = "python"


class HeldSetting(Value, frozen=True):
    """One setting of `Restrictions`, and the layer that it came from."""

    key: str
    value: Any
    source: Literal["default", "supplied", "user", "project", "environment", "flag"] = "flag"


class Restrictions(Value, frozen=True):
    """What binds a command line or a session, as data, for work that runs later or elsewhere."""

    settings: tuple[HeldSetting, ...] = ()
    """What flags and the environment set, and every other setting that has a flag."""
    state: dict[str, Any] = {}
    """The stored values of the session's `inherited` keys."""
    safe: bool = False

    def setting(self, key: str) -> Any:
        return next((held.value for held in reversed(self.settings) if held.key == key), None)

    def with_setting(self, key: str, value: Any) -> "Restrictions":
        others = (held for held in self.settings if held.key != key)
        return replace(self, settings=(*others, HeldSetting(key, value)))


class Hooks(Protocol):
    """Calls the hooks that a plugin declared with `register_hookspecs`."""

    @property
    def strict(self) -> "Hooks":
        """The same, but a plugin that fails raises `HarmlessError` instead of being passed over."""

    @property
    def lenient(self) -> "Hooks":
        """The same, but even a plugin that raises `HarmlessError` is reported and passed over."""

    async def collect(self, hook: str, /, **arguments: Any) -> list[Any]:
        """Every answer that is not None."""

    async def first(self, hook: str, /, **arguments: Any) -> Any:
        """The first answer that is not None."""

    async def chain(self, hook: str, subject: str, /, **arguments: Any) -> Any:
        """Pass the argument named `subject` through each plugin in turn."""

    async def merge(self, hook: str, kind: type[T], /, **arguments: Any) -> dict[str, T]:
        """The items of every answer by their `name`, as the kernel's `register_*` hooks merge.

        A plugin that fails, or offers what is no `kind`, is reported and passed over.
        """

    def at_once(self, hook: str, arguments: Mapping[str, Any], kind: Any) -> list[Any]:
        """`collect` for a hook that cannot wait. Each answer is a `kind`, or for `[kind]` a list.

        A plugin that fails, or answers with anything else, is reported and passed over.
        """

    def explain(self, error: BaseException, called: object = None) -> str:
        """What to tell the user of an error that you caught, with secrets masked.

        Unless it is a `HarmlessError`, its traceback is logged, and the plugin at fault named.
        `called` is another plugin's function, which is at fault if it could not even be run.
        """


class Trust(Protocol):
    """What the user has said of a project, with `harmless trust`."""

    @property
    def granted(self) -> bool:
        """Whether they have trusted all that the project now holds that needs it."""

    @property
    def ignored(self) -> Sequence[str]:
        """The project's settings and files that wait for that."""

    def covers(self, path: Path, content: bytes) -> bool:
        """Whether it is granted, and with just this content in one of `trusted_files`.

        Ask it about the bytes that you go on to use: the file may have changed since the start.
        """


class Harness(Protocol):
    """One project's settings, data folder and plugins."""

    @property
    def project(self) -> Path: ...
    @property
    def has_project(self) -> bool:
        """False in a chat. `project` is then an empty folder, and no call reads, writes or runs."""

    @property
    def project_key(self) -> str:
        """The project as one file name, for what a plugin keeps about it in `data_dir`.

        It stays the same when the project's folder is renamed or moved.
        """

    @property
    def former_folders(self) -> Sequence[Path]:
        """Where the project was before it moved, oldest first. Stored paths may lie in them."""

    @property
    def inherited_at(self) -> int:
        """When this folder took the path and the data of another, in nanoseconds, or else 0."""

    @property
    def config_dirs(self) -> Sequence[Path]:
        """Where to read what the user wrote: their own folder, and then any overlay."""

    @property
    def config_dir(self) -> Path:
        """The last of `config_dirs`, which is the one to write in."""

    @property
    def data_dirs(self) -> Sequence[Path]:
        """The user's own data folder, and then any overlay."""

    @property
    def data_dir(self) -> Path:
        """The last of `data_dirs`. What a plugin keeps here, each overlay has for itself."""

    @property
    def warnings(self) -> Sequence[str]:
        """What each session's user is told as it opens."""

    @property
    def plugins(self) -> Sequence[PluginInfo]: ...
    @property
    def trust(self) -> Trust: ...
    @property
    def hooks(self) -> Hooks: ...
    @property
    def live_sessions(self) -> Mapping[str, "Session"]: ...

    def locate(self, project: str, key: str | None = None) -> str:
        """Where a project that was in this folder is now.

        Store its `project_key` with the folder. With none, it is the first that had the path.
        """

    def require_folder(self) -> None:
        """Raises `HarmlessError` if the project's folder has since gone or been replaced."""

    def plugin_status(self, name: str) -> str:
        """For what `list_plugins` names: "disabled", "skipped" under `--safe`, or "loaded"."""

    def settings(self, model: type[R]) -> R:
        """The values of a table that `register_settings` declared."""

    def require_valid_settings(self) -> None:
        """Raise `ConfigError` if a setting was left out for a mistake. Opening a session does."""

    def source_of(self, key: str) -> str:
        """Who set TABLE.KEY: "default", "supplied", "user", "project", "environment" or "flag"."""

    def save_setting(self, key: str, value: Any, *, project: bool = False) -> Path:
        """Check a value, write it to a `config.toml` and return that file's path."""

    async def connections(self) -> Mapping[str, Connection]: ...

    async def find_model(self, reference: str | None = None) -> Model:
        """Resolve CONNECTION/MODEL, or CONNECTION alone, or with None the default."""

    async def list_models(self, connection: str) -> Sequence[Model]:
        """What a connection offers, which may mean asking its server."""

    async def client(self, connection: str) -> Client:
        """For probes. What is sent through it is not retried, logged or charged."""

    async def credential(self, connection: str, *, renew: bool = False) -> Credential | None:
        """The connection's key or token. Ask to `renew` it after a 401."""

    async def commands(self) -> Mapping[str, CommandLoader]:
        """Each command by name."""

    def child_environment(self, session: "Session | None" = None) -> dict[str, str]:
        """The environment for a subprocess: ours and what plugins add, less the connections' keys.

        Give the `session` only for its shell commands, to which plugins may add more.
        """

    def home_environment(self) -> dict[str, str]:
        """The variables with which another `harmless` process uses this one's folders."""

    def add_secret(self, name: str, secret: str, *, variable: bool = False) -> None:
        """Have `scrub` show a value as `[masked:NAME]`, which no call may then write.

        With `variable`, no subprocess inherits `name`. A value of under eight characters stays.
        """

    def add_masker(self, masker: Callable[[str], str]) -> None:
        """Have `scrub` pass each text through a function, for secrets that their value won't find.

        It must be quick and leave masks alone. Name its own with `add_secret(NAME, "")`.
        """

    def scrub(self, text: str) -> str:
        """Mask secrets. The kernel does so to prompts, notes, results, side requests and logs."""

    def hint(self, text: str) -> str:
        """Give each `harmless ...` that your sentence suggests the flags that lead back here.

        Without `--identity`, say, it would act on other data. In the error of a command or a turn,
        what is in backticks gets them anyway.
        """

    def log(self, text: str) -> None:
        """Write to the plugins' log."""

    def warn(self, text: str) -> None:
        """Tell the user of each session, once, of a problem that is no single session's."""

    def restrictions(self) -> Restrictions:
        """What binds this command line. For a session, use `hand_over`."""

    async def reopen(
        self,
        project: Path | None,
        restrictions: Restrictions | None = None,
        *,
        overlay: Path | Literal["same"] | None = "same",
        settings: Mapping[str, Any] | None = None,
    ) -> "Harness":
        """Another harness with this one's home and flags, and plugins and settings read afresh.

        With None it is a chat with no project. `restrictions` replace the flags and the
        environment's settings, and bind each session that it opens. `overlay` replaces this
        one's, and `settings` rank as flags. The caller closes it.
        """

    async def close(self) -> None:
        """Close its sessions and connections. This is for whoever made the harness."""

    async def __aenter__(self) -> Self:
        """`async with` closes it afterwards."""

    async def __aexit__(self, *_: object) -> None: ...

    async def new_session(self, *, background: bool = False, as_id: str | None = None) -> "Session":
        """`-c` and "latest" pass over one that is for `background` work, and go to the user's.

        `as_id` chooses its id: a UUID that no session has.
        """

    async def resume_session(
        self, session_id: str | None = None, *, as_id: str | None = None
    ) -> "Session":
        """Open a session of this project. Raises `SessionInUse` if it is open elsewhere.

        With `as_id` it goes on in a copy, which has that id. One of `outside_sessions` is copied.
        Here and below, a title, the start of an id, or "latest" will do for an id.
        """

    async def fork_session(self, session_id: str, before: str | None = None) -> "Session":
        """`fork` a session of this project, even one that is open elsewhere."""

    def stored_sessions(
        self, *, all_projects: bool = False, limit: int | None = None
    ) -> Sequence[SessionSummary]:
        """Newest first."""

    async def outside_sessions(self, *, all_projects: bool = False) -> Sequence[SessionSummary]:
        """Other programs' sessions that have no copy here yet, newest first."""

    def read_session(self, session_id: str) -> StoredSession:
        """Read a session of any project, open or not. Nothing is locked and no hook runs."""

    def rename_session(self, session_id: str, title: str) -> None:
        """Set the title of a session of any project. Raises `SessionInUse`."""

    def delete_session(self, session_id: str) -> None:
        """Delete a session of any project, with its children. Raises `SessionInUse`."""

    def send(self, session_id: str, message: UserMessage, *, wake: bool = False) -> None:
        """Put a message in a session's inbox, whichever process has it open, if any."""
