import codecs
import os
import random
import subprocess

import pytest

from harmless_hookspecs import Run, hookimpl, tool


@pytest.fixture(autouse=True)
def _plugins(kit):
    kit.enable("read", "edit", "permissions")
    kit.settings["permissions.mode"] = "always-approve"


async def edit(kit, before, old, new, **more):
    file = kit.write("f", before)
    result = await kit.call("replace", path="f", old_string=old, new_string=new, **more)
    return result, file.read_bytes()


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\nb\r\nc\n", "b", "x\ny", b"a\nx\r\ny\r\nc\n"),
        (b"a\nb\r\nc\n", "a\nb\nc\n", "A\nB\nC\n", b"A\nB\r\nC\n"),
        (b"a\nb\r\nc\n", "a\nb\nc\n", "b\nc\n", b"b\r\nc\n"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (codecs.BOM_UTF8 + b"a\n", "a", "b", codecs.BOM_UTF8 + b"b\n"),
        (b"caf\xe9 = 1\n", "1", "2", b"caf\xe9 = 2\n"),
        (b"a = '\xe9\x80'\n", "a = '\ufffd\ufffd'", "b = ['\ufffd\ufffd']", b"b = ['\xe9\x80']\n"),
        ("表 = 1\n".encode("shift-jis"), "= 1", "= 2", "表 = 2\n".encode("shift-jis")),
        (b"a.*b\n", ".*", "\\1\\n", b"a\\1\\nb\n"),
    ],
)
async def test_an_exact_edit_keeps_endings_and_encoding(kit, before, old, new, after):
    result, data = await edit(kit, before, old, new)
    assert data == after
    assert result.text.startswith("Updated f. Replaced at line") and "loose" not in result.text


async def test_says_when_it_mixes_encodings(kit):
    result, data = await edit(kit, b"caf\xe9 x", "x", "é")
    assert data == b"caf\xe9 \xc3\xa9" and "written as UTF-8" in result.text


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_utf16_keeps_its_mark_its_byte_order_and_its_endings(kit, codec, ending):
    def saved(text):
        return f"\ufeff{text}".replace("\n", ending).encode(codec)

    result, data = await edit(kit, saved("上\n🙂 b\nc"), "b\nc", "é\nx\nc")
    assert data == saved("上\n🙂 é\nx\nc")
    assert f"-🙂 b{ending}+🙂 é{ending}" in result.details["diff"]


def change(old, new, **more):
    return {"old_string": old, "new_string": new, **more}


async def test_several_edits_apply_in_order(kit):
    file = kit.write("f", "a\r\nb b\r\n")
    edits = [change("a", "x\ny"), change("y", "z"), change("b", "c", replace_all=True)]
    result = await kit.call("replace", path="f", edits=edits)
    assert file.read_bytes() == b"x\r\nz\r\nc c\r\n"
    assert result.text.endswith("Replaced at line 2. Replaced 2 occurrences at line 3.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"edits": [change("a", "x"), change("a", "y")]}, "in edit 2 old_string is not in f"),
        ({"edits": [change("a", "b"), change("b", "y")]}, "in edit 2 old_string occurs more"),
        ({"edits": [change("a", "x")], **change("b", "y")}, "not both"),
        ({"edits": []}, "old_string is missing"),
        ({"old_string": "a"}, "new_string is missing"),
    ],
)
async def test_if_one_edit_fails_none_is_made(kit, arguments, cause):
    file = kit.write("f", "a\nb\n")
    result = await kit.call("replace", path="f", **arguments)
    assert result.is_error and cause in result.text
    assert file.read_text() == "a\nb\n"


@pytest.mark.parametrize(
    ("old", "new", "after"),
    [
        ("1\tx = 1\n2\t\n3\tx = 1", "1\ta\n2\n3\tb\n7", "a\n\nb\n7\nend\n"),
        ("3\tx = 1\n", "y\n", "x = 1\n\ny\nend\n"),
        ("= 1\n4\tend", "= 2\n4\tend", "x = 1\n\nx = 2\nend\n"),
        ("     4→end", "     4→fin", "x = 1\n\nx = 1\nfin\n"),
    ],
)
async def test_line_numbers_that_were_copied_from_a_read_are_left_out(kit, old, new, after):
    result, data = await edit(kit, "x = 1\n\nx = 1\nend\n", old, new)
    assert data.decode() == after and "without the line numbers" in result.text


@pytest.mark.parametrize(
    ("before", "old"), [("a\nb\n", "1\tb"), ("2\tb\n", "1\tb"), ("7\tb\n", "1\t7\tb")]
)
async def test_line_numbers_that_might_mean_something_else_are_named(kit, before, old):
    result, data = await edit(kit, before, old, "1\tc")
    assert result.is_error and "Line numbers are no part of a file" in result.text
    assert data.decode() == before


async def test_new_text_that_has_line_numbers_is_written_with_a_doubt(kit):
    result, data = await edit(kit, "a\nb\n", "a\nb\n", "1\ta\n2\tc\n")
    assert data == b"1\ta\n2\tc\n" and "start with numbers" in result.text
    result = await kit.call("write_file", path="f", content="1\ta\n2\td\n")
    assert result.text == "Updated f."


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (
            "if a:  \r\n\tb()\r\nc \r\n",
            "if a:\n    b()",
            "if a:\n    if d:\n        b()",
            "if a:  \r\n\tif d:\r\n\t\tb()\r\nc \r\n",
        ),
        ("\t\tb()\n", "        b()\n", "    a:\n            b()\n", "\ta:\n\t\t\tb()\n"),
        ("    b()\n", "\tb()", "\tif a:\n\t\tb()", "    if a:\n        b()\n"),
        (
            "    a:\n        b\n",
            "a:\n    b",
            "a:\n    c:\n        b",
            "    a:\n        c:\n            b\n",
        ),
        ("a:\n    b\n", "a:\n  b", "a:\n  c:\n    b", "a:\n    c:\n        b\n"),
        ("\ta(x,\n", "    a(x,", "    a(x,\n      y)", "\ta(x,\n\t  y)\n"),
        ("# it\u2019s\nx\n", "# it's\nx", "# it's\ny", "# it\u2019s\ny\n"),
        ("a\n\tb\nc\n", "    b\n", "", "a\nc\n"),
        ("\tx = f(a)  \n\tg(b) # c\n", "f(a)\n    g(", "h(a)\n    k(", "\tx = h(a)\n\tk(b) # c\n"),
        ("x = 1 \ny\nz\n", "1\ny\n", "1\nw\n", "x = 1 \nw\nz\n"),
        ("\ta\n\tb  \n", "    a\n    b", "    a\n    c", "\ta\n\tc  \n"),
        ("a\r\nb", "b\n", "b\nc\n", "a\r\nb\r\nc"),
    ],
)
async def test_a_loose_match_takes_the_files_indentation_and_says_so(kit, before, old, new, after):
    result, data = await edit(kit, before, old, new)
    assert data.decode() == after and "was loose" in result.text


async def test_the_diff_of_a_loose_edit_shows_the_real_bytes(kit):
    result, _ = await edit(kit, "a\n\tb", "    b", "    c")
    unended = "\n\\ No newline at end of file\n"
    assert result.details["diff"] == (
        f"--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-\tb{unended}+\tc{unended}"
    )


@pytest.mark.parametrize(
    ("before", "old", "reason"),
    [
        ("x\ny\nx\n", "x", "more than once in f, at lines 1, 3."),
        ("aaa", "aa", "more than once in f, at line 1."),
        ("x\n" * 50, "x", "9, 10 and more."),
        ("\tx\ny\n\t\tx\n", "  x", "matches at lines 1, 3."),
        ("a\ndef total(cart):\n", "def totl(cart):", "at line 2:\ndef total(cart):"),
        ("z\none\ntwo!\nthree\n", "one\ntwo\nthree", "at line 2:\none\ntwo!\nthree"),
        ("z\nx = compute(alpha, beta) + much * more - text\n", "compute(alpha,beta)", "line 2:"),
        ("abc\n", "zzzzzz", "Nothing in it is similar"),
        ("a\n\n", "   ", "is not in f"),
        ("if a:\n\tb\nc\n", "    b\n    c", "nested differently"),
        ("a", "", "old_string is empty"),
        ("new", "new", "are the same"),
    ],
)
async def test_a_failed_match_writes_nothing_and_says_where_to_look(kit, before, old, reason):
    result, data = await edit(kit, before, old, "new")
    assert result.text.startswith("Error: ") and reason in result.text
    assert data.decode() == before


async def test_replace_all(kit):
    result, data = await edit(kit, "x\r\nxx\n", "x", "y\n", replace_all=True)
    assert data == b"y\r\n\r\ny\ny\n\n"
    assert result.text == "Updated f. Replaced 3 occurrences at lines 1, 2."


async def test_a_missing_file_is_not_guessed(kit):
    real = kit.write("config.py", "a")
    result = await kit.call("replace", path="confg.py", old_string="a", new_string="b")
    assert result.text.endswith("Close names: config.py")
    assert (os.listdir(kit.project), real.read_text()) == (["config.py"], "a")


async def test_a_file_over_the_limit_is_refused(kit):
    os.truncate(kit.write("f", "a" * 9000), 2 * 10**9)
    result = await kit.call("replace", path="f", old_string="a", new_string="b")
    assert "over the limit of 10 MB" in result.text


async def test_scattered_edits_of_a_large_file_give_a_bounded_and_tight_diff(kit):
    before = "".join(f"{n} {'old' if n % 9 == 0 else 'same'}\r\n" for n in range(50_000))
    result, data = await edit(kit, before, "old", "new\nline", replace_all=True)
    assert data.decode() == before.replace("old", "new\r\nline")
    diff = result.details["diff"]
    assert len(diff) < 21_000 and diff.endswith("left out.]\n")
    assert "\n-9 old\r\n+9 new\r\n+line\r\n 10 same\r\n" in diff


async def test_edits_in_one_reply_land_in_order_before_a_command(kit):
    @tool(effects=[Run("cat f", read_only=True)])
    def cat() -> str:
        return subprocess.check_output(["cat", "f"], cwd=kit.project, text=True)

    class Cat:
        @hookimpl
        def register_tools(self):
            return [cat]

    kit.add(Cat())
    kit.write("f", "a b")
    kit.model.calls_together(
        ("replace", {"path": "f", "old_string": "a", "new_string": "one"}),
        ("replace", {"path": "f", "old_string": "one b", "new_string": "one two"}),
        ("cat", {}),
    ).says("Done.")
    await kit.ask()
    assert [r.text for r in kit.results] == ["Updated f. Replaced at line 1."] * 2 + ["one two"]


def noise(rng, encoding, endings):
    pieces = ["a", " ", "\t", "é", "表", "€", "\x0c", "\u2028", "x\ry", *endings, *endings]
    return "".join(rng.choices(pieces, k=rng.randrange(30))).encode(encoding, "ignore")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "shift-jis", "gbk"])
async def test_text_copied_from_a_read_matches_and_no_other_byte_changes(kit, encoding):
    rng = random.Random(encoding)
    for _ in range(40):
        endings = rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
        start, middle, end = (noise(rng, encoding, endings) for _ in range(3))
        start += b"top" + endings[0].encode()
        file = kit.write("f", start + b"<<" + middle + b" >>" + end)
        shown = (await kit.call("read_file", path="f")).text
        old = shown[shown.index("<<") : shown.index(">>") + 2]
        await kit.call("replace", path="f", old_string=old, new_string=f"[[{old[2:-2]}]]")
        assert file.read_bytes() == start + b"[[" + middle + b" ]]" + end


@pytest.mark.parametrize("size", [8, 600])
async def test_git_can_apply_the_diff(kit, size):
    rng = random.Random(size)
    for _ in range(15):
        words = [f"{n}\n" for n in range(rng.choice([3, size * 2]))]
        lines = rng.choices(words, k=size)
        before = "".join(lines) + rng.choice(["", "end"])
        for _ in range(6):
            at = rng.randrange(len(lines))
            lines[at : at + rng.randrange(2)] = ["new\n", *rng.choices(words, k=rng.randrange(2))]
        after = "".join(lines) + rng.choice(["", "end"])
        name = f"f{rng.random()}"
        file = kit.write(name, before)
        await kit.call("read_file", path=name)
        diff = (await kit.call("write_file", path=name, content=after)).details["diff"]
        kit.write(name, before)
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=kit.project, check=True)
        assert file.read_text() == after
