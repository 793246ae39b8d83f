import importlib
import sys

import pytest

from harmless_core.plugins.fixed import has_fixed_answer, has_fixed_hooks

PRELUDE = """
import os, shutil, click, pydantic
from typing import Annotated, Literal
from harmless_hookspecs import Connection, Provider, Tool, hookimpl, tool

@tool(effects=lambda path: [], upfront=True)
def plain(path: str = "."): ...
"""
MODEL = "class M(pydantic.BaseModel):\n    inner: 'M | None' = None\n    n: int = "
TAKES_IT = "@tool\ndef t(m: list[M] | None = None): ..."


@pytest.fixture
def imported(tmp_path, monkeypatch):
    def load(source):
        (tmp_path / "sample.py").write_text(PRELUDE + source)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("sample")

    yield load
    del sys.modules["sample"]


@pytest.mark.parametrize(
    ("before", "answer", "fixed"),
    [
        ("", "[plain]", True),
        ("TOOLS = (plain,)", "[*TOOLS, Tool('t', f'{1}', lambda: 1)]", True),
        ("@click.command()\n@click.option('--n', default=1)\ndef c(n): ...", "[c]", True),
        ("A = Connection(base_url='x')\ndef go(): ...", "[Provider('p', go, {'p': A})]", True),
        (f"{MODEL}pydantic.Field(3, le=5)\n{TAKES_IT}", "[t]", True),
        (f"{MODEL}os.environ.get('N')\n{TAKES_IT}", "[t]", False),
        (f"{MODEL}os.environ.get('N')\ndef t(m: list['M']): ...", "[Tool('t', '', t)]", False),
        ("@tool\ndef t(n: Annotated[int, f'{os.environ}']): ...", "[t]", False),
        ("ALL = tuple(os.listdir())\n@tool\ndef t(n: 'Literal[ALL]'): ...", "[t]", False),
        ("", "[Tool('t', '', lambda: session.cwd)]", False),
        ("session = plain", "[session]", False),
        ("", "[plain] if session.parent else []", False),
        ("", "[Tool('t', os.environ['HOME'], plain)]", False),
        ("", "[Connection(headers=os.environ)]", False),
        ("TOOLS = [plain] if shutil.which('docker') else []", "TOOLS", False),
        ("TOOLS = []\nTOOLS.append(plain)", "TOOLS", False),
        ("TOOLS = []\nTOOLS += [plain]", "TOOLS", False),
        ("TOOLS = []\nif os.name:\n    TOOLS = [plain]", "TOOLS", False),
        ("TOOLS = []\ndef add(t): TOOLS.append(t)\nadd(plain)", "TOOLS", False),
        ("TOOLS = {}\nTOOLS['a'] = plain", "[*TOOLS]", False),
        ("def found(): return [plain]", "found()", False),
        ("class Box:\n    tools = [plain] * len(os.environ)", "Box.tools", False),
        ("@tool\ndef here(folder: str = os.getcwd()): ...", "[here]", False),
        ("def wrap(t): return t\n@wrap\n@tool\ndef other(): ...", "[other]", False),
    ],
)
def test_only_an_answer_that_is_spelt_out_is_fixed(imported, before, answer, fixed):
    module = imported(f'{before}\ndef register_tools(session):\n    "Doc."\n    return {answer}')
    assert has_fixed_answer(module.register_tools) == fixed


@pytest.mark.parametrize(
    ("source", "fixed"),
    [
        ("if os.name:\n    import json", True),
        ("if not os.name:\n    @hookimpl\n    def anything(): ...", False),
        ("check_tool_call = None if os.name else plain", False),
        ("try:\n    from absent import on_event\nexcept ImportError:\n    pass", False),
    ],
)
def test_hooks_that_a_module_may_or_may_not_define_are_not_fixed(imported, source, fixed):
    assert has_fixed_hooks(imported(source)) == fixed
