import random

import pytest
from PIL import Image

from harmless_plumbing import attach_mentions


@pytest.fixture
async def attach(kit):
    kit.enable("read", "media", "permissions")
    kit.write("a.py", "".join(f"line {number}\r\n" for number in range(1, 301)))

    async def attach(text, *, by_user=True):
        return await attach_mentions(await kit.session(), text, lambda _: by_user)

    return attach


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("@a.py:253-277", 253, 277),
        ("see @a.py#L253-277.", 253, 277),
        ("(@a.py#L253-L277)", 253, 277),
        ('@"a.py"#253-277, please', 253, 277),
        ("@a.py:277-253", 253, 277),
        ("@a.py:290-400", 290, 300),
        ("@a.py:7:12: error", 7, 7),
    ],
)
async def test_a_range_attaches_those_lines(attach, typed, first, last):
    [note], _, receipts, _ = await attach(typed)
    lines = [line.split("\t")[1] for line in note.split("\n") if "\t" in line]
    assert lines == [f"line {number}" for number in range(first, last + 1)]
    span = f"lines {first}-{last}" if last > first else f"line {first}"
    assert receipts == [f"Attached a.py: {span}"]


async def test_each_mention_has_a_receipt(kit, attach):
    kit.write("my notes/b:2", "one\n")
    kit.write("empty", "")
    kit.write("big.txt", "word\n" * 9000)
    kit.write("wide.txt", "x" * 100_000)
    Image.new("RGB", (30, 20)).save(kit.project / "p.png")
    typed = (
        r"@a.py's @my\ notes/b:2 @my\ notes @empty @big.txt @wide.txt @p.png @a.pi"
        " me@a.py @/ @."
    )
    notes, images, receipts, _ = await attach(typed)
    assert (len(notes), len(images)) == (7, 1)
    assert receipts[5].startswith("Attached wide.txt: line 1. Cut: Line 1 is cut after")
    assert receipts[:5] + receipts[6:] == [
        "Attached a.py: 300 lines",
        "Attached my notes/b:2: 1 line",
        "Attached my notes: a listing of 1 name",
        "Attached empty: The file is empty",
        "Attached big.txt: lines 1-2000 of 9000. The rest was cut; the model can read it",
        "Attached p.png: PNG image, 30x20",
        "No such file, so sent as plain text: @a.pi",
    ]


async def test_the_users_word_is_approval_but_rules_hold(kit, attach):
    kit.settings |= {"permissions.deny": ["Read(no.txt)"], "permissions.ask": ["Read(ask.txt)"]}
    outside = kit.write(kit.project.parent / "outside.txt", "far")
    assert [*(await attach(f"@{outside}")).notes.values()] == [outside]
    assert not kit.questions
    kit.write("no.txt", "kept")
    kit.write("ask.txt", "kept")
    (kit.project / "link").symlink_to(outside.parent)
    for typed, by_user, why in [
        (f"@{outside}", False, "needs approval"),
        ("@link/outside.txt", True, "needs approval"),
        ("@no.txt", True, "denied"),
        ("@ask.txt", True, "needs approval"),
        ("@a.py:400", True, "last line is 300"),
    ]:
        notes, _, _, [failure] = await attach(typed, by_user=by_user)
        assert (notes, why in failure) == ({}, True), typed


async def test_no_text_breaks_it(attach):
    chance = random.Random(3)
    pieces = [
        "@",
        " @",
        '"',
        "\\",
        " ",
        "\0",
        "\ud800",
        "~",
        "~x",
        ":1",
        "#L",
        "-",
        "x" * 300,
        "\n",
    ]
    for _ in range(300):
        attached = await attach("".join(chance.choices(pieces, k=8)))
        assert not attached.images
