"""What a session looks like in the terminal."""

from .transcript import Transcript

__all__ = ["Transcript"]
