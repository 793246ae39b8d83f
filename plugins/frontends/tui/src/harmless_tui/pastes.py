"""Labels in the input, which stand for long pastes and for images."""

import os
import re
import shlex
from contextlib import suppress
from urllib.parse import unquote, urlsplit

_LABEL = re.compile(r"\[Paste #\d+: [\d,]+ (?:lines|characters)\]|\[Image #\d+\]")
_MOST_LINES, _MOST_CHARACTERS = 5, 800
_IMAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|bmp|tiff?)\Z")
# As terminals type a dropped file: quoted, or with its spaces escaped.
_DROPPED = re.compile(r"""(?<!\S)(?:'[/~][^'\n]+'|"[/~][^"\n]+"|(?:file:|[/~])(?:\\.|[^ \t\n])+)""")
_LONGEST_DROP = 20_000


class Pastes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._images: dict[str, str] = {}
        self._pasted_paths: set[str] = set()
        self._as_typed: dict[str, str] = {}
        self._recalled: set[str] = set()
        """The labels that stand for earlier prompts."""
        self._foreign: set[str] = set()
        """Text with an `@` that was not typed here, and may be a stranger's."""

    def collapse(self, text: str) -> str:
        """What to put in the input for pasted text."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.doubt(text)
        lines = text.removesuffix("\n").count("\n") + 1
        if lines <= _MOST_LINES and len(text) <= _MOST_CHARACTERS:
            return text
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        label = f"[Paste #{len(self._texts) + 1}: {size}]"
        self._texts[label] = text
        return label

    def remember(self, typed: str) -> str:
        """The text for the history, which `recall` gives back with its labels."""
        self._as_typed[text := self.expand(typed)] = typed
        return text

    def recall(self, text: str) -> str:
        """The same for an earlier prompt, whose mentions count even under a label."""
        if text in self._as_typed:
            return self._as_typed[text]
        self._recalled.add(shown := self.collapse(text))
        return shown

    def doubt(self, text: str) -> None:
        self._pasted_paths.update(_DROPPED.findall(text[:_LONGEST_DROP]))
        self._foreign.update(re.findall(r"@.*", text.replace("\\ ", " ").replace('@"', "@")))

    def is_users(self, path: str) -> bool:
        """Whether the user chose this path, so that attaching it needs no approval."""
        dropped = path in self._images.values()
        return dropped or not any(f"@{path}" in text for text in self._foreign)

    def image(self, path: str) -> str:
        label = f"[Image #{len(self._images) + 1}]"
        self._images[label] = path
        return label

    def dropped(self, pasted: str) -> str | None:
        """The labels for a paste that is nothing but the paths of images."""
        if len(pasted) > _LONGEST_DROP:
            return None
        paths = [_image_path(pasted.strip())]
        if not paths[0] and not _DROPPED.sub("", pasted).strip():
            paths = [_image_path(_unquoted(word)) for word in _DROPPED.findall(pasted)]
        return "".join(f"{self.image(path)} " for path in paths) if paths and all(paths) else None

    def expand(self, text: str) -> str:
        return _LABEL.sub(lambda found: self._texts.get(found[0]) or self._mention(found[0]), text)

    def prompt(self, typed: str) -> str:
        """An image keeps its label, since it comes with the prompt."""
        return _LABEL.sub(lambda found: self._texts.get(found[0], found[0]), typed)

    def mentions(self, typed: str) -> str:
        """The part of a prompt that may attach files, which the text of a long paste may not."""
        labels = self.labels(typed)
        labelled = (self._texts[it] if it in self._recalled else self._mention(it) for it in labels)
        words = _DROPPED.findall(typed[:_LONGEST_DROP])
        # Not every terminal marks a drop as a paste.
        typed_in = (word for word in words if word not in self._pasted_paths)
        paths = filter(None, (_image_path(_unquoted(word)) for word in typed_in))
        return " ".join([typed, *labelled, *(f'@"{path}"' for path in paths)])

    def labels(self, text: str) -> list[str]:
        return [it for it in _LABEL.findall(text) if it in self._texts or it in self._images]

    def _mention(self, label: str) -> str:
        return f'@"{self._images[label]}"' if label in self._images else label


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        return " ".join(shlex.split(word))
    return word


def _image_path(word: str) -> str:
    """Empty unless it is an image that exists."""
    path = unquote(urlsplit(word).path) if word.startswith("file:///") else word
    is_image = path.startswith(("/", "~/")) and _IMAGE.search(path) and '"' not in path
    return path if is_image and os.path.isfile(os.path.expanduser(path)) else ""
