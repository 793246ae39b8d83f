"""What the user has let one project's commands have. It is kept outside the project."""

from harmless_hookspecs import Harness, Value
from harmless_plumbing import JsonFile


class Shared(Value, frozen=True):
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Absolute, with links resolved. A folder stands for all that is in it."""
    version: int = 1

    @property
    def names(self) -> tuple[str, ...]:
        return self.variables + self.files


def record_of(harness: Harness) -> JsonFile[Shared]:
    path = harness.data_dir / "secrets" / f"{harness.project_key}.json"
    advice = "So no secret is shared. Mend it, or run `harmless secrets forget --all`."
    return JsonFile(path, Shared, advice=advice)


def read_shared(harness: Harness) -> Shared:
    return record_of(harness).read() or Shared()


def save_shared(harness: Harness, names: set[str]) -> None:
    files = {name for name in names if name.startswith("/")}
    record_of(harness).write(Shared(tuple(sorted(names - files)), tuple(sorted(files))))
