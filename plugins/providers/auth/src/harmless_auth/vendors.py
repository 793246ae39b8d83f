"""The built-in flows, the hook that adds more, and finding the one for a connection."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from harmless_hookspecs import ConfigError, Connection, Harness, did_you_mean, hookspec, replace

from .flows import AuthSettings, Device, Flow, OtherProgram, origin

_GROK_CLIENT = "b1a00492-073a-47ea-816f-4c329264a828"


@hookspec
def register_logins(harness: Harness) -> Iterable[Flow]:
    """Add ways to sign in. Yours wins over a built-in one of the same name."""


def _grok_tokens(file: Any) -> dict[str, Any]:
    entry = file.get(f"https://auth.x.ai::{_GROK_CLIENT}") or file["https://accounts.x.ai/sign-in"]
    ends = entry.get("expires_at")
    return {
        "access_token": entry["key"],
        "refresh_token": entry.get("refresh_token"),
        "expires_at": datetime.fromisoformat(ends).timestamp() if ends else None,
    }


BUILT_IN = (
    Flow(
        "openai",
        "Sign in with ChatGPT",
        provider="openai",
        api="https://api.openai.com",
        issuer="https://auth.openai.com",
        authorize_url="/api/accounts/authorize",
        token_url="/api/accounts/oauth/token",
        redirect_uri="http://127.0.0.1:1455/auth/callback",
        client_id="dynamic_agent_client",
        scope="openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
        required_scope="chatgpt.tokens.use.direct",
        authorize_parameters={
            "agent_name_hint": "Harmless",
            "resource": "https://api.openai.com/v1",
        },
        token_parameters={"resource": "https://api.openai.com/v1"},
        issues_client=True,
        host_id_parameter="ext_agent_host_id",
        checks_identity=True,
    ),
    Flow(
        "openai-codex",
        "ChatGPT through the Codex backend",
        provider="openai-codex",
        api="https://chatgpt.com",
        issuer="https://auth.openai.com",
        authorize_url="/oauth/authorize",
        token_url="/oauth/token",
        redirect_uri="http://localhost:1455/auth/callback",
        client_id="app_EMoamEEZ73f0CkXaXp7hrann",
        scope="openid profile email offline_access",
        authorize_parameters={
            "id_token_add_organizations": "true",
            "codex_cli_simplified_flow": "true",
            "originator": "harmless",
        },
        account_claim=("https://api.openai.com/auth", "chatgpt_account_id"),
        device=Device("/api/accounts/deviceauth", "codex"),
        other_program=OtherProgram(
            "Codex CLI", "codex", "~/.codex/auth.json", lambda file: file["tokens"]
        ),
        notice="OpenAI publishes no terms for other programs' use of the Codex backend, and may "
        "end it at any time. The documented way is `harmless login openai`.",
    ),
    Flow(
        "xai",
        "Sign in with a Grok subscription",
        provider="xai",
        api="https://api.x.ai",
        issuer="https://auth.x.ai",
        authorize_url="/oauth2/authorize",
        token_url="/oauth2/token",
        redirect_uri="http://127.0.0.1:56121/callback",
        client_id=_GROK_CLIENT,
        scope="openid profile email offline_access grok-cli:access api:access",
        authorize_parameters={"referrer": "harmless"},
        device=Device("/oauth2/device/code", parameters={"referrer": "harmless"}),
        other_program=OtherProgram("Grok CLI", "grok", "~/.grok/auth.json", _grok_tokens),
        notice="xAI has not approved Harmless for use with a subscription, and its terms bar "
        "automated use that it has not authorised. Harmless gives its own name, but uses the Grok "
        "CLI's client id unless you set auth.flows.xai.client_id. xAI may refuse the login or "
        "restrict your account. An API key carries no such risk.",
    ),
    # Anthropic allows no other program its own client, so the user must supply one.
    Flow(
        "anthropic",
        "Sign in with your own OAuth client",
        provider="anthropic",
        api="https://api.anthropic.com",
        json_bodies=True,
    ),
)


async def all_flows(harness: Harness) -> dict[str, Flow]:
    flows = await harness.hooks.merge("register_logins", Flow, harness=harness)
    for name, changes in harness.settings(AuthSettings).flows.items():
        if name not in flows:
            raise ConfigError(
                f"auth.flows.{name} names no flow.{did_you_mean(name, flows)} The flows are: "
                f"{', '.join(flows)}."
            )
        flows[name] = replace(flows[name], **msgspec.to_builtins(changes))
    return flows


async def flow_for(harness: Harness, connection: Connection) -> Flow | None:
    for flow in (await all_flows(harness)).values():
        if flow.provider == connection.provider and origin(flow.api) == origin(connection.base_url):
            return flow
    return None
