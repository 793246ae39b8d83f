"""What counts as a secret, and what does not."""

import base64
import json
import random
import re
import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmless_secrets import shapes
from harmless_secrets.teaching import mask_unknown

RANDOM = random.Random(5)
VALUE = "q7Zr2xLp9Wm4Tk8v"


def invented(length, letters=string.ascii_letters + string.digits * 3):
    return "".join(RANDOM.choices(letters, k=length))


@pytest.fixture
def kit(kit):
    kit.enable("secrets", "read")
    return kit


async def withheld(kit):
    session = await kit.session()
    return (
        await kit.harness.hooks.strict.collect(
            "withhold_from_commands", session=session, folders=[]
        )
    )[0]


SECRET_VARIABLES = [
    ("GITHUB_TOKEN", "{}", "planted-value"),
    ("AWS_SECRET_ACCESS_KEY", "{}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
    ("PGPASSWORD", "{}", "sunshine"),
    ("DB_PASSWORD_PROD", "{}", "Summer2024!"),
    ("DB_PASSWORD_STAGING_2", "{}", "moonbeam"),
    ("PASSWORD_FOR_MAIL", "{}", "starlight"),
    ("SSHPASS", "{}", "ssh9Xq7Lm2v"),
    ("REDISCLI_AUTH", "{}", "Redis-pass-2024"),
    ("MAPS_KEY", "{}", "abcd-efgh-ijkl"),
    ("npm_config__authToken", "{}", "not-very-random"),
    ("DATABASE_URL", "postgres://app:{}@db:5432/shop", "hunter2"),
    ("REDIS_URL", "redis://:{}@cache", "p@ss-w0rd-9"),
    ("PIP_INDEX_URL", "https://{}@index.test/simple", VALUE),
    ("DSN", "host=db password={} user=app", "open-sesame"),
    ("HOOK", "https://hooks.test/a?token={}&b=1", "let-me-in-now"),
    ("SERVICE_CREDENTIALS", '{{"id": "a", "value": "{}"}}', invented(30)),
    ("ANYTHING", "{}", f"ghp_{invented(36)}"),
]
PLAIN_VARIABLES = {
    "SSH_AUTH_SOCK": "/tmp/ssh-Xk29dLq01aBc/agent.1",
    "TOKENIZERS_PARALLELISM": "false",
    "MAX_TOKENS": "4096",
    "SSH_ASKPASS": "ksshaskpass",
    "PROXY_BYPASS": "intranet.test",
    "PASSWORD_HASHER": "argon2id",
    "SMTP_AUTH": "login",
    "PASSWORD_STORE_DIR": "/srv/passwords",
    "GITHUB_SHA": "3f786850e387550fdab836ed7e6dc881de23001b",
    "GIT_AUTHOR_NAME": "Ada Lovelace",
    "KEYBOARD_LAYOUT": "us-international",
    "API_URL": "https://api.test/v1?page=2",
    "STRIPE_PUBLISHABLE_KEY": f"pk_{invented(24)}",
}


async def test_variables(kit, monkeypatch):
    secret = {name: form.format(value) for name, form, value in SECRET_VARIABLES}
    for name, value in (secret | PLAIN_VARIABLES).items():
        monkeypatch.setenv(name, value)
    assert {*(await withheld(kit)).variables} & {*secret, *PLAIN_VARIABLES} == set(secret)
    for name, _, value in SECRET_VARIABLES:
        shown = kit.harness.scrub(f"{name}={secret[name]}")
        assert shown.startswith(f"{name}=") and value not in shown
        assert kit.harness.scrub(shown) == shown
    plain = "\n".join(map("=".join, PLAIN_VARIABLES.items()))
    assert kit.harness.scrub(plain) == plain


@pytest.mark.parametrize("value", [VALUE, "sunshine", "s3 cr#t!", "4711"])
async def test_a_file_as_people_save_it(kit, value):
    lines = {
        ".env": "DB_PASSWORD='{}'\n",
        "a/.env.local": '\ufeffDB_PASSWORD="{}"\r\nPORT=1\r\n',
        "b/.ENV": "\n\n  DB_PASSWORD   =  {}  # the live one",
        "b/.env.mac": "PORT=1\rDB_PASSWORD={}\rA=2\r",
        "c/.envrc": "export DB_PASSWORD='{}'\n",
        "d/prod.env": "# db_password={}\n",
        "e/secrets.yaml": "db:\n  password: '{}'\n",
        "f/secrets.json": '{{"user":"a","password":"{}"}}',
        "g/prod.tfvars": 'db_password    = "{}"\n',
    }
    for name, line in lines.items():
        kit.write(name, line.format(value))
    stand_ins = (await withheld(kit)).stand_ins
    for name, line in lines.items():
        shown = (await kit.call("read_file", path=name)).text
        assert value not in shown and "password" in shown.lower()
        copy = stand_ins[str(kit.project / name)].decode()
        assert copy.lower() in (line.format(f"[masked:{n}password]").lower() for n in ("", "db_"))


async def test_templates_and_what_was_copied_from_them_stay_readable(kit):
    text = "API_KEY=your-key-here\nDB_PASSWORD=local-only\nURL=postgres://user:password@db\n"
    for name in ".env.example", ".env.sample", "env.template", ".env":
        kit.write(name, text)
    assert not (await withheld(kit)).stand_ins
    assert (
        re.sub(r"(?m)^\d+\t", "", (await kit.call("read_file", path=".env.example")).text) == text
    )


async def test_a_password_that_is_an_everyday_word_is_masked_only_where_it_is_named(kit):
    kit.write("src/my_shop/app.py", "")
    kit.write(".env", "A_PASSWORD=my_shop_db\nDB=my_shop_db\nB_PASSWORD=sunshine\nC_PASS=my_shop\n")
    await withheld(kit)
    prose = "src/my_shop/app.py opens my_shop_db in the sunshine"
    assert kit.harness.scrub(prose) == prose
    assert (
        kit.harness.scrub("{'B_PASSWORD': 'sunshine'}") == "{'B_PASSWORD': '[masked:B_PASSWORD]'}"
    )


TOKENS = [
    f"ghp_{invented(36)}",
    f"github_pat_{invented(82)}",
    f"sk-ant-api03-{invented(93)}AA",
    f"sk-proj-{invented(60)}",
    f"sk_live_{invented(24)}",
    f"AKIA{invented(16, string.ascii_uppercase)}",
    f"AIza{invented(35)}",
    f"pplx-{invented(48)}",
    f"{invented(6)}_{invented(29)}_mmk",
    f"abc8Q~{invented(34)}",
    f"npm_{invented(36)}",
    f"xoxb-{invented(11, string.digits)}-{invented(12, string.digits)}-{invented(24)}",
    f"SG.{invented(22)}.{invented(20)}={invented(22)}",
    f"pat{invented(14)}.{invented(64, '0123456789abcdef')}",
    f"eyJ{invented(30)}.eyJ{invented(50)}.{invented(43)}",
    f"https://hooks.slack.com/services/{invented(9)}/{invented(11)}/{invented(24)}",
]
PLACES = ["{}", "a {} b", 'x="{}";', "é({})", "a\\n{}\\n", "+{}\n", "u?k={}&a"]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_token_is_known_by_its_shape(token):
    for place in PLACES:
        assert mask_unknown(place.format(token)) == place.format("[masked:token]")


def pem(kind):
    body = base64.b64encode(RANDOM.randbytes(400)).decode()
    lines = [body[at : at + 64] for at in range(0, len(body), 64)]
    return [f"-----BEGIN {kind}-----", *lines, f"-----END {kind}-----"]


@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", "+{}\n", "key.pem:3:{}\n", "{}\\n"])
def test_a_private_key_is_masked_and_a_certificate_is_not(form):
    key, certificate = pem("RSA PRIVATE KEY"), "".join(map(form.format, pem("CERTIFICATE")))
    shown = mask_unknown("".join(map(form.format, key)))
    assert not any(line[2:20] in shown for line in key[1:-1])
    assert mask_unknown(certificate) == certificate


def test_ordinary_text_is_left_alone():
    text = f"""
        commit {invented(40, "0123456789abcdef")}
        "integrity": "sha512-{base64.b64encode(RANDOM.randbytes(64)).decode()}",
        token = get_access_token_from_environment(request)
        password: settings.DATABASE_PASSWORD_2
        api_key = "ghp_{"x" * 36}"
        id = "123e4567-e89b-12d3-a456-426614174000"
        postgres://user:${{DB_PASSWORD}}@host task-management-system-overview-2024
    """
    assert mask_unknown(text) == text


PIECES = [*TOKENS, *pem("PRIVATE KEY"), "\n", " ", "=", "token: ", "://a:", "@h", "é", "\ud83d"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12))
def test_no_token_between_spaces_survives(pieces):
    shown = mask_unknown(" ".join(pieces))
    assert not any(token in shown for token in TOKENS)


def test_the_rules_keep_their_credit():
    published = json.loads(Path(shapes.__file__).with_name("gitleaks.json").read_text())
    assert "gitleaks" in published["source"] and "MIT License" in published["licence"]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        (".mcp.json", '{"n":1,"env":{"A_TOKEN":"VALUE","B_TOKEN":null}}', "mcp7Kq2Lw9Zx1ab"),
        ("terraform.tfstate", '{"id":"a1b2c3d4e5f6a7b8c9d0e1","password": "VALUE"}', "hunter2"),
        ("config/database.local.yml", "db:\n  password: VALUE\n", "Db-pass-2024"),
        ("config/secrets.yaml", "db:\n  password:\xa0VALUE\n", "sunshine"),
        ("secrets.prod.yaml", "password\u202f: VALUE\n", "sunshine"),
        ("env.local.sh", "export SSHPASS=VALUE\n", "ssh9Xq7Lm2v"),
        ("config/master.key", "VALUE\n", invented(32, "0123456789abcdef")),
        ("server.key", "\r\n".join(key := pem("PRIVATE KEY")), key[2]),
        ("deploy/id_rsa", "\n".join(key := pem("OPENSSH PRIVATE KEY")), key[2]),
        ("both.pem", "\n".join(pem("CERTIFICATE") + (key := pem("EC PRIVATE KEY"))), key[2]),
    ],
    ids=range(10),
)
async def test_other_kinds_of_file(kit, name, text, value):
    path = kit.write(name, text.replace("VALUE", value))
    public = kit.write("ca.pem", "\n".join(pem("CERTIFICATE")))
    stand_ins = (await withheld(kit)).stand_ins
    copy = stand_ins[str(path)].decode()
    assert value not in copy and copy.count("[masked:") == 1 and str(public) not in stand_ins
    assert value not in (await kit.call("read_file", path=name)).text
    await kit.command(f"/secrets share {name}")
    assert not (await withheld(kit)).stand_ins


@pytest.mark.parametrize(
    "line",
    [
        "SOME_TOKEN={}",
        "export DB_PASSWORD='{}'  # live\r",
        "/home/me/other/run.sh:12:SOME_TOKEN={}",
        '     3\tSOME_SECRET="{}"',
        "+SOME_TOKEN={}",
        "/home/me/other/.env:MAPS_KEY = {}",
        "../other/secrets.yaml:4:  password: {}",
    ],
)
def test_a_line_from_a_file_that_is_not_known(line):
    shown = mask_unknown(f"a\n{line.format('Sibling-4711')}\nb")
    assert shown in (f"a\n{line.format(f'[masked:{name}]')}\nb" for name in shapes.NAMES)


async def test_identifiers_in_a_dotenv_file_leave_the_source_alone(kit):
    names = "user_profile", "customer_id", "csrf_token", "dev-secret", "my_app_db", "accessToken"
    keys = "CACHE_KEY", "PARTITION_KEY", "CSRF_TOKEN", "JWT_SECRET", "DB_PASSWORD", "A_TOKEN"
    kit.write(".env", "".join(f"{key}={name}\n" for key, name in zip(keys, names, strict=True)))
    (copy,) = (await withheld(kit)).stand_ins.values()
    assert copy.count(b"[masked:") == 3
    source = "".join(f'def get_{name}({name}): return row["{name}"]\n' for name in names)
    source += 'CSRF_TOKEN = "csrf_token"\n    SECRET_KEY=settings.KEY,\nA_TOKEN=$(cat file)\n'
    assert kit.harness.scrub(source) == source
    assert "my_app_db" not in kit.harness.scrub("my_app_db\nDB_PASSWORD: my_app_db")
