"""What Harmless plugins share: locks, a JSON store and small helpers."""

from .locks import Lock, is_locked
from .options import json_option, yes_option
from .paths import file_stamp, private, real_path
from .store import JsonFile
from .times import timestamp

__all__ = [
    "JsonFile",
    "Lock",
    "file_stamp",
    "is_locked",
    "json_option",
    "private",
    "real_path",
    "timestamp",
    "yes_option",
]
