"""Where programs keep credentials, and the files of settings that may hold some.

A path starts with `~` or with a variable. With the variable unset it is left out, unless that is
one of XDG's, whose usual folder counts whether it is set or not.
"""

import os
from collections.abc import Iterator

_XDG = {
    "XDG_CONFIG_HOME": (".config", "Library/Application Support"),
    "XDG_DATA_HOME": (".local/share",),
    "XDG_STATE_HOME": (".local/state",),
    "XDG_CACHE_HOME": (".cache",),
}

CREDENTIALS = """
    ~/.ssh ~/.gnupg $GNUPGHOME ~/.password-store $PASSWORD_STORE_DIR ~/.pki
    $XDG_CONFIG_HOME/sops/age $SOPS_AGE_KEY_FILE $XDG_CONFIG_HOME/op ~/.op
    $XDG_CONFIG_HOME/1Password $XDG_CONFIG_HOME/Bitwarden $XDG_CONFIG_HOME/Bitwarden*CLI
    $XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd $XDG_DATA_HOME/python_keyring ~/.gnome2/keyrings
    ~/Library/Keychains ~/.authinfo ~/.authinfo.gpg ~/.vault-token

    ~/.aws $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE $AWS_WEB_IDENTITY_TOKEN_FILE
    $XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS ~/.boto ~/.s3cfg
    ~/.azure $AZURE_CONFIG_DIR $AZURE_FEDERATED_TOKEN_FILE ~/.oci ~/.aliyun ~/.databrickscfg
    $XDG_CONFIG_HOME/doctl $XDG_CONFIG_HOME/hcloud $XDG_CONFIG_HOME/rclone $RCLONE_CONFIG
    ~/.fly/config.yml ~/.wrangler/config $XDG_CONFIG_HOME/.wrangler/config ~/.cloudflared
    $XDG_CONFIG_HOME/netlify $XDG_DATA_HOME/com.vercel.cli $XDG_CONFIG_HOME/com.vercel.cli
    $XDG_CONFIG_HOME/configstore/firebase-tools.json $XDG_CONFIG_HOME/stripe ~/.doppler
    ~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json $PULUMI_HOME/credentials.json
    ~/.kube $KUBECONFIG $XDG_CONFIG_HOME/helm/registry $XDG_CONFIG_HOME/helm/repositories.yaml
    ~/.docker/config.json $DOCKER_CONFIG/config.json ~/.dockercfg $REGISTRY_AUTH_FILE
    $XDG_CONFIG_HOME/containers/auth.json $XDG_RUNTIME_DIR/containers/auth.json

    $XDG_CONFIG_HOME/gh $GH_CONFIG_DIR $XDG_CONFIG_HOME/hub $XDG_CONFIG_HOME/glab-cli
    $GLAB_CONFIG_DIR ~/.git-credentials $XDG_CONFIG_HOME/git/credentials ~/.gitcookies ~/.gcm
    ~/.netrc ~/_netrc $NETRC ~/.pgpass $PGPASSFILE ~/.my.cnf ~/.mylogin.cnf
    ~/.pypirc $XDG_CONFIG_HOME/pypoetry/auth.toml $XDG_DATA_HOME/uv/credentials
    ~/.cargo/credentials ~/.cargo/credentials.toml $CARGO_HOME/credentials
    $CARGO_HOME/credentials.toml ~/.gem/credentials $XDG_DATA_HOME/gem/credentials
    ~/.composer/auth.json $XDG_CONFIG_HOME/composer/auth.json $COMPOSER_HOME/auth.json
    ~/.m2/settings-security.xml ~/.kaggle $XDG_CACHE_HOME/huggingface/token
    $XDG_CACHE_HOME/huggingface/stored_tokens $HF_HOME/token $HF_HOME/stored_tokens $HF_TOKEN_PATH

    ~/.mozilla $XDG_CONFIG_HOME/mozilla ~/.thunderbird ~/.librewolf ~/snap/firefox ~/snap/chromium
    ~/.var/app $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium
    $XDG_CONFIG_HOME/BraveSoftware $XDG_CONFIG_HOME/microsoft-edge $XDG_CONFIG_HOME/vivaldi
    $XDG_CONFIG_HOME/opera $XDG_CONFIG_HOME/Slack $XDG_CONFIG_HOME/discord
    ~/Library/Application*Support/Google/Chrome ~/Library/Application*Support/Firefox
    ~/Library/Application*Support/Microsoft*Edge ~/Library/Application*Support/Arc
    ~/Library/Safari ~/Library/Cookies ~/Library/Containers/com.apple.Safari

    $HISTFILE ~/.bash_history ~/.zsh_history ~/.zhistory ~/.histfile $ZDOTDIR/.zsh_history
    ~/.zsh_sessions ~/.bash_sessions ~/.sh_history ~/.history $XDG_DATA_HOME/fish/fish_history
    $XDG_STATE_HOME/bash/history $XDG_STATE_HOME/zsh/history $XDG_DATA_HOME/atuin
    ~/.python_history ~/.node_repl_history ~/.psql_history ~/.mysql_history ~/.rediscli_history

    ~/.claude.json ~/.claude/.credentials.json ~/.claude/history.jsonl ~/.claude/projects
    ~/.claude/shell-snapshots $CLAUDE_CONFIG_DIR/.claude.json $CLAUDE_CONFIG_DIR/.credentials.json
    $CLAUDE_CONFIG_DIR/history.jsonl $CLAUDE_CONFIG_DIR/projects
    ~/.codex/auth.json ~/.codex/history.jsonl ~/.codex/sessions $CODEX_HOME/auth.json
    $CODEX_HOME/history.jsonl $CODEX_HOME/sessions ~/.grok/auth.json ~/.gemini/oauth_creds.json
    ~/.gemini/.env ~/.qwen/oauth_creds.json ~/.pi/agent/auth.json ~/.pi/agent/sessions
    $PI_CODING_AGENT_DIR/auth.json $XDG_DATA_HOME/opencode/auth.json ~/.copilot/config.json
    $XDG_CONFIG_HOME/github-copilot $XDG_CONFIG_HOME/cursor/auth.json
    $XDG_CONFIG_HOME/goose/secrets.yaml $XDG_CONFIG_HOME/io.datasette.llm/keys.json
"""

REGISTRY_SETTINGS = """
    ~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig $NPM_CONFIG_GLOBALCONFIG ~/.yarnrc
    ~/.yarnrc.yml ~/.bunfig.toml $XDG_CONFIG_HOME/pnpm/rc $XDG_CONFIG_HOME/pip/pip.conf
    ~/.pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf $XDG_CONFIG_HOME/uv/uv.toml $UV_CONFIG_FILE
    ~/.condarc ~/.cargo/config.toml $CARGO_HOME/config.toml $XDG_CONFIG_HOME/go/env ~/.gemrc
    ~/.bundle/config ~/.m2/settings.xml ~/.gradle/gradle.properties
    $GRADLE_USER_HOME/gradle.properties ~/.nuget/NuGet/NuGet.Config ~/.terraformrc ~/.wgetrc
    ~/.gitconfig $XDG_CONFIG_HOME/git/config $GIT_CONFIG_GLOBAL
"""

START_UP_FILES = """
    ~/.profile ~/.bashrc ~/.bash_profile ~/.bash_login ~/.bash_aliases ~/.bashrc.local ~/.zshrc
    ~/.zshenv ~/.zprofile ~/.zlogin ~/.zshrc.local $ZDOTDIR/.zshrc $ZDOTDIR/.zshenv
    $ZDOTDIR/.zprofile ~/.kshrc ~/.cshrc ~/.tcshrc ~/.exports ~/.extra ~/.secrets ~/.env
    $XDG_CONFIG_HOME/fish/config.fish ~/.aider.conf.yml ~/.claude/settings.json
    ~/.codex/config.toml ~/.cursor/mcp.json ~/.gemini/settings.json
"""


def expand(table: str) -> list[str]:
    """The absolute paths that a table names. A `*` in it stands for a space."""
    home = os.path.realpath(os.path.expanduser("~"))
    starts: dict[str, list[str]] = {"~": [home], "": ["/"]}
    paths = []
    for entry in table.split():
        start, _, rest = entry.replace("*", " ").partition("/")
        if start not in starts:
            starts[start] = list(_folders(start[1:], home))
        paths += [os.path.join(folder, rest) if rest else folder for folder in starts[start]]
    return list(dict.fromkeys(paths))


def _folders(variable: str, home: str) -> Iterator[str]:
    yield from (os.path.join(home, usual) for usual in _XDG.get(variable, ()))
    # KUBECONFIG is a list, and /dev/null is the usual way to have no such file.
    for path in os.environ.get(variable, "").split(os.pathsep):
        if path and not path.startswith("/dev/"):
            yield os.path.abspath(os.path.expanduser(path))
