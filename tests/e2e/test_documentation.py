"""The documentation's examples work as printed."""

import re
import subprocess
import sys

import pytest

from fakes.pages import PAGES, ROOT
from fakes.vendors import Call, FakeVendor, Step


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def vendor(kit):
    with FakeVendor() as vendor:
        kit.write(kit.home / "config.toml", vendor.config("openai-compat"))
        yield vendor
    assert vendor.refusals == []


@pytest.mark.parametrize("place", ["user", "project"])
def test_the_one_file_plugin(kit, vendor, place):
    folder = kit.home if place == "user" else kit.project / ".harmless"
    kit.write(folder / "plugins/words.py", examples("docs/plugins.md")[0])
    kit.write("a.txt", "one two three")
    if place == "project":
        kit.run("trust", "--yes")
    call = Call("call_tool", {"name": "count_words", "arguments": {"path": "a.txt"}})
    vendor.then(Step(calls=[Call("describe_tools", {"query": "count"}), call]), "Three.")
    assert kit.run("-p", "How many words?").returncode == 0
    described, counted = vendor.bodies[1]["messages"][-2:]
    assert "Count the words in a text file." in described["content"]
    assert counted["content"] == "3"


def test_the_command_with_a_setting_and_a_flag(kit):
    kit.write(kit.home / "plugins/greet.py", examples("docs/plugins.md")[1])
    assert kit.run("--greeting", "Hi", "greet", "Ada").stdout == "Hi, Ada!\n"
    assert kit.run("-p", "/greet Ada").stdout == "Hello, Ada!\n"


def test_the_plugins_test(kit):
    kit.write("words.py", examples("docs/plugins.md")[0])
    kit.write("test_words.py", examples("docs/plugins.md")[-1])
    line = [sys.executable, "-m", "pytest", "-q", "--asyncio-mode=auto"]
    assert "1 passed" in subprocess.check_output(line, cwd=kit.project, text=True)


def test_the_python_api(kit, vendor):
    short, long = examples("docs/sessions.md")
    program = f"{short}\nasync def main():\n" + re.sub(r"(?m)^", "    ", long)
    vendor.then("Fixed.", "Read.", "Simplified.")
    line = [sys.executable, "-c", f"{program}\nimport asyncio; asyncio.run(main())"]
    printed = subprocess.check_output(line, cwd=kit.project, text=True)
    assert printed.startswith("Fixed. None 0\n")
    assert "Simplified." in printed


def test_the_sample_settings(kit):
    kit.write(kit.home / "config.toml", "".join(examples("docs/providers.md", "toml")))
    assert "context_window = 65536" in kit.run("config", "show").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([\w./-]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
