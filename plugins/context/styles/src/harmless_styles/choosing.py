"""Finding and reading style files, and a session's style."""

import os
import re
from pathlib import Path

from harmless_assets import (
    AssetError,
    AssetFolder,
    added_folders,
    claude_home,
    parse_document,
    read_whole_text,
)
from harmless_hookspecs import (
    ConfigError,
    Harness,
    OutputStyle,
    Session,
    StateKey,
    did_you_mean,
    is_inside,
    one_line,
)

DEFAULT = "default"
STYLE = StateKey[OutputStyle | None]("styles.chosen", OutputStyle | None, lambda: None)
FOLDER = "output-styles"
_LONGEST = 20_000
_RESERVED = ("", DEFAULT, "list", "show")


def style_id(name: str) -> str:
    """`Code Review` and `code-review` are one style."""
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


async def all_styles(harness: Harness) -> dict[str, OutputStyle]:
    return await harness.hooks.merge("register_output_styles", OutputStyle, harness=harness)


async def find_style(harness: Harness, name: str) -> OutputStyle | None:
    """The style of this name or file name. None for `default`, which is no style."""
    if (wanted := style_id(name)) in ("", DEFAULT):
        return None
    styles = await all_styles(harness)
    if found := styles.get(name) or next(
        (style for style in styles.values() if style_id(style.name) == wanted), None
    ):
        return found
    near = [
        style.name
        for style in styles.values()
        if wanted in (style_id(style.name).rpartition(":")[2], style_id(Path(style.path).stem))
    ]
    if len(near) == 1:
        return styles[near[0]]
    if near:
        raise ConfigError(f"{name!r} could be {' or '.join(near)}. Give the whole name.")
    raise ConfigError(
        f"There is no output style {name!r:.100}.{did_you_mean(name, styles)} "
        "See `harmless style list`."
    )


def choose(session: Session, style: OutputStyle | None) -> None:
    """The text is saved, so a later change to the file leaves this session alone."""
    session.state(STYLE).set(style)
    session.refresh()


async def read_styles(harness: Harness) -> list[OutputStyle]:
    styles: dict[str, OutputStyle] = {}
    for folder in await _folders(harness):
        for path in _files(harness, folder.path):
            try:
                _check_link(harness, folder, path)
                style = _read(harness, path, folder.bundle)
            except AssetError as error:
                harness.warn(f"The output style {path} is skipped: {error}.")
                continue
            rival = styles.get(style_id(style.name))
            if rival and rival.path != style.path and Path(rival.path).parent == path.parent:
                harness.warn(f"The output style {rival.path} is skipped: {path} has its name.")
            styles[style_id(style.name)] = style
    return [styles[name] for name in sorted(styles)]


async def _folders(harness: Harness) -> list[AssetFolder]:
    """Weakest first."""
    homes = (claude_home(), harness.data_dirs[0], *harness.config_dirs)
    own = {top / FOLDER: AssetFolder(top / FOLDER, "user") for top in homes}
    for name in (".claude", ".harmless") if harness.has_project else ():
        path = harness.project / name / FOLDER
        own.setdefault(path, AssetFolder(path, "project"))
    folders = [*await added_folders(harness, "output-styles"), *own.values()]
    return sorted(folders, key=lambda folder: folder.scope == "project")


def _files(harness: Harness, folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if p.suffix.lower() == ".md" and p.name[0] != ".")
    except NotADirectoryError:
        return [folder] if folder.suffix.lower() == ".md" else []
    except FileNotFoundError:
        return []
    except OSError as error:
        harness.warn(f"The output styles in {folder} are skipped: {error.strerror}.")
        return []


def _check_link(harness: Harness, folder: AssetFolder, path: Path) -> None:
    """The user's own links may lead anywhere. Those that others wrote may not."""
    if not (limit := folder.root or (harness.project if folder.scope == "project" else None)):
        return
    target = os.path.realpath(path)
    if not is_inside(target, [os.path.realpath(limit)]):
        raise AssetError(f"it links to a file outside {limit}; copy that file here")
    if not target.lower().endswith(".md"):
        raise AssetError("it links to a file that is not Markdown")


def _read(harness: Harness, path: Path, bundle: str) -> OutputStyle:
    document = parse_document(read_whole_text(path, _LONGEST))
    name, description = (document.fields.get(key, "") for key in ("name", "description"))
    if not (isinstance(name, str) and isinstance(description, str)):
        raise AssetError("its name and description must be text; put each in quotes")
    name = one_line(name or path.stem)[:80]
    if not document.body.strip():
        raise AssetError("it has no text")
    if not bundle and style_id(name) in _RESERVED:
        raise AssetError(f"the name {name!r} is taken by /style; give it another")
    if document.problem:
        harness.warn(f"The output style {path}: {document.problem}.")
    name = f"{bundle}:{name}" if bundle else name
    return OutputStyle(name, document.body.strip(), one_line(description), str(path))
