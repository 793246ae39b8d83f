"""What a bundle holds, for a person to judge."""

import shlex
from pathlib import Path
from typing import Any

from harmless_plumbing import escaped_line

from .values import Bundle


def contents(bundle: Bundle) -> dict[str, Any]:
    assets = {
        kind: sorted({name for path in paths for name in _names(bundle, kind, path)})
        for kind, paths in bundle.assets.items()
    }
    return {
        "name": bundle.name,
        "kind": "bundle",
        "version": bundle.version,
        "description": bundle.description,
        **assets,
        "hooks": [
            dict(zip(("event", "matcher", "action", "problem"), hook, strict=True))
            for source in bundle.hooks
            for hook in source.events
        ],
        "mcp_servers": {name: definition for name, (_, definition) in bundle.servers.items()},
        "unused": bundle.unused,
    }


def is_empty(bundle: Bundle) -> bool:
    held = contents(bundle)
    return not any(held[key] for key in (*bundle.assets, "hooks", "mcp_servers"))


def describe(bundle: Bundle) -> str:
    held = contents(bundle)
    lines = [" ".join(filter(None, (str(bundle.name), bundle.version))), bundle.description]
    for kind in (kind for kind in bundle.assets if held[kind]):
        lines.append(f"{kind.replace('-', ' ').capitalize()}: {', '.join(held[kind])}")
    lines += ["Hooks, which run as you:"] if held["hooks"] else []
    for hook in held["hooks"]:
        when = f"{hook['event']} {hook['matcher']}".strip()
        problem = hook["problem"] and f" ({hook['problem']})"
        lines.append(f"  {when}: {hook['action']}".rstrip() + problem)
    lines += ["MCP servers:"] if held["mcp_servers"] else []
    for name, server in held["mcp_servers"].items():
        env = server["env"] if isinstance(server.get("env"), dict) else {}
        words = [*(f"{k}={v}" for k, v in env.items()), server.get("command")]
        line = shlex.join(map(str, [*words, *server.get("args", ())]))
        lines.append(f"  {name}: {line if 'command' in server else server['url']}")
    if bundle.unused:
        lines.append(f"Not used by Harmless: {', '.join(bundle.unused)}")
    return "\n".join(escaped_line(line) for line in lines if line)


def _names(bundle: Bundle, kind: str, path: Path) -> list[str]:
    if path.is_file():
        return [path.parent.name if path.name == "SKILL.md" else path.stem]
    if kind != "skills":
        files = [p for p in path.rglob("*" if kind == "workflows" else "*.md") if p.is_file()]
        return [":".join(file.relative_to(path).with_suffix("").parts) for file in files]
    if (path / "SKILL.md").is_file():
        return [str(bundle.name) if path == bundle.root else path.name]
    return [file.parent.name for file in path.rglob("SKILL.md")]
