"""Where Harmless keeps things."""

import hashlib
import os
from pathlib import Path
from urllib.parse import quote

from harmless_hookspecs import Value

PROJECT_FOLDER = ".harmless"
OVERLAY_VARIABLE = "HARMLESS_OVERLAY"
_LONGEST_NAME = 200


class Folders(Value, frozen=True):
    config: Path
    data: Path
    overlay: Path | None = None
    """One folder of settings and data, laid over the other two."""

    @property
    def config_dirs(self) -> tuple[Path, ...]:
        return (self.config, self.overlay) if self.overlay else (self.config,)

    @property
    def data_dirs(self) -> tuple[Path, ...]:
        return (self.data, self.overlay) if self.overlay else (self.data,)

    def environment(self) -> dict[str, str]:
        home = {"HARMLESS_HOME": str(self.data)} if self.config == self.data else {}
        return home | {OVERLAY_VARIABLE: str(self.overlay or "")}


def find_folders(home: str | Path | None = None, overlay: str | Path | None = None) -> Folders:
    top = Path(overlay).expanduser().resolve() if overlay else None
    if home := home or os.environ.get("HARMLESS_HOME"):
        path = Path(home).expanduser().resolve()
        return Folders(path, path, top)
    import platformdirs  # noqa: PLC0415

    return Folders(
        platformdirs.user_config_path("harmless").resolve(),
        platformdirs.user_data_path("harmless").resolve(),
        top,
    )


def chat_folder(data_dir: Path) -> Path:
    """The empty folder that stands in for the project of a chat."""
    return data_dir.resolve() / "chat"


def project_slug(project: Path) -> str:
    """A project's path as one file name."""
    name = quote(os.fsencode(project), safe="")
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
