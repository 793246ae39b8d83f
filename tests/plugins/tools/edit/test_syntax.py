import pytest


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit", "patch", "permissions")
    kit.settings["permissions.mode"] = "always-approve"


BREAKAGES = [
    ("a.py", "def f():\n    return (1)\n", "(1)", "(1", "Python syntax error, at line 2: '('"),
    ("a.py", "if a:\n    b\n    c\n", "    c", "  c", "at line 3: unindent"),
    ("a.py", "type A = int\n\n\nb = 1 + 2\n", "+ 2", "+ + * 2)", "line 4"),
    ("a.json", '{\n"a": 1,\n"b": 2\n}', ",", "", "JSON syntax error, at line 3"),
    ("package.json", '{"a": 1}', "1", "1,", "JSON"),
    ("tsconfig.json", '{\n// Why\n"a": [1,],\n}', "]", "", "JSON"),
    ("a.toml", "a = 1\nb = 2\n", "b", "a", "TOML syntax error, at line 2"),
    ("a.YML", "a: ${{ b }}\nc: d\n", "c: d", "c: d: e", "YAML syntax error, at line 2"),
    ("a.sh", "if a; then\n  touch ran\nfi\n", "fi\n", "", "shell syntax error, at line 3"),
    ("run", "#!/usr/bin/env bash\necho 'a'\n", "'a'", "'a", "shell"),
    ("a.js", "function f() {\n  g(`${a}`);\n}\n", "}\n", "", "more { than }"),
    ("a.ts", "const a: number = f(1);\n", "1)", "1))", "TypeScript syntax error, near line 1"),
    ("a.tsx", "const a = <b style={{ c: 1 }} />;\n", "}}", "}", "TypeScript"),
    ("a.go", "package a\n\nfunc f() {\n}\n", "}", "}\n}", "Go syntax error"),
    ("a.rs", "fn f() {\n    g([1]);\n}\n", "]", "", "Rust syntax error"),
    ("A.java", "class A {\n  void f() {}\n}\n", "{}", "{", "Java syntax error"),
]


@pytest.mark.parametrize(("name", "sound", "old", "new", "warning"), BREAKAGES)
async def test_the_edit_that_breaks_a_file_says_so_and_applies(kit, name, sound, old, new, warning):
    assert (await kit.call("write_file", path=name, content=sound)).text == f"Created {name}."
    result = await kit.call("replace", path=name, old_string=old, new_string=new)
    assert not result.is_error and "Warning: " in result.text and warning in result.text
    assert (kit.project / name).read_text() == (broken := sound.replace(old, new))
    assert "Warning" not in (await kit.call("write_file", path=name, content=f"{broken}\n")).text
    assert not (kit.project / "ran").exists()


SOUND = {
    "new.py": 'class A[T = int]:\n    a = f"{b["c"]}" + t"{d}"\ntry: pass\nexcept A, B: pass\n',
    "newer.py": "lazy import a\nb = [*c for c in a]\ntype B[\n*T = *tuple[int]] = T\n",
    "old.py": 'print "a"\n',
    "escape.py": 'a = "\\d"\n',
    "template.py": "{% if a %}\nimport {{ b }}\n{% endif %}\n",
    "comments.json": '{\n  // Why\n  "a": "//", /* b */\n}\n',
    "tsconfig.json": '{"a": [1,],}',
    ".editor/tasks.json": '{"a": 1,}',
    "lines.json": '{"a": 1}\n{"a": 2}\n',
    "template.json": '{"port": ${PORT}}',
    "huge.json": "9" * 5000,
    "huge.toml": f"a = {'9' * 5000}",
    "deep.json": "[" * 100_000,
    "new.toml": "a = {\n  b = 1,\n}\n",
    "tags.yaml": "a: !Ref b\n---\nc: *elsewhere\n",
    "helm.yaml": "{{- if .Values.a }}\nb: {{ .Values.b }}-c\n{{- end }}\n",
    "globs.sh": "shopt -s extglob\ncase a in @(b|c)) ;; esac\n",
    "other.sh": "#!/bin/zsh\nif [[ a ]] { b }\n",
    "flow.js": "function f(a: ?number): %checks { return a; }\n",
    "new.rs": "pub const trait A: [const] B {}\n",
    "notes.txt": "(((",
}


async def test_what_may_be_sound_draws_no_warning(kit, capfd):
    for name, text in SOUND.items():
        assert (await kit.call("write_file", path=name, content=text)).text == f"Created {name}."
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
async def test_a_mark_and_crlf_change_nothing(kit, codec):
    kit.write("a.json", "[\r\n1\r\n]\r\n".encode(codec))
    sound = await kit.call("replace", path="a.json", old_string="1", new_string="2")
    broken = await kit.call("replace", path="a.json", old_string="2", new_string="2 3")
    assert "Warning" not in sound.text and "JSON syntax error, at line 2" in broken.text


async def test_only_the_outcome_of_a_call_counts(kit):
    kit.write("a.py", "f(1)\n"), kit.write("b.py", "f(\n")
    edits = [{"old_string": "(", "new_string": "["}, {"old_string": ")", "new_string": "]"}]
    assert "Warning" not in (await kit.call("replace", path="a.py", edits=edits)).text
    body = "*** Update File: b.py\n*** Move to: c.py\n*** Add File: d.py\n+f("
    result = await kit.call("apply_patch", patch=f"*** Begin Patch\n{body}\n*** End Patch")
    assert ["Warning" in line for line in result.text.split("\n")] == [False, False, True]
