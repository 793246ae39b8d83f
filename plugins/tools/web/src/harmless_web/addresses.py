"""Which URLs and addresses may be reached."""

import asyncio
import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from harmless_hookspecs import Session, ToolError

Address = IPv4Address | IPv6Address

_LONGEST_URL = 8000
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python count these as global. The last is Azure's service for its own machines.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "3fff::/20", "168.63.129.16/32")))


def parse_url(text: str) -> httpx.URL:
    if len(text) > _LONGEST_URL:
        raise ToolError(f"the URL is over {_LONGEST_URL:,} characters.")
    try:
        url = httpx.URL(text.strip())
        if url.scheme not in ("http", "https") or not url.host:
            raise ToolError(f"{text!r:.200} is not a URL that starts with http:// or https://.")
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{text!r:.200} is not a valid URL: {error}") from None
    if url.userinfo:
        raise ToolError("the URL has a user name or a password in it. Leave that out.")
    name = url.raw_host.decode()
    if not (re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", name) or _literal(name)):
        raise ToolError(f"{name!r:.200} is not a valid host name.")
    if url.port is not None and not 0 < url.port < 65536:
        raise ToolError(f"{url.port} is not a valid port.")
    return url.copy_with(fragment=None)


def host_of(url: httpx.URL) -> str:
    """One spelling for each host, so that a rule about it cannot be dodged by another."""
    name = url.raw_host.decode().lower().rstrip(".")
    return str(_literal(name) or name)


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


def check_without_lookup(session: Session, host: str) -> None:
    """This comes before approval, when even a lookup would tell a name server too much."""
    address = _literal(host)
    if (address and not is_public(address)) or f".{host}".endswith(".localhost"):
        _require_rule(session, host)


async def checked_addresses(session: Session, host: str) -> list[Address]:
    """Where the host may be reached. Raises `socket.gaierror` if it is not found."""
    check_without_lookup(session, host)
    if address := _literal(host):
        return [address]
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))
    if not all(map(is_public, addresses)):
        _require_rule(session, host)
    return addresses


def _literal(host: str) -> Address | None:
    with suppress(ValueError):
        address = ip_address(host)
        return getattr(address, "ipv4_mapped", None) or address
    # The system also takes 127.1, 0x7f000001 and 2130706433 for addresses.
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host))
    return None


def _require_rule(session: Session, host: str) -> None:
    asked = {"session": session, "host": host}
    if any(session.harness.hooks.at_once("allows_private_host", asked, bool)):
        return
    rule = f"WebFetch(domain:{f'[{host}]' if ':' in host else host})"
    raise ToolError(
        f"{host} is on this machine or a private network, so nothing was sent to it. The user can "
        f"allow it with the rule {rule}. Do not try to reach it another way."
    )
