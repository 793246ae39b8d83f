"""Composing mail. What the person is shown and what is sent come from one value."""

import base64
import re
from collections.abc import Sequence
from email import policy
from email.message import EmailMessage
from typing import Annotated

from harmless_hookspecs import Act, Session, ToolError, Value, printable, replace, tool

from .api import SEND, Google, connected
from .reading import Message, fetch

_MOST_RECIPIENTS = 100
_LONGEST_SUBJECT = 500
_LONGEST_BODY = 100_000
_ATOM = r"[A-Za-z0-9!#$%&'*+/=^_`{|}~-]+"
_ADDRESS = rf"{_ATOM}(?:\.{_ATOM})*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
_MESSAGE_ID = r"<[!-;=?-~]{1,900}>"
_BREAKS = "[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
# Mail libraries decode what follows, so it could hide a line break.
_ENCODED_WORD = "=?"
_Addresses = Annotated[tuple[str, ...], "One address in each item."]
_ReplyTo = Annotated[str, "The id of the message that this answers. Its subject is then used."]


class Mail(Value, frozen=True):
    recipients: dict[str, str]
    subject: str
    body: str
    thread: str = ""
    references: tuple[str, ...] = ()

    def __str__(self) -> str:
        fields = self.recipients | {"Subject": self.subject}
        return "\n".join([*(f"{name}: {value}" for name, value in fields.items()), "", self.body])

    def for_gmail(self) -> dict[str, str]:
        # Refolding would encode a long Message-ID, which breaks the thread.
        message = EmailMessage(policy.SMTP.clone(refold_source="none"))
        for name, value in (self.recipients | {"Subject": self.subject}).items():
            message[name] = value
        if self.references:
            message.set_raw("In-Reply-To", self.references[-1])
            message.set_raw("References", "\r\n ".join(self.references))
        message.set_content(self.body, cte="quoted-printable")
        raw = base64.urlsafe_b64encode(message.as_bytes()).decode()
        return {"raw": raw} | ({"threadId": self.thread} if self.thread else {})


class _Draft(Value, frozen=True):
    id: str


def addresses(given: Sequence[str]) -> list[str]:
    """Without their names, with which one address could pass for another."""
    if len(given) > _MOST_RECIPIENTS:
        raise ToolError(f"that is more than {_MOST_RECIPIENTS} recipients.")
    found = []
    for text in given:
        named = rf'(?:"[^"]*" *|[^<>@"]*)<({_ADDRESS})>|({_ADDRESS})'
        match = len(text) < 500 and text.isprintable() and re.fullmatch(named, text.strip())
        if not match or _ENCODED_WORD in (address := match[1] or match[2]):
            raise ToolError(
                f"{text!r:.100} is not one address. Give each as its own item, such as "
                '"name@example.com".'
            )
        found.append(address)
    return found


async def compose(
    google: Google,
    to: Sequence[str],
    cc: Sequence[str],
    bcc: Sequence[str],
    subject: str,
    body: str,
    reply_to: str,
) -> Mail:
    lists = {"To": addresses(to), "Cc": addresses(cc), "Bcc": addresses(bcc)}
    if not to:
        raise ToolError("`to` needs at least one address.")
    if re.search(_BREAKS, subject) or _ENCODED_WORD in subject or len(subject) > _LONGEST_SUBJECT:
        raise ToolError(
            f"the subject must be one line of up to {_LONGEST_SUBJECT} characters, with no "
            f"{_ENCODED_WORD!r} in it."
        )
    if len(body) > _LONGEST_BODY:
        raise ToolError(f"the body is over {_LONGEST_BODY:,} characters. Shorten it.")
    recipients = {name: ", ".join(found) for name, found in lists.items() if found}
    mail = Mail(recipients, printable(subject.strip()), printable(body))
    if reply_to:
        return _as_reply(mail, await fetch(google, reply_to, "metadata"))
    if not mail.subject:
        raise ToolError("give a subject, or `reply_to`.")
    return mail


def _as_reply(mail: Mail, original: Message) -> Mail:
    """Gmail keeps a reply in its thread only if it has the thread's subject."""
    header = original.payload.header
    subject = printable(header("Subject")).replace(_ENCODED_WORD, "= ?")
    ids = re.findall(_MESSAGE_ID, f"{header('References')} {header('Message-ID')}")
    return replace(
        mail,
        subject=subject if subject.lower().startswith("re:") else f"Re: {subject}",
        thread=original.thread_id,
        references=tuple(one for one in ids[-20:] if _ENCODED_WORD not in one),
    )


async def _show_mail(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: str = "",
) -> str:
    async with connected(session.harness) as google:
        mail = await compose(google, to, cc, bcc, subject, body, reply_to)
        return f"From: {google.account.require().account}\n{mail}"


@tool(effects=[Act("save a draft in your mailbox", "network")], preview=_show_mail)
async def mail_draft(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: _ReplyTo = "",
) -> str:
    """Save a plain-text draft in Gmail, for the user to send. Nothing is sent."""
    async with connected(session.harness) as google:
        mail = await compose(google, to, cc, bcc, subject, body, reply_to)
        saved = await google.post(f"{google.mail}/drafts", _Draft, {"message": mail.for_gmail()})
    return f"Saved the draft {saved.id}. Nothing was sent. The user can send it from Gmail."


@tool(effects=[SEND], preview=_show_mail)
async def mail_send(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: _ReplyTo = "",
) -> str:
    """Send plain-text mail from the user's Gmail. They must approve it; unattended, draft it."""
    async with connected(session.harness) as google:
        mail = await compose(google, to, cc, bcc, subject, body, reply_to)
        sent = await google.post(f"{google.mail}/messages/send", Message, mail.for_gmail())
    return f"Sent to {', '.join(mail.recipients.values())}, as message {sent.id}."
