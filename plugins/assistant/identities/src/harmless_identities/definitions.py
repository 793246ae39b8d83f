"""Identities: their files, the `[identities]` table, and which one a harness is for."""

import re
from pathlib import Path

from harmless_assets import AssetError, boolean, parse_document, read_whole_text
from harmless_hookspecs import ConfigError, Effort, Harness, Record, Value, did_you_mean, hookspec

NONE = "none"
"""Stands for no identity, where a name is expected."""
SHIPPED = Path(__file__).with_name("shipped")
LONGEST_FILE = 20_000
TIERS = ("fast", "balanced", "reasoning")

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_FIELDS = ("name", "description", "tier", "remote-shell")


@hookspec
def find_tier(harness: Harness, tier: str) -> tuple[str, Effort | None] | None:
    """Give the model and the effort that the user set for a tier. The first answer stands."""


class IdentitySettings(Record, frozen=True):
    use: str | None = None
    remote_shell: bool = False
    confine_to: str | None = None


def settings_of(harness: Harness) -> IdentitySettings:
    """Other plugins ask even when this one is disabled."""
    try:
        return harness.settings(IdentitySettings)
    except ConfigError:
        harness.require_valid_settings()
        return IdentitySettings()


def definitions_folder(harness: Harness) -> Path:
    return harness.config_dirs[0] / "identities"


def homes_folder(harness: Harness) -> Path:
    return harness.data_dirs[0] / "identities"


def current_identity(harness: Harness) -> str | None:
    own = harness.data_dir
    return own.name if own.parent == homes_folder(harness).resolve() else None


def confinement(harness: Harness) -> Path | None:
    """The folder that a remote surface's file tools must stay in."""
    folder = settings_of(harness).confine_to
    return None if folder is None else (harness.project / Path(folder).expanduser()).resolve()


def workspace(harness: Harness) -> Path:
    """The identity's folder for files. With no identity, it is the project."""
    if current_identity(harness):
        return (harness.data_dir / "workspace").resolve()
    return confinement(harness) or harness.project


class Identity(Value, frozen=True):
    name: str
    description: str
    persona: str
    tier: str | None
    remote_shell: bool
    file: str
    folder: str
    """Its own settings and data. It is made when the identity is first used."""


async def list_identities(harness: Harness) -> list[Identity]:
    """By name. A file with a mistake is left out, with a warning."""
    found = []
    for name, path in sorted(_files(harness).items()):
        try:
            found.append(_read(harness, name, path))
        except ConfigError as error:
            harness.warn(str(error))
    return found


def find_identity(harness: Harness, name: str) -> Identity:
    files, name = _files(harness), name.strip().lower()
    if name not in files:
        raise ConfigError(
            f"There is no identity {name[:80]!r}.{did_you_mean(name[:80], files)} "
            f"Choose from {', '.join(sorted(files))}, or go without: `--identity {NONE}`."
        )
    return _read(harness, name, files[name])


def is_taken(harness: Harness, name: str) -> bool:
    return name in _files(harness)


def check_name(name: str) -> str:
    if name == NONE or not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name[:80]!r} cannot be an identity's name. Use up to 64 letters (a to z), digits, "
            f"hyphens and underscores, other than {NONE!r}."
        )
    return name


def _files(harness: Harness) -> dict[str, Path]:
    """The user's file replaces a shipped one of its name."""
    return {
        path.stem.lower(): path
        for folder in (SHIPPED / "identities", definitions_folder(harness))
        for path in sorted(folder.glob("[!.]*.[mM][dD]"))
    }


def _read(harness: Harness, name: str, path: Path) -> Identity:
    try:
        check_name(name)
        text = read_whole_text(path, limit=LONGEST_FILE)
        document = parse_document(text)
        fields = {key.replace("_", "-"): str(value) for key, value in document.fields.items()}
        tier, shell = _checked(name, fields)
    except (AssetError, ConfigError, OSError) as error:
        raise ConfigError(f"The identity {path} cannot be used: {error}") from None
    description = " ".join(fields.get("description", "").split())
    folder = homes_folder(harness).resolve() / name
    return Identity(name, description, document.body.strip(), tier, shell, str(path), str(folder))


def _checked(name: str, fields: dict[str, str]) -> tuple[str | None, bool]:
    for key in sorted(fields.keys() - set(_FIELDS)):
        hint = did_you_mean(key, _FIELDS) or f" The fields are: {', '.join(_FIELDS)}."
        raise ConfigError(f"There is no field {key!r}.{hint}")
    if fields.get("name", name).strip().lower() != name:
        raise ConfigError("Its name is not that of the file. Change one of them.")
    tier = fields.get("tier", "").strip().lower() or None
    if tier and tier not in TIERS:
        raise ConfigError(f"The tier cannot be {tier!r}. Choose from {', '.join(TIERS)}.")
    try:
        return tier, boolean(fields.get("remote-shell"), default=False)
    except AssetError as error:
        raise ConfigError(f"remote-shell {error}.") from None
