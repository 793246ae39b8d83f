"""What is generated from the source is up to date."""

import difflib
import inspect
from importlib import import_module

import hook_reference
import public_names
from declarations import exported, find

import harmless_hookspecs


def changes(file, text):
    lines = difflib.unified_diff(file.read_text("utf-8").splitlines(), text.splitlines(), n=0)
    return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))


def test_the_hook_reference_is_up_to_date():
    """Making it fails if a hook has no docstring, or uses a type that is not public."""
    found = changes(hook_reference.PAGE, hook_reference.page())
    assert not found, f"Run `python scripts/hook_reference.py`.\n{found}"


def test_the_contracts_reference_is_up_to_date_and_has_every_name():
    """Making it fails if a name has no docstring."""
    found = changes(hook_reference.NAMES_PAGE, page := hook_reference.names_page())
    assert not found, f"Run `python scripts/hook_reference.py`.\n{found}"
    for name in harmless_hookspecs.__all__:
        entry = page.split(f"### `{name}`\n")[1].split("\n#")[0]
        value = getattr(harmless_hookspecs, name)
        if isinstance(value, type):
            members = [*vars(value), *inspect.get_annotations(value)]
            assert [m for m in members if m[0] != "_" and m not in entry] == [], name


async def test_the_public_names_are_as_recorded():
    found = changes(public_names.SNAPSHOT, await public_names.snapshot())
    assert not found, (
        "A line that goes or changes may break other people's programs: see Compatibility in "
        f"docs/development.md. If none can break, run `python scripts/public_names.py`.\n{found}"
    )


def test_only_what_a_page_shows_is_recorded():
    assert public_names.shown("harmless_core.ListingGroup")
    assert public_names.shown("harmless undo --yes")
    assert not public_names.shown("harmless_team.ListingGroup")
    assert not public_names.shown("FUZZ_ROUNDS")


def test_each_public_name_imports_and_is_the_one_that_is_recorded():
    for package in set(public_names.PACKAGES) - {"harmless_harbor"}:  # `tox -e harbor` imports it.
        module = import_module(package)
        assert exported(package) == list(getattr(module, "__all__", [])), package
        for name in exported(package):
            value = getattr(module, name)
            is_ours = callable(value) and getattr(value, "__module__", "").startswith("harmless_")
            assert find(package, name) or not is_ours, f"The source of {package}.{name} is hidden."
