"""One attempt at a task: check it out, run the prompt, and take the patch."""

import asyncio
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harmless_core import write_private
from harmless_hookspecs import HarmlessError, Harness, Restrictions, Session, printable
from harmless_plumbing import Progress
from harmless_process import GitError, GitFailed, run_git
from harmless_tasks import run_task

from .payloads import Order, Report, check_allowed, check_commit, check_url, narrowed, task_of
from .settings import TemporalSettings

# Temporal refuses a payload of 2 MB, and these share one.
_LARGEST_PATCH = 1_200_000
_LONGEST_REPLY = 50_000
_LONGEST_LOG = 8000
# Spelt out, so that no setting of the worker's git gives a patch that does not apply.
_DIFF = (
    "-c",
    "core.quotePath=true",
    "diff-index",
    "--cached",
    "--patch",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
)


class _Tail(io.StringIO):
    def __init__(self, harness: Harness, report: Report) -> None:
        super().__init__()
        self._harness, self._report = harness, report

    def write(self, text: str) -> int:
        self._report.log = self._harness.scrub(self._report.log + text)[-_LONGEST_LOG:]
        return len(text)


async def attempt(harness: Harness, own: Restrictions, order: Order, report: Report) -> None:
    """Fill in the report. What another attempt might mend is raised instead."""
    settings = harness.settings(TemporalSettings)
    check_url(order.repository)
    check_commit(order.commit)
    check_allowed(order.repository, settings.repositories)
    progress = Progress(_Tail(harness, report))
    progress.say(f"Attempt {report.attempts} began on {report.worker}.")

    def opened(session: Session) -> None:
        report.session_id = session.id
        session.subscribe(progress)

    with _folders(harness) as (folder, private):
        checkout = Checkout(harness, folder, private)
        task = task_of(order, report, "running").changed(
            directory=str(folder), restrictions=narrowed(own, order.limits)
        )
        try:
            async with asyncio.timeout(settings.task_timeout) as deadline:
                await checkout.fetch(order.repository, order.commit)
                task = await run_task(harness, task, opened)
        except TimeoutError:
            if not deadline.expired():
                raise
            error = f"It ran past the worker's temporal.task_timeout, {settings.task_timeout}."
            task = task.changed(error=error, exit_code=3)
        report.result = _shortened(task.result, _LONGEST_REPLY)
        report.error = _shortened(task.error, _LONGEST_LOG)
        report.exit_code, report.unapproved = task.exit_code, list(task.unapproved)
        try:
            if report.session_id:
                report.patch = _fitting(harness, report.session_id, await checkout.patch()) or None
        except HarmlessError as error:
            report.error = "\n".join(filter(None, (report.error, str(error))))
            report.exit_code = 1


@contextmanager
def _folders(harness: Harness) -> Iterator[tuple[Path, Path]]:
    """The second is in the data folder, where guards and the sandbox let no task write."""
    (records := harness.data_dir / "temporal").mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix="harmless-task-", ignore_cleanup_errors=True) as folder,
        TemporaryDirectory(prefix="git-", dir=records) as private,
    ):
        yield Path(folder).resolve(), Path(private).resolve()


def _shortened(text: str | None, limit: int) -> str | None:
    if text and len(text) > limit:
        return f"{text[:limit]}\n[Cut here. The session on the worker has the rest.]"
    return text


def _fitting(harness: Harness, session_id: str, patch: str) -> str:
    if len(json.dumps(patch)) > _LARGEST_PATCH:
        write_private(path := harness.data_dir / "temporal" / f"{session_id}.patch", patch.encode())
        raise HarmlessError(f"The patch is too large for Temporal. It is on the worker, in {path}.")
    return patch


class Checkout:
    """The task gets a repository of its own in `folder`, which it may commit to or break.

    The patch is made with another, in `private`, so that nothing which the task writes to `.git`
    is run by the worker.
    """

    def __init__(self, harness: Harness, folder: Path, private: Path) -> None:
        self._harness, self._folder, self._private = harness, folder, private
        self.commit = ""

    async def fetch(self, url: str, commit: str) -> None:
        fetch = ("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--")
        await run_git(self._harness, self._private, "init", "--quiet", "--bare", "--template=")
        try:
            await self._privately(*fetch, url, commit)
        except GitFailed as error:
            raise GitError(
                f"The worker could not fetch {commit} from {url}. Check the URL, and that the "
                f"commit is pushed and its hash is whole. Git said:\n{error.said}"
            ) from None
        self.commit = (await self._privately("rev-parse", "FETCH_HEAD^{commit}")).decode().strip()
        await self._privately("read-tree", self.commit)
        for words in (
            ("init", "--quiet", "--template="),
            (*fetch, self._private.as_uri(), self.commit),
            ("checkout", "--quiet", "--detach", self.commit),
        ):
            await run_git(self._harness, self._folder, *words)

    async def patch(self) -> str:
        """For `git apply`: every change, committed or not, but for new files that are ignored."""
        await self._privately("add", "--all", "--", ".", *await self._without_submodules())
        # As text, because the binary form of a patch would hide a key from this check.
        plain = (await self._privately(*_DIFF, "--text", self.commit)).decode(errors="replace")
        if self._harness.scrub(plain) != plain:
            raise HarmlessError("The changes hold one of the worker's keys, so no patch was sent.")
        readable = await self._changes()
        if all(map(_is_plain, readable)):
            return "".join(readable)
        # CRLF, escapes and other encodings would not survive JSON and a terminal as text.
        (attributes := self._private / "info" / "attributes").parent.mkdir(exist_ok=True)
        attributes.write_text("* -diff\n")
        pairs = zip(readable, await self._changes(), strict=True)
        attributes.unlink()
        return "".join(text if _is_plain(text) else binary for text, binary in pairs)

    async def _changes(self) -> list[str]:
        """The patch, file by file."""
        patch = await self._privately(*_DIFF, "--binary", self.commit)
        return re.split(r"(?m)^(?=diff --git )", patch.decode(errors="surrogateescape"))

    async def _without_submodules(self) -> list[str]:
        """Git would look into each with the settings that it finds there."""
        entries = (await self._privately("ls-files", "--stage", "-z")).split(b"\0")
        paths = (entry.partition(b"\t")[2] for entry in entries if entry.startswith(b"160000"))
        return [f":(exclude,literal){path.decode(errors='surrogateescape')}" for path in paths]

    async def _privately(self, *words: str) -> bytes:
        variables = {"GIT_DIR": str(self._private), "GIT_WORK_TREE": str(self._folder)}
        return await run_git(self._harness, self._folder, *words, variables=variables)


def _is_plain(text: str) -> bool:
    return printable(text) == text
