"""Seeded mutations of good input, and a watch for crashes and hangs.

FUZZ_ROUNDS gives each test that many times the cases, and FUZZ_SEED gives it other ones. With more
than one round, each part of each sample is also repeated at length, or replaced, in turn.
"""

import json
import os
import random
import re
import signal
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
SEED = os.environ.get("FUZZ_SEED", "0")
HANG_SECONDS = 2
"""Of processor time, so that a busy machine makes no difference."""
_LONG = 15_000

_PIECES = (
    *"\0\t\n\r \"'`\\/()[]{}<>*?!#$%&,-.:;=@^_|~+0",
    *("\r\n", "\n\n", "\ufeff", "\u2028", "\x85", "\x1b[", "\ud800", "\udcff", "é", "İ", "ß", "²"),
    *("٣", "\U0001f600", "\u0301", "-1", "1e999", "NaN", "null", "9" * 30, "9" * 5000, "\\u0000"),
    *("\\ud800", "\\U99999999", "---\n", "```\n", "&a ", "*a ", "[z-a]", "{1..99999999}", ".."),
)
_HARSH = (
    *(None, 1, 10**400, float("inf"), "\ud800", [{}], {"type": 1}),
    json.loads("[" * 600 + "]" * 600),
)
_VALUES = (
    *_HARSH,
    *(True, False, 0, -1, 1.5, 10**30, 1e308, float("nan")),
    *("", " ", "x", "\0", "../x", "x" * 5000, [], [None], [[]], ["x"], {}, {"": ""}),
)


def mutated_text(rng, samples):
    text = rng.choice(samples)
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        words = re.findall(r"\w+|\W", text) or [""]
        parts = rng.choice([words, words, text.splitlines(keepends=True) or [""]])
        start = rng.randrange(len(parts))
        end = start + rng.choice([0, 1, 1, 2, 4])
        old, piece, other = "".join(parts[start:end]), rng.choice(_PIECES), rng.choice(samples)
        match rng.randrange(12):
            case 0 | 1:
                new = ""
            case 2:
                new, end = "", len(parts)
            case 3 | 4:
                new = other[rng.randrange(len(other)) :][: rng.randrange(40)]
            case 5:
                new = rng.choice([old.upper(), old * 2])
            case 6 if len(text) < 2000:
                unit = rng.choice([old, piece, old + piece]) or " "
                new = unit * max(rng.choice([40, 40, 1100]) // len(unit), 1) + rng.choice(
                    ["", piece]
                )
            case _:
                new = piece
        text = "".join([*parts[:start], new, *parts[end:]])
    return text


def mutated_value(rng, value):
    """A copy of JSON with one part dropped, repeated or replaced."""
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.05:
        is_text = value and isinstance(value, str) and rng.random() < 0.4
        return mutated_text(rng, [value]) if is_text else rng.choice(_VALUES)
    copy = value.copy()
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    if (chance := rng.random()) < 0.08:
        del copy[key]
    elif chance < 0.16 and isinstance(copy, list):
        copy.insert(rng.randrange(len(copy)), copy[key])
    else:
        copy[key] = mutated_value(rng, copy[key])
    return copy


def mutated_json(rng, samples):
    if rng.random() < 0.3:
        return mutated_text(rng, samples)
    return json.dumps(mutated_value(rng, json.loads(rng.choice(samples))))


def swept_text(text):
    """Long repeats find slow patterns and deep recursion."""
    words, seen = re.findall(r"\w+|\W", text), set()
    for start, size in product(range(len(words)), (1, 2)):
        before, unit = "".join(words[:start]), "".join(words[start : start + size])
        if (shape := re.sub(r"[^\W\d]+", "a", before[-1:] + unit)) not in seen:
            seen.add(shape)
            yield before + unit * (_LONG // len(unit)) + "".join(words[start + size :])


def swept_value(value):
    yield from _HARSH
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            for changed in swept_value(value[key]):
                copy = value.copy()
                copy[key] = changed
                yield copy


def as_bytes(text):
    return text.encode(errors="surrogatepass")


def generators(name, cases):
    """One for each case, so that a case is the same whatever came before it."""
    return (random.Random(f"{SEED} {name} {number}") for number in range(cases * ROUNDS))


def cases_of(name, samples, cases, mutate=mutated_text):
    texts = [mutate(rng, samples) for rng in generators(name, cases)]
    for sample in samples if ROUNDS > 1 else ():
        texts += swept_text(sample)
        if mutate is mutated_json:
            texts += map(json.dumps, swept_value(json.loads(sample)))
    return texts


class _Hang(BaseException):
    pass


def _give_up(*_):
    raise _Hang(f"It took over {HANG_SECONDS} s.")


@contextmanager
def watched(given, errors=()):
    """Fail, showing the input, unless the block ends soon: well, or with one of these errors."""
    before = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    except errors as error:
        assert str(error).strip(), f"An error with no words, for {_shown(given)}"
    except (Exception, _Hang) as error:
        raise pytest.fail.Exception(f"{error!r:.300} for {_shown(given)}") from error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _shown(given):
    return re.sub(
        r"(.{1,60}?)\1{15,}", lambda m: f"<{m[1]} x{len(m[0]) // len(m[1])}>", ascii(given)
    )


def fuzzed(*samples, errors=(), cases=40, mutate=mutated_text, hard=()):
    """Make a test of a function that parses a text. It may write files in the current folder.

    The samples are good input. `hard` is input that is tried in every run, as it is.
    """

    def decorate(parse):
        @pytest.mark.timeout(180 * ROUNDS)
        def test(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            for sample in samples:
                parse(sample)
            for text in [*hard, *cases_of(parse.__name__, samples, cases, mutate)]:
                with watched(text, errors):
                    parse(text)

        return test

    return decorate


def saved(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(text))
    return path


def pieces(text):
    """The text as a stream might bring it."""
    size = len(text) // 20 + 1 + len(text) % 5
    return [text[start : start + size] for start in range(0, len(text), size)]
