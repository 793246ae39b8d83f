"""Reading a session's plugins and settings afresh."""

from contextlib import suppress

from harmless_hookspecs import HarmlessError, modes_of, pick_mode, shown_mode

from .tab import Tab


async def reload(tab: Tab, _: str = "") -> None:
    manager, old = tab.manager, tab.session
    if old.busy or tab.outbox.sending or len(tab.jobs) > 1:
        raise HarmlessError("The session is working. Type /reload once it has finished.")
    harness = await old.harness.reopen(old.harness.project)
    try:
        # A mistake in the settings shows here, while the old session is still open.
        await (await harness.new_session()).close()
    except BaseException:
        await harness.close()
        raise
    manager.harnesses.append(harness)
    mode = shown.name if (shown := shown_mode(old)) else ""
    model, effort, kept = tab.status.model, old.effort, bool(old.transcript)
    await old.close()
    session = await (harness.resume_session(old.id) if kept else harness.new_session())
    fresh = manager.adopt(session)
    manager.tabs.remove(tab)
    fresh.draft, fresh.outbox.queue = tab.draft, tab.outbox.queue
    if tab.shown:
        manager.tab = fresh
    fresh.view.options = tab.view.options
    # Opening a session applies the flags again, and an empty one had no log to keep its choices.
    if model and tab.chose_model:
        with suppress(HarmlessError):
            await session.use(str(model), effort)
    fresh.chose_model = tab.chose_model
    flags = {held.key for held in harness.restrictions().settings if held.source == "flag"}
    is_lost = flags & {"permissions.mode", "plan.start"} or (not kept and mode != "ask")
    if is_lost and mode in modes_of(session):
        pick_mode(session, mode)
    fresh.watch(replay=False)
    count = sum(plugin.status == "loaded" for plugin in harness.plugins)
    fresh.print(f"Reloaded the settings and {count} plugins.")
    manager.greet(fresh)
    fresh.outbox.advance()
