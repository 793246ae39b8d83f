"""Whatever is in a file of the user's gets a result or a clear error, and soon."""

import json
import tempfile
from pathlib import Path

import pytest

from fakes.fuzzing import ROUNDS, as_bytes, cases_of, fuzzed, mutated_json, saved, watched
from harmless_assets import AssetError, SettingsFile, parse_document
from harmless_auth.browser import parse_pasted
from harmless_auth.keys import from_netrc
from harmless_cmdline import analyse
from harmless_core.config.keys import parse_key, read_values
from harmless_evals.task import find_task
from harmless_hooks.matching import matches as hook_matches
from harmless_hooks.parsing import Parser
from harmless_hookspecs import (
    ConfigError,
    Connection,
    HarmlessError,
    Read,
    ToolError,
    replace,
    to_json,
)
from harmless_instructions import tracking
from harmless_instructions.mentions import mentioned_paths
from harmless_iterate.documents import RUBRIC, SPEC, load_rubric, load_spec
from harmless_mcp.definitions import parse_entry
from harmless_media.notebooks import parse as parse_notebook
from harmless_memory.markdown.formats import parse_observation, parse_topic
from harmless_mock.client import read_script
from harmless_packs.composing import Document
from harmless_packs.manifest import PackError, parse_manifest
from harmless_permissions import paths, shell
from harmless_permissions.rules import parse_rule
from harmless_repomap.languages import language_of
from harmless_repomap.outline import outline
from harmless_scope.specs import read_slice
from harmless_ship.hazards import added_lines, find_hazards
from harmless_skills.expansion import Expansion, inline_commands
from harmless_skills.library import library_of
from harmless_subagents.reading import read_agent
from harmless_team.specs import load_spec as load_rig
from harmless_tree.ignoring import inherited
from harmless_x.api import require_token

FRONTMATTER = (
    "---\nname: review\ndescription: Look: closely # now\ntools: Read, Bash(git diff *)\n---\nDo.",
    "---\n# Why\npaths: [*.py, 'b']\ntopic: a\ntags:\n  - b\nmax_steps: 3\neffort: high\n"
    "created: 2030-01-02T03:04:05Z\ndescription: >-\n  Folded\n  text\n---\n# Title\n\nBody\n",
    '---\n{"name": "a", "tags": ["b"], "more": &x {c: *y}}\n...\nBody !`date` $1\n',
)
DEEP_PATH = "src/" + "a/" * 20 + "a" * 60 + ".py"


def decoded(text):
    return as_bytes(text).decode(errors="replace")


@fuzzed(*FRONTMATTER, errors=AssetError, cases=150, hard=["---\na: " + "[" * 15_000 + "\n---\n"])
def test_frontmatter(text):
    document = parse_document(decoded(text))
    to_json(document.fields)
    inline_commands(document.body)


@fuzzed(*FRONTMATTER, errors=AssetError)
def test_agents(text):
    read_agent(str(saved("a.md", text)))


@fuzzed(
    *FRONTMATTER[:2],
    "# Topic\n\n<!-- note v1 0a1b2c3d 2030-01-02T03:04:05Z a b -->\n# One\nText\n<!-- /note -->\n",
    errors=AssetError,
)
def test_memory_notes(text):
    parse_topic("a.md", decoded(text), "global", 0)
    parse_observation("a.md", decoded(text), "global", 0)


@fuzzed(
    *("Bash(git commit -m * --amend)", "Bash(npm run test:*)", "Bash(echo \\(a\\) | 'b c')"),
    *("Read(src/**/*.{py,md})", "Edit(//tmp/[a-c]?/\\*)", "Read(~/.ssh/**)", "Read(*a*a*)"),
    *("WebFetch(domain:*.example.org:80)", "mcp__a__*", "Agent(explore)"),
    errors=ConfigError,
    hard=[
        "Read(" + "{a,b}" * 6 + "/a" * 9000 + ")",
        "Read(a" + "/*" * 7500 + ")",
        "Read(" + "?/" * 7500 + ")",
        "Read(**/" + "*a" * 20 + "*b)",
    ],
    cases=60,
)
def test_permission_rules(text):
    written = "git commit -m " + "a " * 40
    line, root = analyse(written, "/project"), Path("/project")
    for claude in True, False:
        rule = parse_rule(text, claude)
        if rule.kind == "command":
            shell.allows_part(rule, line.commands[0])
            shell.restricted_part(rule, written, line)
        elif rule.kind in ("read", "edit"):
            paths.permits(rule, Read(f"/project/{DEEP_PATH}"), root)
            paths.restricts(rule, [f"/project/{DEEP_PATH}"], [root])


@fuzzed("src/**/*.{py,md}", "./[a-c]?/", "**/*a*a*", hard=["{a,b}" * 9 + "/a" * 900])
def test_globs_of_path_rules(text):
    tracking.matches([text], DEEP_PATH)


@fuzzed("See @docs/a\\ b.md, not `@c`.\n\n- ```sh\n  @d\n  ```\n(@~/e.md#f)\n")
def test_includes(text):
    mentioned_paths(text)


@fuzzed("# Built\n*.o\n!keep.o\n/build/\n**/a/[b-d]*\\ \n[[:digit:]]*\n")
def test_ignore_files(text):
    saved(".gitignore", text)
    saved(".git/HEAD", "")
    here = Path.cwd()
    ignores = inherited(here, here, here / ".gitignore").entering(
        here.parts, [".gitignore", ".git"]
    )
    ignores.hides((here / DEEP_PATH).parts, False)


@fuzzed(
    "# Files\na.md\nb/c.md\n\n# Fresh\na.md#Start\n\n# post compaction\nb/c.md\n",
    errors=PackError,
    cases=150,
)
def test_pack_manifests(text):
    parse_manifest(text, "PACK.md")


@fuzzed("---\na: b\n---\n# One\n\n## Start\n\nText\n\nTwo\n===\n", errors=PackError)
def test_pack_sections(text):
    Document(text, "a.md").section("start")


@fuzzed("## Goal\n\nWork.\n\n## Done criteria\n\n- [ ] One\n  more\n2. Two\n", errors=ConfigError)
def test_specs(text):
    saved(SPEC, text)
    load_spec(Path.cwd())


@fuzzed("# Rubric\n## Speed (weight 2.5)\nFast.\n## **Craft** (Weight: 1)\n", errors=ConfigError)
def test_rubrics(text):
    saved(RUBRIC, text)
    load_rubric(Path.cwd())


@fuzzed("# Intent\n\nWhy.\n\n# Specification\n\nOne\nTwo\n", errors=HarmlessError)
def test_slices(text):
    saved("SPEC.md", "# Intent\nAll.")
    saved("missions/a/SPEC.md", "# Intent\nSome.")
    saved("missions/a/slices/b/SPEC.md", text)
    read_slice(Path.cwd(), "a", "b")


@fuzzed(
    '{"name": "a", "pods": [{"name": "b", "seats": [{"name": "c", "role": "d"}, {"name": "e", '
    '"role": "f"}]}], "edges": [{"kind": "delegates_to", "from": "b.c", "to": "b.e"}]}',
    errors=HarmlessError,
    mutate=mutated_json,
)
def test_rigs(text):
    load_rig(str(saved("rig.json", text)))


@fuzzed(
    '{"hooks": {"PreToolUse": [{"matcher": "Bash|Ed.*", "hooks": [{"type": "command", '
    '"command": "true", "timeout": 5, "if": "Bash(git *)"}]}]}}',
    errors=ConfigError,
    mutate=mutated_json,
    cases=150,
)
def test_hook_files(text):
    file = SettingsFile(Path("hooks.json"), text, True)
    for hook in Parser(file, file.foreign_json(), {}).hook_file():
        hook_matches(hook.matcher, ["Edit"])


@fuzzed(
    '{"command": "a", "args": ["${B:-c}"], "env": {"D": "e"}}',
    '{"type": "http", "url": "https://a.example", "headers": {"b": "c"}}',
    errors=(ConfigError, ValueError),
    mutate=mutated_json,
)
def test_mcp_entries(text):
    parse_entry(SettingsFile(Path(".mcp.json"), text, True).json())


@fuzzed(
    '{"cells": [{"cell_type": "code", "id": "a", "source": ["b"], "outputs": []}], "nbformat": 4}',
    errors=ValueError,
    mutate=mutated_json,
)
def test_notebooks(text):
    parse_notebook(text)


@fuzzed(
    'model = "a/b"\n[models."c.d"]\nwindow = 1\ne = [{f = 2030-01-02}]\n',
    errors=ConfigError,
    hard=["a = " + "1" * 5000],
)
def test_settings_files(text):
    read_values(saved("config.toml", text))


@fuzzed('models."a-1.5".context_window', errors=ConfigError, hard=["a." * 3000 + "a"])
def test_settings_keys(text):
    parse_key(text)


@fuzzed('[[reply]]\ntext = "a"\ncalls = [{name = "b", arguments = {c = 1}}]\n', errors=ConfigError)
def test_mock_scripts(text):
    read_script(saved("script.toml", text))


@fuzzed("http://127.0.0.1:1/callback?code=a%20b&state=c#d", "code#state")
def test_pasted_logins(text):
    parse_pasted(text)


@fuzzed('diff --git a/b b/b\n--- a/b\n+++ "b/\\303\\251"\n@@ -1,2 +3,4 @@\n+token = "abc"\n-old\n')
def test_diffs_before_shipping(text):
    find_hazards(added_lines(text), str)


@fuzzed(
    'import a.b\nfrom . import c\nclass A(B):\n    """Doc."""\n    async def f(x): # g\n',
    "export default class A<T> { f(x: T) {} } /* g */\nconst h = (a) => `${b}`; require('c')\n",
    "#include <a.h>\npublic static List<T> f(int a) {\n}\npub fn g<'a>() {}\nimpl A for B {}\n",
    "# Title\nfunc (a *A) F() {}\nf() {\ncat <<EOF\nEOF\n}\nmodule A\n  def b; end\nend\n",
)
def test_outlines(text):
    for ending in "py", "ts", "go", "rs", "java", "cs", "kt", "c", "rb", "sh", "md":
        outline(text, language_of(f"a.{ending}"))


@pytest.mark.timeout(180 * ROUNDS)
async def test_netrc(kit, tmp_path, monkeypatch):
    sample = (
        '# Keys\nmachine api.x.com login apikey password "a\\"b"\nmacdef init\ncd a\n\n'
        "machine a.example\n  account c password d\ndefault login e password f\n"
    )
    file = tmp_path / "netrc"
    monkeypatch.setenv("NETRC", str(file))
    monkeypatch.delenv("X_BEARER_TOKEN", raising=False)
    kit.enable("x")
    connection = Connection("openai-compat", "https://api.x.com")
    saved(file, sample)
    assert require_token(kit.harness) == 'a"b'
    assert from_netrc(str(file), "a", connection)
    for text in cases_of("netrc", [sample], 150):
        saved(file, text)
        with watched(text, ToolError):
            from_netrc(str(file), "a", connection)
            require_token(kit.harness)


def lay_out_task(name, text):
    saved("w/a/b", "")
    task = find_task(str(saved(name, text)), Path.cwd())
    with tempfile.TemporaryDirectory(dir=".") as folder:
        task.lay_out(Path(folder, "project"))
        task.apply_patch(Path(folder, "project"))


@fuzzed(
    'version = 1\nprompt = "Do."\nworkspace = "w"\nneeds = ["sh"]\n[files]\n"a/c" = "d"\n'
    '[[checks]]\nname = "e"\nrun = "f"\nexpect = "g"\n[[patch]]\npath = "a/c"\nnew = "h"\n',
    errors=ConfigError,
)
def test_eval_tasks_in_toml(text):
    lay_out_task("task.toml", text)


@fuzzed(
    '{"version": 1, "prompt": "Do.", "workspace": "w", "files": {"a/c": "d"}, "checks": [{"name": '
    '"e", "run": "f", "expect": "g"}], "patch": [{"path": "a/c", "old": "d", "new": "h"}]}',
    errors=ConfigError,
    mutate=mutated_json,
)
def test_eval_tasks_in_json(text):
    lay_out_task("task.json", text)


@pytest.mark.timeout(180 * ROUNDS)
async def test_skill_arguments(kit):
    """With no shell plugin, an inline command is filled in and then refused."""
    body = "Do $ARGUMENTS, $0 `$1` \\$2 $ARGUMENTS[1] $old ${CLAUDE_EFFORT} $$ $FILE\n"
    body += "```\n$1\n```\n!`a '$1' $0`\n```!\nb $old\n```\n"
    typed = "one \"two three\" FILE='a b' c\\ d"
    kit.write(".harmless/skills/a/SKILL.md", "Do.")
    kit.enable("skills")
    session = await kit.session()
    plain = (await library_of(kit.harness)).by_name["a"]
    named = replace(plain, arguments=("old",), source=replace(plain.source, codex=True))
    assert "Do one" in await Expansion(session, plain, typed).of(body)
    pairs = [(text, typed) for text in cases_of("bodies", [body], 60)]
    pairs += [(body, text) for text in cases_of("arguments", [typed], 60)]
    for pair in [*pairs, ("`$1`" * 15_000, typed), (body, "a" * 400_000)]:
        for skill in plain, named:
            with watched(pair, HarmlessError):
                await Expansion(session, skill, pair[1]).of(pair[0])


@pytest.mark.parametrize("name", ["x" * 5000, "a/b/c", "a"], ids=["long", "in a file", "a folder"])
def test_a_task_names_the_file_that_it_cannot_write(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    check = {"name": "e", "run": "f", "expect": "g"}
    task = {"version": 1, "prompt": "Do.", "workspace": "w", "checks": [check], "files": {name: ""}}
    with pytest.raises(ConfigError, match=f"'{name[:20]}.* cannot be written"):
        lay_out_task("task.json", json.dumps(task))
