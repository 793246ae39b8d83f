"""Whatever a model or a program writes gets a result or a clear error, and soon."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from fakes.fuzzing import as_bytes, fuzzed, mutated_json, pieces
from harmless_cmdline import analyse
from harmless_edit.document import Document
from harmless_edit.patch.chunks import apply_chunks
from harmless_edit.patch.grammar import parse
from harmless_edit.replacing import replace_text
from harmless_executables.finding import read_manifest
from harmless_hookspecs import ConfigError, HarmlessError, ToolError, printable, to_json
from harmless_iterate.critic import parse_grade
from harmless_iterate.documents import FOR_WORK
from harmless_local.forms import parse_calls
from harmless_local.stream_filter import StreamFilter
from harmless_publish.markup import markdown_to_html
from harmless_schedule.spec import parse_spec
from harmless_shell.cleaning import Cleaner
from harmless_slack.api import messages_of as slack_messages
from harmless_subagents import Agent
from harmless_telegram.api import messages_of as telegram_messages
from harmless_tree.globs import Selection, split_root
from harmless_tui.view.markdown import Markdown
from harmless_tui.view.page import Page
from harmless_web.addresses import parse_url
from harmless_workflows.checking import check
from harmless_workflows.syntax import ScriptError

SCHEMAS = {"read": {"properties": {"path": {"type": "string"}, "limit": {"type": "integer"}}}}
CODE = b"class A:\n    def one():\n        return 1\n\n    def two():\n        return 2\n"
MARKDOWN = (
    "# Title\n\nSome **bold _and_ `code`** with [a link](http://a.example/b) and ~~more~~ <b>.\n",
    "1. one\n   - two\n     > three\n\n```python\nx = 1\n```\n---\n- [x] ![done](a.png)\n",
    "| a | b |\n|:--|--:|\n| `1` | two \\| *three* |\n",
)


@fuzzed(
    '<think>Hm.</think>Yes.\n<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>',
    "<tool_call><function=read><parameter=limit>\n1\n</parameter></function></tool_call>",
    "<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
    '[TOOL_CALLS]read[CALL_ID]a1[ARGS]{"path": "a"}',
    '<|tool_call_start|>[read(path="a", limit=1, more={"a": [true]})]<|tool_call_end|>',
    '<|tool_calls_section_begin|>functions.read:0<|tool_call_argument_begin|>{"path": "a"}',
    '<|tool_call>call:read{path:<|"|>a<|"|>,limit:1}<tool_call|>',
    '```json\n[{"name": "read", "parameters": "{\\"limit\\": 1}"}]\n```',
    cases=300,
)
def test_tool_calls_in_text(text):
    stream_filter = StreamFilter()
    for piece in pieces(text):
        list(stream_filter.feed(piece))
    list(stream_filter.finish(lambda held: bool(parse_calls(held, SCHEMAS))))
    for call in parse_calls(stream_filter.held, SCHEMAS):
        json.dumps(call.arguments, allow_nan=False)


@fuzzed(
    "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ class A:\n     def one():\n"
    "-        return 1\n+        return 3\n@@\n-return 2\n+return 4\n*** End of File\n"
    "*** End Patch",
    "<<'EOF'\n*** Begin Patch\n*** Add File: c\n+new\n*** Delete File: d\n*** End Patch\nEOF",
    errors=ToolError,
    cases=300,
)
def test_patches(text):
    for operation in parse(text):
        assert operation.content[-1:] in ("", "\n")
        apply_chunks(Document("a", CODE), operation.chunks, str)


@fuzzed("return 1", "def two():\n    return 2\n", errors=ToolError)
def test_edits(text):
    replace_text(Document("a", CODE), text, f"{text} # new", False, str)
    replace_text(Document("a", as_bytes(text)), "return", "yield", True, str)


@fuzzed(
    '---\ndescription: Review\n---\n; Why\n(let a (agent "Look\\n\\u2026" :sandbox read-only))\n'
    '(let b (parallel (agent a :agent build :label "x") (agent "Two" :worktree "w")))\n'
    '(complete (join "\\n" a b))',
    errors=ScriptError,
    hard=["---\ndescription: \ud800\n---\n"],
    cases=300,
)
def test_workflow_scripts(text):
    check(text, "a.hw", {"build": Agent("build")}, 20)


@fuzzed(
    *("every 1h 30m", "in 2 days", "daily 08:00", "weekly mon,friday 09:00", "@monthly"),
    *("once 2031-04-05 02:30", "*/5 1-3,7 L feb *", "cron 0 9 * * 5#2", "0 0 LW * 1L"),
    errors=ConfigError,
    cases=300,
)
def test_schedules(text):
    now = datetime(2030, 3, 31, tzinfo=UTC)
    due = parse_spec(text).next(now, ZoneInfo("Europe/Paris"))
    assert due is None or due > now


@fuzzed(
    "cd src && A=1 git -C .. log -n3 | grep -e 'x y' > \"$HOME/out\" 2>&1; rm -rf {a,b}/*.o &",
    'for f in $(find . -name "*.py" -exec cat {} \\;); do sed -i s/a/b/ "${f%.py}"; done',
    "cat <<EOF | xargs -I{} sh -c 'echo $((1+2)) {1..3}'\n`date` $'\\x41\\u00e9'\nEOF",
    "f() { case $1 in a|b) [[ -f ~/x ]] ;; esac; }; if f; then timeout 5 env awk 1 <(ls); fi",
    hard=["git" + " -C a" * 3000],
    cases=100,
)
def test_shell_lines(text):
    analyse(text, "/nowhere")


@fuzzed(
    "src/**/*.{py,md}",
    "![[:alpha:]]?[^a-c]\\*.txt",
    "~/a/[id]/",
    errors=ToolError,
    hard=["{a,b}" * 9 + "/a" * 950],
    cases=150,
)
def test_search_globs(text):
    selection = Selection([split_root(text, "")[1]])
    selection.enters(("src", "a"))
    selection.takes(("src", "a" * 60, "a" * 60 + ".py"))


@fuzzed(
    "https://a.example:8080/b?c=d#e", "http://[::1]/", "http://bücher.example", errors=ToolError
)
def test_addresses(text):
    parse_url(text)


@fuzzed(
    json.dumps(
        {
            "scores": {dimension.name: 7.5 for dimension in FOR_WORK},
            "criteria": [{"number": 1, "met": True, "evidence": "Seen."}],
            "feedback": ["More."],
        }
    ),
    errors=ValueError,
    mutate=mutated_json,
)
def test_grades(text):
    assert 0 <= parse_grade(text, FOR_WORK, ["It works."]).total <= 10


@fuzzed(
    '{"name": "a", "version": "1", "delivers": ["mail"], "tools": [{"name": "b", "input_schema": '
    '{"type": "object", "properties": {"c": {"type": "string"}}, "required": ["c"]}}]}',
    errors=HarmlessError,
    mutate=mutated_json,
)
def test_manifests_of_executables(text):
    to_json(read_manifest(as_bytes(text).decode(errors="replace")))


@fuzzed("\x1b[1;31mred\x1b[0m\r\n10%\r100%\x08\n\x1b]0;title\x07é\n")
def test_output_of_commands(text):
    cleaner = Cleaner(str)
    cleaned = b"".join([*map(cleaner.feed, pieces(as_bytes(text))), cleaner.finish()])
    assert "\x1b" not in cleaned.decode()


@fuzzed(*MARKDOWN, cases=40)
def test_markdown_in_the_terminal(text):
    markdown = Markdown(Page(print, lambda: 60, colour=True, ascii_only=False))
    for piece in pieces(printable(text)):
        markdown.feed(piece)
    markdown.preview()
    markdown.finish()


@fuzzed(*MARKDOWN, errors=ConfigError, cases=40)
def test_markdown_for_pages_and_chats(text):
    slack_messages(text)
    telegram_messages(text)
    markdown_to_html(as_bytes(text).decode(errors="replace"))
