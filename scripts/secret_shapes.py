"""Rewrites the secrets plugin's token shapes from a clone of github.com/gitleaks/gitleaks.

python scripts/secret_shapes.py PATH/TO/gitleaks
"""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

TARGET = Path(__file__).parents[1] / "plugins/guards/secrets/src/harmless_secrets/gitleaks.json"

# These go by the words around a value, by a file's name, or match what is no secret.
_BY_CONTEXT = re.compile(r"(\(\?i\))?\[\\w\.-\]\{0,50\}\?")
_LEFT_OUT = {
    "aws-amazon-bedrock-api-key-short-lived",
    "curl-auth-header",
    "curl-auth-user",
    "facebook-access-token",
    "flutterwave-public-key",
    "gitlab-session-cookie",
    "jwt-base64",
    "private-key",
    "sidekiq-sensitive-url",
}
# The plugin looks for a keyword in the token itself.
_KEYWORDS = {"airtable-personnal-access-token": ["pat"]}
# Go's syntax as Python's, and without what matches any commit id, `s.someName` or a following `\n`.
_REWRITES = {
    r"""(?:[\x60'"\s;]|\\[nr]|$)""": r"(?![\w-])",
    r"\/\\_-]": r"\/_-]",
    r"""(?:[\x60'"\s;]|\\[nr]|$|\b)""": r"\b",
    r"""(?:$|[\\'"\x60\s<),])""": r"(?![\w-])",
    r"""(?:^|[\\'"\x60\s>=:(,)])""": r"(?<![\w-])",
    r"(?:[^\w-]|\z)": r"(?![\w-])",
    r"(?:[^a-zA-Z0-9+/]|\z)": r"(?![a-zA-Z0-9+/])",
    "[[:alnum:]]": "[A-Za-z0-9]",
    "|[a-fA-F0-9]{40})": ")",
    r"|s\.(?i:[a-z0-9]{24})": "",
}


def translated(pattern: str) -> str:
    for old, new in _REWRITES.items():
        pattern = pattern.replace(old, new)
    # Go's flag holds to the end of its group, and in these rules that group is the last.
    before, flag, after = pattern.partition("(?i)")
    if flag and before:
        after, depth = after.replace(flag, ""), 0
        for end, character in enumerate(after + ")"):
            if (depth := depth + (character == "(") - (character == ")")) < 0:
                pattern = f"{before}(?i:{after[:end]}){after[end:]}"
                break
    elif flag:
        pattern = flag + after.replace(flag, "")
    re.compile(pattern)
    return pattern


def main(clone: str) -> None:
    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *words], text=True)

    rules = {
        rule["id"]: [_KEYWORDS.get(rule["id"], rule["keywords"]), translated(rule["regex"])]
        for rule in tomllib.loads(git("show", "HEAD:config/gitleaks.toml"))["rules"]
        if not ("path" in rule or rule["id"] in _LEFT_OUT or _BY_CONTEXT.match(rule["regex"]))
    }
    source = f"https://github.com/gitleaks/gitleaks at {git('rev-parse', 'HEAD').strip()}"
    credit = {"source": source, "licence": git("show", "HEAD:LICENSE")}
    head = "".join(f"{json.dumps(key)}: {json.dumps(text)},\n" for key, text in credit.items())
    rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(rule)}" for name, rule in rules.items())
    TARGET.write_text(f'{{\n{head}"rules": {{\n{rows}\n}}}}\n')


if __name__ == "__main__":
    main(sys.argv[1])
