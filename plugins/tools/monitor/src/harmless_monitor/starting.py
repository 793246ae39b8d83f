"""Starting and stopping a session's watches."""

from harmless_hookspecs import Session, StateKey, ToolError, require_plugin
from harmless_shell import find_job, start_job

from .matching import Matcher
from .settings import WATCHES, MonitorSettings
from .sources import FileSource, JobSource, Source
from .watch import Watch

# Saved, so that an id in the history never names another monitor after a resume.
_COUNT = StateKey[int]("monitor.started", int, int, "session")


async def start(
    session: Session,
    pattern: str,
    path: str | None,
    command: str | None,
    shell: str | None,
    network: bool,
) -> str:
    matcher = Matcher(pattern, session.harness.scrub)
    limit = session.harness.settings(MonitorSettings).max_monitors
    if len(session.state(WATCHES).get()) >= limit:
        raise ToolError(
            f"the limit of {limit} monitors is reached (monitor.max_monitors). "
            f"Stop one with monitor_stop.\n{_listing(session)}"
        )
    source: Source
    if path:
        source = FileSource(session.resolve(path))
    elif command:
        require_plugin(session.harness, "shell")
        source = JobSource(await start_job(session, command, network=network), owned=True)
    else:
        job = find_job(session, shell or "")
        if not job.running:
            raise ToolError(f"{job.id} is over ({job.status}). shell_output has its output.")
        source = JobSource(job, owned=False)
    count = session.state(_COUNT)
    count.set(count.get() + 1)
    watch = Watch(session, f"monitor{count.get()}", source, matcher)
    return f"{watch.id} is watching {source.name}. {source.remark}Matching lines will wake you."


async def stop(session: Session, watch_id: str) -> str:
    for watch in session.state(WATCHES).get():
        if watch.id in (watch_id, f"monitor{watch_id}"):
            await watch.stop()
            return "\n".join([f"Stopped {watch.id}.", *watch.take()])
    raise ToolError(f"no monitor {watch_id!r} is running.\n{_listing(session)}")


def _listing(session: Session) -> str:
    watches = session.state(WATCHES).get()
    return "\n".join(f"{w.id}: {w.source.name}" for w in watches) or "Nothing is being watched."
