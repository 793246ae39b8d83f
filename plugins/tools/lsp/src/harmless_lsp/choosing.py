"""The `[lsp]` table, and which program serves a file."""

import shutil
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from harmless_assets import Foreign
from harmless_hookspecs import Harness, Record, ToolError, printable

from .specs import Spec, ending, parse_spec, unused_keys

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


async def choose(harness: Harness, path: Path) -> Spec:
    """The user's, or else the first that is installed of the plugins' and the well-known ones."""
    for server in harness.settings(LspSettings).servers.values():
        if (spec := _spec(server)).language_of(path):
            return spec
    offered = []
    for name, written, file in await _offers(harness):
        try:
            offered.append(parse_spec(written))
        except ValueError as error:
            harness.warn(printable(f"The language server {name!r} in {file} is left out: {error}."))
    known = [
        _spec(ServerSettings(tuple(command.split()), tuple(extensions.split())))
        for extensions, commands in _KNOWN.items()
        for command in commands
    ]
    fitting = [spec for spec in (*offered, *known) if spec.language_of(path)]
    for spec in fitting:
        if _is_installed(harness, spec):
            return spec
        if spec in offered and harness.trust.granted:
            harness.warn(
                printable(f"A plugin's language server is not installed: {spec.command[0]}.")
            )
    programs = " or ".join(dict.fromkeys(spec.command[0] for spec in fitting))
    raise ToolError(
        f"no language server was found for {path.name}. "
        f"{f'Install {programs}, or name' if programs else 'Name'} one under [lsp.servers] in "
        "config.toml. See `harmless help lsp`."
    )


async def account(harness: Harness) -> list[Foreign]:
    rows = []
    for name, written, file in await _offers(harness):
        key = f"lspServers.{name}"
        try:
            spec = parse_spec(written)
        except ValueError as error:
            rows.append(Foreign(file, key, False, str(error)))
            continue
        if not _is_installed(harness, spec):
            rows.append(Foreign(file, key, False, f"{spec.command[0]} is not installed"))
        elif not harness.trust.granted:
            rows.append(Foreign(file, key, False, "it starts after `harmless trust`"))
        else:
            rows.append(Foreign(file, key, True, "a language server"))
        why = "Harmless has no such choice"
        rows += [Foreign(file, f"{key}.{unused}", False, why) for unused in unused_keys(written)]
    return rows


async def _offers(harness: Harness) -> list[tuple[str, dict[str, Any], Path]]:
    answers = await harness.hooks.lenient.collect("register_language_servers", harness=harness)
    return [offer for answer in answers for offer in answer]


def _is_installed(harness: Harness, spec: Spec) -> bool:
    program = spec.command[0]
    folders = (harness.child_environment() | spec.env).get("PATH")
    return bool(
        shutil.which(harness.project / program if "/" in program else program, path=folders)
    )


def _spec(server: ServerSettings) -> Spec:
    endings = map(ending, server.extensions)
    return Spec(server.command, {end: server.language or _language(end[1:]) for end in endings})


def _language(extension: str) -> str:
    return next((name for key, name in _LANGUAGES.items() if extension in key.split()), extension)
