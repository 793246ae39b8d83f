"""The machines that this host knows."""

import os
from pathlib import Path

from harmless_hookspecs import Record, did_you_mean

from ..files import DamagedFile, locked, read_record, write_record
from ..names import TeamError, UnknownName, check_name


class Machine(Record, frozen=True):
    name: str
    directory: str

    def root(self) -> Path:
        """A folder that is gone is not made again: its disk may only be unmounted."""
        if not os.path.isdir(self.directory):
            raise TeamError(
                f"{self.directory} is not a folder, so it cannot hold the data of {self.name}. "
                "Mount or create it first."
            )
        return Path(self.directory).resolve()


class _Machines(Record, frozen=True):
    machines: tuple[Machine, ...] = ()
    version: int = 1


class Registry:
    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "machines.json"

    def machines(self) -> dict[str, Machine]:
        try:
            stored = read_record(self._path, _Machines).machines
        except FileNotFoundError:
            return {}
        machines = {machine.name: machine for machine in stored}
        if len(machines) != len(stored):
            raise DamagedFile(self._path, "two machines have one name")
        if not all(os.path.isabs(machine.directory) for machine in stored):
            raise DamagedFile(self._path, "a directory is not an absolute path")
        return machines

    def find(self, name: str) -> Machine:
        machines = self.machines()
        if check_name(name, "machine", hyphens=True) not in machines:
            raise UnknownName(
                f"There is no machine {name}.{did_you_mean(name, machines)} "
                "See `harmless machine list`."
            )
        return machines[name]

    def add(self, name: str, directory: str) -> Machine:
        machine = Machine(check_name(name, "machine", hyphens=True), os.path.normpath(directory))
        if not os.path.isabs(directory) or machine.root() == Path("/"):
            raise TeamError(
                f"{directory!r:.200} cannot be a machine's directory. "
                "Give the absolute path of that host's Harmless data."
            )
        with locked(self._path):
            if name in (machines := self.machines()):
                raise TeamError(f"The machine {name} is already recorded. Remove it first.")
            write_record(self._path, _Machines((*machines.values(), machine)))
        return machine

    def remove(self, name: str) -> Machine:
        self.find(name)
        with locked(self._path):
            machine = self.find(name)
            rest = tuple(each for each in self.machines().values() if each != machine)
            write_record(self._path, _Machines(rest))
        return machine
