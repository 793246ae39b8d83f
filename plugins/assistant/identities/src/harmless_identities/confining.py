"""Keeping identities apart, and a remote surface in its workspace."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harmless_assets import VENDORS, AssetKind, asset_sources
from harmless_hookspecs import (
    Act,
    Deny,
    Effect,
    Harness,
    Read,
    Run,
    Session,
    StateKey,
    ToolCall,
    Undeclared,
    Write,
    describe_effect,
    is_inside,
)

from .definitions import (
    Identity,
    confinement,
    current_identity,
    definitions_folder,
    find_identity,
    homes_folder,
    settings_of,
)

_IDENTITY = StateKey[Identity | None]("identities.current", Any, lambda: None, "process", True)
_GUIDANCE: tuple[AssetKind, ...] = ("skills", "commands", "agents")
_GOVERNING = {*VENDORS, ".git", ".gitconfig", ".mcp.json"}


def identity_of(session: Session) -> Identity | None:
    """Read once for a session and its children."""
    state = session.state(_IDENTITY)
    if state.get() is None and (name := current_identity(session.harness)):
        state.set(find_identity(session.harness, name))
    return state.get()


def has_shell(session: Session) -> bool:
    """Whether the user has granted a remote surface one. A project cannot."""
    harness, identity = session.harness, identity_of(session)
    by_user = harness.source_of("identities.remote_shell") != "project"
    return (by_user and settings_of(harness).remote_shell) or bool(
        identity and identity.remote_shell
    )


async def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Deny | None:
    root = confinement(session.harness)
    for effect in effects:
        if reason := _of_another(session.harness, effect):
            return Deny(reason)
        if root is None or not (reason := _unconfined(session, root, effect)):
            continue
        if call.name or not await _is_guidance(session.harness, root, effect):
            return Deny(reason)
    return None


def _of_another(harness: Harness, effect: Effect) -> str | None:
    if not isinstance(effect, Read | Write | Run) or not current_identity(harness):
        return None
    path = effect.cwd if isinstance(effect, Run) else effect.path
    everyone = (homes_folder(harness).resolve(), definitions_folder(harness).resolve())
    if _within(path, everyone) and not is_inside(path, [harness.data_dir]):
        return f"{path} is outside this identity's folder, among those of other identities."
    return None


def _unconfined(session: Session, root: Path, effect: Effect) -> str | None:
    if isinstance(effect, Read | Write):
        return _outside(session, root, effect)
    if _could_run_anything(effect) and not has_shell(session):
        return (
            f"this remote session has no shell, so it cannot {describe_effect(effect)}. "
            "Only the user can grant one, with the setting identities.remote_shell."
        )
    return _outside(session, root, Read(effect.cwd)) if isinstance(effect, Run) else None


def _could_run_anything(effect: Effect) -> bool:
    if isinstance(effect, Act):
        # Delegated work is bound as this session is.
        return effect.like == "shell" and not effect.read_only and effect.kind != "delegate"
    return isinstance(effect, Run | Undeclared)


def _outside(session: Session, root: Path, effect: Read | Write) -> str | None:
    path, harness = effect.path, session.harness
    if isinstance(effect, Read) and is_inside(path, [session.folder]):
        return None  # Where long results are kept.
    if not is_inside(path, [root]):
        return f"{path} is outside {root}, and this remote session must stay inside it."
    ours = [
        folder for folder in (*harness.config_dirs, *harness.data_dirs) if is_inside(folder, [root])
    ]
    if _within(path, ours):
        return f"{path} is one of Harmless's own files, which a remote session cannot reach."
    if isinstance(effect, Write):
        written = (
            Path(p).relative_to(root) for p in (path, effect.link) if p and is_inside(p, [root])
        )
        if any(part.lower() in _GOVERNING for place in written for part in place.parts):
            return f"{path} could govern an agent or git, so a remote session cannot change it."
    return None


async def _is_guidance(harness: Harness, root: Path, effect: Effect) -> bool:
    """The user's skills, agents and instructions still load, though no tool may read them."""
    if not isinstance(effect, Read):
        return False
    written = Path(effect.link or effect.path)
    if is_inside(written, [root]) or written.resolve() != Path(effect.path):
        return False
    folder = written.parent.parent if written.parent.name in VENDORS else written.parent
    if written.suffix.lower() == ".md" and (
        folder in root.parents or folder == Path.home().resolve()
    ):
        return True
    sources = [source for kind in _GUIDANCE for source in await asset_sources(harness, kind)]
    return is_inside(written, [source.folder.path for source in sources])


def _within(path: str, folders: Sequence[Path]) -> bool:
    """In any letter case, because on macOS that is the same folder."""
    return is_inside(path.lower(), [str(folder).lower() for folder in folders])
