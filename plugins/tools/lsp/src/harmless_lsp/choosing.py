"""The `[lsp]` table, and which program serves a file."""

import shutil
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Harness, Record, ToolError

_KNOWN = {
    "py pyi": (
        "basedpyright-langserver --stdio",
        "pyright-langserver --stdio",
        "pylsp",
        "jedi-language-server",
    ),
    "ts tsx mts cts js jsx mjs cjs": ("typescript-language-server --stdio",),
    "go": ("gopls",),
    "rs": ("rust-analyzer",),
    "c h cc cpp cxx hpp": ("clangd",),
    "rb": ("ruby-lsp",),
    "lua": ("lua-language-server",),
    "sh bash": ("bash-language-server start",),
}
PROGRAMS = (
    *("basedpyright-langserver", "pyright-langserver", "pylsp", "jedi-language-server", "gopls"),
    *("typescript-language-server", "rust-analyzer", "clangd", "ruby-lsp", "lua-language-server"),
    "bash-language-server",
)
"""Those above, spelt out so that looking for them does not import this plugin."""
_LANGUAGES = {
    "py pyi": "python",
    "ts mts cts": "typescript",
    "tsx": "typescriptreact",
    "js mjs cjs": "javascript",
    "jsx": "javascriptreact",
    "rs": "rust",
    "h": "c",
    "cc cxx hpp": "cpp",
    "rb": "ruby",
    "sh bash": "shellscript",
}


class ServerSettings(Record, frozen=True):
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    extensions: Annotated[tuple[str, ...], Meta(min_length=1)]
    language: str | None = None


class LspSettings(Record, frozen=True):
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30
    edit_wait: Annotated[float, Meta(ge=0, le=30)] = 2
    servers: dict[str, ServerSettings] = {}


def choose(harness: Harness, path: Path) -> ServerSettings:
    configured = harness.settings(LspSettings).servers.values()
    if found := next((server for server in configured if serves(server, path)), None):
        return found
    folders = harness.child_environment().get("PATH")
    known = [
        ServerSettings(tuple(command.split()), tuple(extensions.split()))
        for extensions, commands in _KNOWN.items()
        if _extension(path) in extensions.split()
        for command in commands
    ]
    if found := next((s for s in known if shutil.which(s.command[0], path=folders)), None):
        return found
    install = f"Install {' or '.join(s.command[0] for s in known)}, or name" if known else "Name"
    raise ToolError(
        f"no language server was found for {path.name}. {install} one under [lsp.servers] in "
        "config.toml. See `harmless help lsp`."
    )


def serves(server: ServerSettings, path: Path) -> bool:
    return _extension(path) in (name.lstrip(".").lower() for name in server.extensions)


def language_of(path: Path) -> str:
    extension = _extension(path)
    return next((name for key, name in _LANGUAGES.items() if extension in key.split()), extension)


def _extension(path: Path) -> str:
    return path.suffix[1:].lower()
