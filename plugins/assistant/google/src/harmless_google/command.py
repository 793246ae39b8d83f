"""`harmless connect google` and `harmless disconnect google`"""

import click

from harmless_hookspecs import CommandContext, ConfigError, printable

from . import tools_for
from .api import GoogleSettings, account_of


@click.command("google")
@click.option("--read-only", is_flag=True, help="Ask only to read mail and the calendar.")
@click.pass_obj
async def connect(context: CommandContext, read_only: bool) -> None:
    """Connect Gmail and Google Calendar."""
    harness = context.harness
    harness.require_valid_settings()
    settings = harness.settings(GoogleSettings)
    if not (settings.client_id.strip() and settings.client_secret.strip()):
        raise ConfigError(
            "Google needs an OAuth client of your own. Make one of the type Desktop app at "
            "console.cloud.google.com, and set google.client_id and google.client_secret. "
            "`harmless help google` has the steps."
        )
    login = await account_of(harness, read_only=read_only).sign_in(context)
    names = ", ".join(one.name for one in tools_for(login.scope))
    has = f"The model has {names}." if names else "You granted no access, so it has no tools."
    context.print(f"Connected {printable(login.account) or 'Google'}. {has}")


@click.command("google")
@click.pass_obj
async def disconnect(context: CommandContext) -> None:
    """Forget the Google account's tokens."""
    if await account_of(context.harness).forget():
        context.print("Forgot it. To revoke the grant too, visit myaccount.google.com/connections.")
    else:
        context.print("Google is not connected.")
