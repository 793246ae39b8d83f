"""The Python engine: a program that prints what ripgrep would.

It is a process of its own because nothing else can stop a runaway regex, and it imports only
the standard library so that it starts quickly.

    scan.py SECONDS names|counts|lines BEFORE AFTER [i][m] PATTERN FILE...
"""

import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator

# Far more than is shown, so that a secret at the visible end is whole when it is masked.
LONGEST_LINE = 4000


def decoded(data: bytes) -> str:
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _hits(regex: re.Pattern[str], text: str, multiline: bool) -> Iterator[int]:
    """The index of each line that a match touches."""
    if not multiline:
        yield from (index for index, line in enumerate(_lines(text)) if regex.search(line))
        return
    line = counted = 0
    for found in regex.finditer(text):
        start, end = found.span()
        if start == len(text) and text[-1:] in "\n":
            return  # No line starts after the last line break.
        line, counted = line + text.count("\n", counted, start), start
        yield from range(line, line + text.count("\n", start, max(start, end - 1)) + 1)


def _print_lines(name: bytes, text: str, hits: set[int], before: int, after: int) -> None:
    lines, printed = _lines(text), 0
    for hit in sorted(hits):
        end = min(hit + after + 1, len(lines))
        for index in range(max(printed, hit - before), end):
            mark, line = b":" if index in hits else b"-", lines[index][:LONGEST_LINE].encode()
            sys.stdout.buffer.write(b"%s\0%d%s%s\n" % (name, index + 1, mark, line))
        printed = end


def main(
    seconds: str, wanted: str, before: str, after: str, modes: str, pattern: str, *names: str
) -> int:
    signal.alarm(int(seconds))  # In case Harmless is killed, and cannot end this process.
    multiline, status = "m" in modes, 0
    warnings.simplefilter("error", FutureWarning)  # Of set syntax that ripgrep reads otherwise.
    try:
        flags = re.MULTILINE | re.DOTALL if multiline else 0
        regex = re.compile(pattern, flags | (re.IGNORECASE if "i" in modes else 0))
    except (re.error, FutureWarning, OverflowError, RecursionError) as error:
        sys.stderr.write(f"regex error: {error}")
        return 2
    for name in names:
        try:
            with open(name, "rb") as file:
                text = decoded(file.read()).replace("\r\n", "\n")
        except OSError:
            status = 2
            continue
        hits = _hits(regex, text, multiline)
        if wanted == "lines":
            _print_lines(os.fsencode(name), text, set(hits), int(before), int(after))
        elif wanted == "counts":
            sys.stdout.buffer.write(b"%s\0%d\n" % (os.fsencode(name), len(set(hits))))
        elif next(hits, None) is not None:
            sys.stdout.buffer.write(os.fsencode(name) + b"\0")
        sys.stdout.flush()
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
