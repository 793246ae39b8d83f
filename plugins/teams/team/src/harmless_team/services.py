"""Services: a process or a path that the team depends on. It is watched, and never touched."""

import os

from harmless_hookspecs import replace

from .names import TeamError, UnknownName, check_name, check_text, quoted
from .occupants import is_process_id
from .records import Rig, Service


def add_service(rig: Rig, name: str, ref: str) -> Rig:
    check_name(name, "service")
    if any(service.name == name for service in rig.services):
        raise TeamError(f"The rig {rig.name} already has a service {name}. Remove it first.")
    if not (is_process_id(ref) or os.path.isabs(check_text(ref, "service's path"))):
        raise TeamError(f"{quoted(ref)} names no service. Give a process id or an absolute path.")
    return replace(rig, services=(*rig.services, Service(name, ref)))


def remove_service(rig: Rig, name: str) -> Rig:
    others = tuple(service for service in rig.services if service.name != name)
    if others == rig.services:
        raise UnknownName(
            f"The rig {rig.name} has no service {quoted(name)}. "
            f"See `harmless team health {rig.name}`."
        )
    return replace(rig, services=others)
