"""What a call would do, and what a guard may say about it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec.structs import force_setattr

from .values import Value


class _OnPath(Value, frozen=True):
    path: str
    """A tool may give it relative. A guard gets it absolute, with links resolved."""
    link: str | None = None
    """Set by the kernel to the absolute path as it was written, if that led through a link."""

    def __post_init__(self) -> None:
        force_setattr(self, "path", os.fspath(self.path))


class Read(_OnPath, frozen=True, tag="read"):
    """Reads a file or a tree."""


class Write(_OnPath, frozen=True, tag="write"):
    """Creates, changes or removes a file."""


class Run(Value, frozen=True, tag="run"):
    """Runs a shell line. A `refine_effects` plugin may find it read-only or confined."""

    command: str
    cwd: str = "."
    read_only: bool = False
    confined: bool = False
    """A sandbox will hold it to the workspace, so that it needs no question."""
    confinable: bool = False
    """The tool starts it in a way that lets a sandbox step in."""
    network: bool = False
    """The call says that it needs the network."""
    outside: bool = False
    """The call asks to run with no sandbox."""
    unguarded: bool = False
    """A sandbox is on and will not hold it, so it needs a yes even if it only reads."""
    variables: tuple[tuple[str, str | None], ...] = ()
    """What earlier commands exported and it gets. None is a value that is not told."""
    steered: bool = False
    """Those could make its programs do something else, so it is not read-only."""
    typed: Literal["shell", "program"] | None = None
    """It is input for something that is running, and may be in any language for a `program`."""


class Fetch(Value, frozen=True, tag="fetch"):
    """Reaches a host on the network."""

    host: str


class Act(Value, frozen=True, tag="act"):
    """Does anything else, such as delegating or sending mail."""

    kind: str
    like: Literal["edit", "shell", "network"] = "shell"
    """The class that permission modes treat it as."""
    read_only: bool = False
    private: bool = False
    """What it reads is the user's own, such as the screen, so it asks even if it only reads."""


class Records(Value, frozen=True, tag="records"):
    """Changes records that Harmless keeps beyond this session, or reads other sessions'."""

    kind: str


class Undeclared(Value, frozen=True, tag="undeclared"):
    """The tool does not say, so it could do anything."""


Effect = Read | Write | Run | Fetch | Act | Records | Undeclared
"""One thing that a call would do."""


class Allow(Value, frozen=True, tag="allow"):
    """Run the whole call without a question."""

    reason: str = ""


class Ask(Value, frozen=True, tag="ask"):
    """A person must approve, whatever other plugins allow."""

    reason: str


class Deny(Value, frozen=True, tag="deny"):
    """Refuse the call. The model is given the reason."""

    reason: str


Verdict = Allow | Ask | Deny
"""A guard's ruling on a call."""


def only_reads(effect: Effect) -> bool:
    """Whether it leaves the user's files and the world as they are."""
    if isinstance(effect, Run | Act):
        return effect.read_only
    return isinstance(effect, Read | Records)


def is_inside(path: str | Path, folders: Iterable[str | Path]) -> bool:
    """Whether a resolved path is one of these folders, or lies under one."""
    child = os.path.join(path, "")
    return any(child.startswith(os.path.join(folder, "")) for folder in folders)


def needs_approval(effect: Effect, workspace: Iterable[str | Path]) -> bool:
    """What the gate does about an effect when every guard abstains."""
    if isinstance(effect, Read):
        return not is_inside(effect.path, workspace)
    if (isinstance(effect, Act) and effect.private) or (
        isinstance(effect, Run) and effect.unguarded
    ):
        return True
    return not (only_reads(effect) or (isinstance(effect, Run) and effect.confined))


def describe_effect(effect: Effect) -> str:
    """A phrase for people, such as "write /src/app.py"."""
    match effect:
        case Read(path):
            return f"read {path}"
        case Write(path):
            return f"write {path}"
        case Run(command, typed=typed) if typed:
            return f"type {command!r} into a running {typed}"
        case Run(command):
            return f"run {command}"
        case Fetch(host):
            return f"connect to {host}"
        case Act(kind) | Records(kind):
            return kind
        case Undeclared():
            return "do something that it does not declare"
