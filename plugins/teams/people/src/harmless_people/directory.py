"""A rig's people, in a file beside it."""

from harmless_hookspecs import Record
from harmless_plumbing import channel_name
from harmless_team import Registry, Store, TeamError, check_name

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

    def __post_init__(self) -> None:
        try:
            for person in self.people:
                check_name(person.name, "person")
        except TeamError as error:
            raise ValueError(error) from None


def list_people(store: Store, rig: str) -> tuple[Person, ...]:
    """In the order in which they were added."""
    return tuple(_people(store, rig).all().values())


def find_person(store: Store, rig: str, reference: str) -> Person:
    """By name, or by NAME@slack."""
    return _people(store, rig).find(_name(reference))


def add_person(store: Store, rig: str, name: str, channel: str) -> Person:
    person = Person(_name(name), channel_name(channel))
    if not is_a_persons(rig, person.address):
        raise TeamError(f"{person.address} would be a seat's address. Leave out the hyphen.")
    return _people(store, rig).add(person)


def is_a_persons(rig: str, address: str) -> bool:
    """A rig may be named slack. There, only its seats have a hyphen."""
    return address.endswith(SUFFIX) and not (f"@{rig}" == SUFFIX and "-" in address)


def remove_person(store: Store, rig: str, name: str) -> Person:
    return _people(store, rig).remove(_name(name))


def _name(reference: str) -> str:
    return check_name(reference.removesuffix(SUFFIX), "person")


def _people(store: Store, rig: str) -> Registry[Person]:
    if not store.exists(rig):
        store.read(rig)  # Its refusal suggests the nearest name.
    path = store.path(rig).with_suffix(".people.json")
    return Registry(path, _People, "person", f"harmless person list {rig}")
