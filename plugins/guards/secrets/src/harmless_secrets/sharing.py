"""What the user has let one project's commands have. It is kept outside the project."""

from harmless_hookspecs import Harness, Value, is_inside
from harmless_plumbing import JsonFile


class Shared(Value, frozen=True):
    variables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Absolute, with links resolved. A folder stands for all that is in it."""
    project: str = ""
    """Where the project was then. Empty for where it first was."""
    version: int = 1

    @property
    def names(self) -> tuple[str, ...]:
        return self.variables + self.files


def record_of(harness: Harness) -> JsonFile[Shared]:
    path = harness.data_dir / "secrets" / f"{harness.project_key}.json"
    advice = "So no secret is shared. Mend it, or run `harmless secrets forget --all`."
    return JsonFile(path, Shared, advice=advice)


def read_shared(harness: Harness) -> Shared:
    shared = record_of(harness).read() or Shared()
    was = shared.project or str([*harness.former_folders, harness.project][0])
    files = (
        str(harness.project) + file.removeprefix(was) if is_inside(file, [was]) else file
        for file in shared.files
    )
    return Shared(shared.variables, tuple(files)) if was != str(harness.project) else shared


def save_shared(harness: Harness, names: set[str]) -> None:
    files = {name for name in names if name.startswith("/")}
    shared = Shared(tuple(sorted(names - files)), tuple(sorted(files)), str(harness.project))
    record_of(harness).write(shared)
