"""What providers share: HTTP, event streams, errors, encoding and the facts about models."""

from typing import TYPE_CHECKING

from .caching import CacheTime, cache_mark
from .catalogue import last_refresh, refreshed, vendor_models
from .client import WireClient
from .content import call_from, own_payload, safe_id, safe_name, token_count, user_content
from .downloads import download
from .encoding import Encoded, Json, encode, well_formed
from .endings import Stop, is_normal_end, stop_for
from .endpoint import read_options
from .failures import Refusal
from .images import ImageRoute, image_routes
from .models import default_effort, known_model, maker_of
from .naming import bare_name, nearest_relative, newest_of_line, plain_name
from .reading import Delta, Reader
from .searching import MOST_SEARCHES, Search
from .surcharges import at_tier, with_long_writes
from .transcript import Piece, Rendered, Transcript

if TYPE_CHECKING:  # For annotations alone, since its module is slow to import.
    from .transport import Answer as Answer

__all__ = [
    "MOST_SEARCHES",
    "CacheTime",
    "Delta",
    "Encoded",
    "ImageRoute",
    "Json",
    "Piece",
    "Reader",
    "Refusal",
    "Rendered",
    "Search",
    "Stop",
    "Transcript",
    "WireClient",
    "at_tier",
    "bare_name",
    "cache_mark",
    "call_from",
    "default_effort",
    "download",
    "encode",
    "image_routes",
    "is_normal_end",
    "known_model",
    "last_refresh",
    "maker_of",
    "nearest_relative",
    "newest_of_line",
    "own_payload",
    "plain_name",
    "read_options",
    "refreshed",
    "safe_id",
    "safe_name",
    "stop_for",
    "token_count",
    "user_content",
    "vendor_models",
    "well_formed",
    "with_long_writes",
]
