"""A rig's people, in a file beside it."""

from pathlib import Path

from harmless_hookspecs import Record, did_you_mean
from harmless_plumbing import channel_name
from harmless_team import (
    DamagedFile,
    Store,
    TeamError,
    UnknownName,
    check_name,
    locked,
    read_record,
    write_record,
)

SUFFIX = "@slack"


class Person(Record, frozen=True):
    name: str
    channel: str

    @property
    def address(self) -> str:
        return self.name + SUFFIX


class _People(Record, frozen=True):
    people: tuple[Person, ...] = ()
    version: int = 1


def list_people(store: Store, rig: str) -> tuple[Person, ...]:
    """In the order in which they were added."""
    path = _path(store, rig)
    try:
        people = read_record(path, _People).people
    except FileNotFoundError:
        return ()
    try:
        names = {check_name(person.name, "person") for person in people}
    except TeamError as error:
        raise DamagedFile(path, error) from None
    if len(names) != len(people):
        raise DamagedFile(path, "two people have one name")
    return people


def find_person(store: Store, rig: str, reference: str) -> Person:
    """By name, or by NAME@slack."""
    name, people = _name(reference), {person.name: person for person in list_people(store, rig)}
    if name not in people:
        raise UnknownName(
            f"The rig {rig} has no person {name}.{did_you_mean(name, people)} "
            f"See `harmless person list {rig}`."
        )
    return people[name]


def add_person(store: Store, rig: str, name: str, channel: str) -> Person:
    person, path = Person(_name(name), channel_name(channel)), _path(store, rig)
    with locked(path):
        people = list_people(store, rig)
        if any(each.name == person.name for each in people):
            raise TeamError(f"{person.address} is already recorded. To change it, remove it first.")
        write_record(path, _People((*people, person)))
    return person


def remove_person(store: Store, rig: str, name: str) -> Person:
    with locked(path := _path(store, rig)):
        person = find_person(store, rig, name)
        write_record(path, _People(tuple(p for p in list_people(store, rig) if p != person)))
    return person


def _name(reference: str) -> str:
    return check_name(reference.removesuffix(SUFFIX), "person")


def _path(store: Store, rig: str) -> Path:
    if not store.exists(rig):
        store.read(rig)  # Its refusal suggests the nearest name.
    return store.path(rig).with_suffix(".people.json")
