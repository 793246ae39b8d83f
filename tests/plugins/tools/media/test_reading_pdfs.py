from io import BytesIO

import psutil
import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
            for k, v in entries.items()
        }
    )


def pdf(*pages, password=None, repeat=1):
    writer = PdfWriter()
    for text in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET\n".encode() * repeat)
        page.replace_contents(content.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(buffer := BytesIO())
    return buffer.getvalue()


async def read(kit, data, **arguments):
    kit.write("a.pdf", data)
    return await kit.call("read_file", path="a.pdf", **arguments)


async def test_a_pdf_is_known_by_its_bytes_or_after_a_preamble_by_its_name(kit):
    for name, before in (("download", b""), ("a.pdf.1", b""), ("A.PDF", b"A preamble\n")):
        kit.write(name, before + pdf("Hello"))
        assert (await kit.call("read_file", path=name)).text.startswith("[Page 1 of 1]\nHello")


async def test_pages_are_read_in_plan_mode_too(kit):
    await kit.command("/plan")
    result = await read(kit, pdf("Hello", "", password=""))
    assert result.text.startswith("[Page 1 of 2]\nHello\n\n[Page 2 of 2]\n[No text.")


async def test_offset_and_limit_count_pages(kit):
    result = await read(kit, pdf("a", "b", "c"), offset=2, limit=1)
    assert result.text == "[Page 2 of 3]\nb\n\n[Pages 2-2. Continue with offset=3.]"


async def test_a_long_page_is_cut(kit):
    result = await read(kit, pdf("word " * 20_000, "next"))
    assert len(result.text) < 61_000
    assert "Cut after 60000" in result.text and result.text.endswith("offset=2.]")


@pytest.mark.parametrize(
    ("data", "offset", "words"),
    [
        (pdf("a", password="x"), 1, "is encrypted"),
        (pdf("a")[:200], 1, "is damaged"),
        (pdf("a"), 2, "the last page is 1"),
    ],
    ids=["encrypted", "damaged", "past the end"],
)
async def test_failures_are_named(kit, data, offset, words):
    result = await read(kit, data, offset=offset)
    assert result.is_error and words in result.text


async def test_a_slow_pdf_is_stopped(kit):
    kit.settings["media.pdf_timeout"] = 0.5
    before = set(psutil.Process().children())
    result = await read(kit, pdf("a", repeat=500_000))
    assert result.is_error and "limit of 0.5 s (media.pdf_timeout)" in result.text
    assert set(psutil.Process().children()) <= before
