import json
import random
import re
from base64 import b64encode

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from fakes.pictures import opened, picture


def saved(*cells):
    """As Jupyter saves it."""
    return nbformat.writes(new_notebook(cells=list(cells))) + "\n"


def plot(data=None):
    return new_output("display_data", {"image/png": b64encode(data or picture()).decode()})


TITLE = new_markdown_cell("# Café", id="title")
RAN = new_code_cell(
    "x = 1\nprint(x)", id="ran", execution_count=3, outputs=[new_output("stream", text="1\n")]
)
BOOK = saved(TITLE, RAN)
SAVINGS = {
    "plain": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: f"\ufeff{text}",
    "escaped": lambda text: json.dumps(json.loads(text), indent=2),
    "compact": lambda text: json.dumps(json.loads(text), separators=(",", ":")),
}


@pytest.fixture(autouse=True)
def _edits_allowed(kit):
    kit.settings["permissions.mode"] = "accept-edits"


@pytest.mark.parametrize("saving", SAVINGS.values(), ids=SAVINGS)
async def test_cells_are_read_and_replaced_however_the_file_was_saved(kit, saving):
    path = kit.write("a.IPYNB", saving(BOOK))
    assert (await kit.call("read_file", path="a.IPYNB")).text == (
        "[Cell 0, markdown, id title]\n# Café\n\n"
        "[Cell 1, code, id ran]\nx = 1\nprint(x)\n[Output]\n1"
    )
    result = await kit.call("notebook_edit", path="a.IPYNB", cell="ran", source="y\nz")
    assert result.text == "Updated a.IPYNB. Replaced cell 1 and cleared its outputs."
    assert path.read_bytes() == saving(saved(TITLE, new_code_cell("y\nz", id="ran"))).encode()


async def test_outputs_are_shown_and_bounded(kit):
    outputs = [
        plot(),
        plot(b"broken"),
        new_output("error", ename="KeyError", evalue="'a'", traceback=["\x1b[0;31mline 1\x1b[0m"]),
        new_output("display_data", {"text/html": "<b>"}),
        new_output("stream", text="x" * 5_000_000),
    ]
    kit.write("a.ipynb", saved(new_code_cell("f()", outputs=outputs)))
    result = await kit.call("read_file", path="a.ipynb")
    assert [opened(image).size for image in result.images] == [(40, 30)]
    for words in ("image 1]", "damaged", "KeyError: 'a'\nline 1\n", "text/html", "Cut after 4000"):
        assert words in result.text
    assert len(result.text) < 5000


async def test_paging_shows_each_cell_and_image_once(kit):
    chance = random.Random(3)
    cells = [
        new_code_cell("x" * chance.randrange(20_000), outputs=[plot()] * chance.randrange(4))
        for _ in range(30)
    ]
    kit.write("a.ipynb", saved(*cells))
    seen, images, offsets = [], 0, ["1"]
    while offsets:
        result = await kit.call("read_file", path="a.ipynb", offset=int(offsets[0]))
        assert len(result.text) < 61_000 and len(result.images) <= 8
        seen += map(int, re.findall(r"\[Cell (\d+)", result.text))
        images += len(result.images)
        offsets = re.findall(r"offset=(\d+)", result.text)
    assert (seen, images) == (list(range(30)), sum(len(cell.outputs) for cell in cells))


async def test_a_broken_notebook_is_read_as_text_and_not_edited(kit):
    path = kit.write("a.ipynb", broken := f"<<<<<<< HEAD\n{BOOK}")
    assert (await kit.call("read_file", path="a.ipynb")).text.startswith("1\t<<<<<<< HEAD\n2\t{")
    result = await kit.call("notebook_edit", path="a.ipynb", cell=0, source="x")
    assert "Mend it as text" in result.text and path.read_text() == broken


@pytest.mark.parametrize(("cell", "index"), [(0, 0), ("1", 1), ("0", 1)])
async def test_an_id_comes_before_an_index(kit, cell, index):
    path = kit.write("a.ipynb", saved(TITLE, new_code_cell("a", id="0")))
    await kit.call("notebook_edit", path="a.ipynb", cell=cell, source="new")
    nbformat.validate(book := nbformat.read(path, 4))
    assert [cell.source for cell in book.cells].index("new") == index


@pytest.mark.parametrize(
    ("path", "cell", "words"),
    [
        ("a.ipynb", 2, "Indexes run from 0 to 1"),
        ("a.ipynb", -1, "no cell -1"),
        ("a.ipynb", "titel", "Did you mean 'title'"),
        ("b.ipynb", 0, "does not exist"),
        ("a.py", 0, "not an .ipynb"),
    ],
)
async def test_a_miss_changes_nothing(kit, path, cell, words):
    book = kit.write("a.ipynb", BOOK)
    result = await kit.call("notebook_edit", path=path, cell=cell, source="x")
    assert result.is_error and words in result.text
    assert list(kit.project.iterdir()) == [book] and book.read_text() == BOOK


async def test_cells_that_moved_since_the_read_are_not_overwritten(kit):
    kit.write("a.ipynb", BOOK)
    await kit.call("read_file", path="a.ipynb")
    path = kit.write("a.ipynb", saved(RAN, TITLE))
    result = await kit.call("notebook_edit", path="a.ipynb", cell=0, source="x")
    assert "Read it again" in result.text and path.read_text() == saved(RAN, TITLE)


async def test_it_asks_with_a_diff_and_plan_mode_refuses(kit):
    kit.settings["permissions.mode"] = "ask"
    path = kit.write("a.ipynb", BOOK)
    kit.answer("yes", "yes")
    await kit.call("notebook_edit", path="a.ipynb", cell=0, source="First")
    assert re.search(r'\+ +"First"', repr(kit.questions[0]))
    await kit.command("/plan")
    assert (await kit.call("notebook_edit", path="a.ipynb", cell=0, source="Second")).is_error
    assert nbformat.read(path, 4).cells[0].source == "First"
