"""What Harmless plugins share: locks, a JSON store and small helpers."""

from .channels import channel_name
from .figures import COMPACTED, context_used, cost_text, last_reply, short_count
from .locks import Lock, is_locked
from .netrc import netrc_entries
from .options import json_option, yes_option
from .paths import file_stamp, private, real_path
from .progress import Progress
from .store import JsonFile
from .times import timestamp

__all__ = [
    "COMPACTED",
    "JsonFile",
    "Lock",
    "Progress",
    "channel_name",
    "context_used",
    "cost_text",
    "file_stamp",
    "is_locked",
    "json_option",
    "last_reply",
    "netrc_entries",
    "private",
    "real_path",
    "short_count",
    "timestamp",
    "yes_option",
]
