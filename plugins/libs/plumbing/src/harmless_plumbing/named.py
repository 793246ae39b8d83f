"""The text of a file that a flag names."""

from harmless_hookspecs import ConfigError

_LARGEST = 1_000_000


def named_text(path: str) -> str:
    """From where the command was typed. It may be a pipe, such as the shell's `<(...)`."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(_LARGEST + 1)
    except OSError as error:
        raise ConfigError(f"{path:.200} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > _LARGEST:
        raise ConfigError(f"{path} is over 1 MB. Shorten it.")
    return text


def inline_or_named(value: str) -> str:
    """For a flag that takes a JSON object, or the file that holds one."""
    return value if value.lstrip().startswith("{") else named_text(value)
