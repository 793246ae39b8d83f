"""Tasks as text."""

from collections.abc import Sequence

from harmless_hookspecs import Harness, printable

from .record import Task


def listing(tasks: Sequence[Task]) -> str:
    rows = (f"{t.id}  {t.status:<9}  {t.created_at[:19]}Z  {t.gist}" for t in tasks)
    return printable("\n".join(rows))


def details(harness: Harness, task: Task) -> str:
    def command(verb: str) -> str:
        runner = "" if task.runner == "local" else f" --runner {task.runner}"
        return harness.hint(f"harmless task {verb} {task.id}{runner}")

    facts = {
        "Task": task.id,
        "Status": task.status,
        "Prompt": task.gist,
        "Project": f"{task.repository} at {task.commit}" if task.repository else task.directory,
        "Session": task.session_id,
        "Deliver to": task.deliver,
        "Not delivered": task.delivery_error,
        "Not approved": ", ".join(task.unapproved),
        "Error": task.error,
        "Patch": task.patch and f"{command('status')} --patch | git apply",
        "To go on": task.status == "died" and command("retry"),
    }
    lines = [f"{name + ':':<15}{value}" for name, value in facts.items() if value]
    return printable("\n".join([*lines, "", task.result] if task.result else lines))
