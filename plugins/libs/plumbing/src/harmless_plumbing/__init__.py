"""What Harmless plugins share: locks, a JSON store and small helpers."""

from .arguments import with_paths
from .channels import channel_name
from .detaching import start_detached
from .figures import (
    COMPACTED,
    age_text,
    context_used,
    cost_text,
    last_reply,
    seconds_since,
    short_count,
    timestamp,
)
from .locks import Lock, is_locked
from .mentions import Attached, attach_mentions
from .named import inline_or_named, named_text
from .names import composed, is_name, twin_of
from .paths import (
    common_git_folder,
    file_stamp,
    git_branch,
    git_folder,
    git_text,
    private,
    real_path,
    text_or_empty,
)
from .progress import Progress
from .sessions import first_place, harness_in, known_cost, reopened, root_session, unwrapped
from .store import JsonFile
from .text import escaped_line, fenced, untrusted
from .tokens import EncryptedOrLocalUrl, netrc_entries, secret_variable
from .verbs import Shown, Verb, json_option, stacked, yes_option

__all__ = [
    "COMPACTED",
    "Attached",
    "EncryptedOrLocalUrl",
    "JsonFile",
    "Lock",
    "Progress",
    "Shown",
    "Verb",
    "age_text",
    "attach_mentions",
    "channel_name",
    "common_git_folder",
    "composed",
    "context_used",
    "cost_text",
    "escaped_line",
    "fenced",
    "file_stamp",
    "first_place",
    "git_branch",
    "git_folder",
    "git_text",
    "harness_in",
    "inline_or_named",
    "is_locked",
    "is_name",
    "json_option",
    "known_cost",
    "last_reply",
    "named_text",
    "netrc_entries",
    "private",
    "real_path",
    "reopened",
    "root_session",
    "seconds_since",
    "secret_variable",
    "short_count",
    "stacked",
    "start_detached",
    "text_or_empty",
    "timestamp",
    "twin_of",
    "untrusted",
    "unwrapped",
    "with_paths",
    "yes_option",
]
