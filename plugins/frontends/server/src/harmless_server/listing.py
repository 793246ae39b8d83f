"""The routes that only read."""

import json
from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request

from harmless_hookspecs import NOBODY, Answer, CommandContext, HarmlessError, Question
from harmless_identities import list_identities

from .hub import Hub, Profile
from .models import (
    Command,
    Commands,
    Identity,
    Models,
    Offer,
    Profiles,
    SessionRow,
    Sessions,
    Snapshot,
    shown,
)
from .slash import remote_commands

router = APIRouter(prefix="/v1")


async def _profile(request: Request, profile: str | None = None) -> Profile:
    hub: Hub = request.app.state.hub
    return await hub.profile(profile)


Chosen = Annotated[Profile, Depends(_profile)]


@router.get("/profiles")
async def profiles(request: Request) -> Profiles:
    hub: Hub = request.app.state.hub
    rows = [Identity.model_validate(found) for found in await list_identities(hub.harness)]
    project = (await hub.profile(None)).harness.project.name
    return Profiles(profiles=rows, default=hub.default, project=project)


@router.get("/models")
async def models(profile: Chosen) -> Models:
    """What `harmless models --json` lists, since that knows which connections are set up."""
    harness, default = profile.harness, None
    printed: list[str] = []
    command = (await harness.commands())["models"]()
    context = CommandContext(harness, None, printed.append, _ask_nobody)
    with command.make_context("models", ["--json"], obj=context) as parsed:
        listing = command.invoke(parsed)
    await listing
    with suppress(HarmlessError):
        default = str(await harness.find_model())
    providers = [
        Offer(name=offer["connection"], models=sorted(offer["models"]), error=offer["error"])
        for offer in json.loads("".join(printed))
        if offer["status"] != "skipped"
    ]
    return Models(providers=providers, default=default)


@router.get("/commands")
async def commands(request: Request, profile: Chosen) -> Commands:
    offered = await remote_commands(profile.harness, request.app.state.hub.settings)
    return Commands(commands=[Command(name=n, help=offered[n].summary()) for n in sorted(offered)])


@router.get("/sessions")
async def sessions(profile: Chosen, limit: Annotated[int, Query(ge=0)] = 200) -> Sessions:
    rows = []
    for summary in profile.summaries()[:limit]:
        live = profile.conversations.get(summary.id)
        busy, waiting = bool(live and live.busy), bool(live and live.questions.waiting)
        rows.append(SessionRow(**msgspec.structs.asdict(summary), busy=busy, waiting=waiting))
    return Sessions(sessions=rows)


@router.get("/sessions/{id}")
async def session(profile: Chosen, id: str) -> Snapshot:
    if conversation := profile.live(id):
        return conversation.snapshot()
    stored = profile.stored(id)
    return Snapshot(
        session=stored.summary.id,
        profile=profile.name,
        title=stored.summary.title,
        model=stored.summary.model,
        usage=stored.summary.usage,
        messages=[shown(profile.harness, message) for message in stored.transcript],
    )


async def _ask_nobody(_: Question) -> Answer:
    return NOBODY
