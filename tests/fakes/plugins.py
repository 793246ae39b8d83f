"""Small plugins for tests of the kernel."""

import sys
from types import ModuleType

from harmless_hookspecs import Allow, Read, Session, Write, hookimpl, tool


def plugin(name="extra", *, tools=(), **hooks):
    """A plugin of these tools and hook functions."""
    module = ModuleType(name)
    if tools:
        hooks["register_tools"] = lambda: tools
    for hook, function in hooks.items():
        marked = function if hasattr(function, "harmless_impl") else hookimpl(function)
        setattr(module, hook, marked)
    return module


@tool(effects=lambda path: [Read(path)], upfront=True)
async def peek(session: Session, path: str) -> str:
    """Read a file."""
    return session.resolve(path).read_text()


@tool(effects=lambda path: [Write(path)], preview=lambda text: f"+{text}", upfront=True)
async def poke(session: Session, path: str, text: str = "poked") -> str:
    """Write a file."""
    await session.files.write(session.resolve(path), text.encode())
    return "written"


def file_tools():
    return plugin("files", tools=[peek, poke])


def allow_all():
    return plugin("lenient", check_tool_call=lambda: Allow())


# A provider as a one-file plugin, for tests that run the command with no network.
# A prompt `TOOL {json}` makes it call that tool, and it then repeats the result.
ECHO = """
import json
from harmless_hookspecs import *

class Echo:
    async def describe(self, model):
        return ModelInfo(input_price=1_000_000, output_price=0) if model == "dear" else ModelInfo()

    async def stream(self, request):
        last = [m for m in request.messages if not isinstance(m, Note)][-1]
        name, brace, rest = last.text.partition(" {")
        if last.text == "fail":
            raise ProviderError("The vendor is out of order.")
        if last.text == "crash":
            import os
            raise RuntimeError("bug near " + os.environ.get("SOME_TOKEN", ""))
        if isinstance(last, UserMessage) and brace:
            yield Reply(calls=(ToolCall("", name, json.loads("{" + rest)),), usage=Usage(1, 1))
            return
        prompts = sum(isinstance(m, UserMessage) for m in request.messages)
        text = f"{request.model.name} {prompts}: {last.text}"
        yield TextDelta(text)
        yield Reply(text, usage=Usage(1, 1))

    async def aclose(self):
        pass

@hookimpl
def register_providers():
    return [Provider("echo", lambda *_: Echo(), {"echo": Connection(default_model="echo")})]
"""


def install_echo(kit):
    kit.write(kit.home / "plugins/echo.py", ECHO)
    kit.write(kit.home / "config.toml", 'model = "echo"\n')


def install(kit, monkeypatch, name, source, *groups):
    """A distribution on sys.path, as pip would leave it. Returns the file of its source."""
    site = kit.home / "site"
    info = site / f"outside_{name}-2.0.dist-info"
    kit.write(info / "METADATA", f"Metadata-Version: 2.1\nName: outside-{name}\nVersion: 2.0\n")
    points = [f"[{group}]\n{name} = outside_{name}\n" for group in ("harmless", *groups)]
    kit.write(info / "entry_points.txt", "".join(points))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.delitem(sys.modules, f"outside_{name}", raising=False)
    text = f"from harmless_hookspecs import *\n{source}"
    return kit.write(site / f"outside_{name}/__init__.py", text)
