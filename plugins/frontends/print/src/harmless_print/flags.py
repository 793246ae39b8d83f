"""The flags of scripts: those that are honoured, and what to use for those that are not."""

from harmless_hookspecs import Option

FLAGS = (
    Option("--output-format", "print.format", "What -p writes on stdout."),
    Option("--quiet", "print.quiet", "With -p, show only warnings and errors on stderr."),
    Option(
        "--input-format",
        "print.input",
        "stream-json takes a turn for each line of stdin.",
        headless=True,
        borrowed=True,
    ),
    Option(
        "--verbose",
        "print.verbose",
        "Show tools' results. With JSON, write just what Claude Code would.",
        headless=True,
        borrowed=True,
    ),
    Option(
        "--include-partial-messages",
        "print.partial",
        "Add stream_event lines to stream-json.",
        headless=True,
        borrowed=True,
    ),
    Option(
        "--replay-user-messages",
        "print.replay",
        "Repeat each prompt in stream-json.",
        headless=True,
        borrowed=True,
    ),
    Option(
        "--json-schema",
        "",
        "Fail unless the reply fits this JSON Schema.",
        "JSON",
        headless=True,
        borrowed=True,
    ),
    Option("--output-schema", "", "The same, from a file.", "FILE", headless=True, borrowed=True),
    Option(
        "--output-last-message",
        "",
        "Also save the reply.",
        "FILE",
        ("-o",),
        headless=True,
        borrowed=True,
    ),
    Option("--json", "", "--output-format codex-json.", headless=True, borrowed=True),
    Option(
        "--config",
        "",
        "Set Codex's model, its effort, sandbox_mode or approval_policy. After `exec`, also -c.",
        "KEY=VALUE",
        ("exec -c",),
        headless=True,
        borrowed=True,
    ),
    Option("--fallback-model", "", "A warning: a busy model is retried.", "MODEL", borrowed=True),
    Option("--skip-git-repo-check", "", "As always: no repository is needed.", borrowed=True),
    Option(
        "--color", "", "As always: -p writes no colour.", "auto|never", headless=True, borrowed=True
    ),
)

REFUSED = (
    Option(
        "--agents", "", "Put definitions in .harmless/agents/, and use --agent NAME.", refused=True
    ),
    Option(
        "--bare",
        "",
        "Use --safe and --strict-mcp-config, or an empty HARMLESS_HOME. "
        "A project's own hooks and settings wait for `harmless trust` anyway.",
        aliases=(
            "--safe-mode",
            "--setting-sources",
            "--ignore-user-config",
            "--ignore-rules",
            "--disable-slash-commands",
        ),
        refused=True,
    ),
    Option("--restricted", "", "Use --tools, --strict-mcp-config and --sandbox.", refused=True),
    Option(
        "--permission-prompt-tool",
        "",
        "With -p, what would ask is refused. "
        "A hook can answer, and so can a client of `harmless acp`.",
        aliases=("--permission-prompts",),
        refused=True,
    ),
    Option(
        "--allow-dangerously-skip-permissions",
        "",
        "Type /mode always-approve when you want it.",
        refused=True,
    ),
    Option("--approve-for-me", "", "Use --permission-mode auto.", refused=True),
    Option(
        "--trust",
        "",
        "Run `harmless trust --yes` first.",
        aliases=("--dangerously-bypass-hook-trust",),
        refused=True,
    ),
    Option(
        "--plugin-dir",
        "",
        "Add a bundle: see `harmless help bundles`.",
        aliases=("--plugin-url",),
        refused=True,
    ),
    Option(
        "--enable",
        "",
        "Use `harmless plugin enable` or `disable`.",
        aliases=("--disable",),
        refused=True,
    ),
    Option(
        "--oss",
        "",
        "Use --model ollama/MODEL or lm-studio/MODEL.",
        aliases=("--local-provider",),
        refused=True,
    ),
    Option(
        "--betas",
        "",
        "Set the header anthropic-beta under [connections.NAME.headers].",
        refused=True,
    ),
    Option(
        "--worktree", "", "Use `harmless worktree`, and then -C DIR.", aliases=("-w",), refused=True
    ),
    Option("--background", "", "Use `harmless task`.", aliases=("--bg",), refused=True),
    Option(
        "--debug",
        "",
        "Use --verbose, or read logs/harmless.log in the data folder.",
        aliases=("-d", "--debug-file"),
        refused=True,
    ),
    Option(
        "--include-hook-events",
        "",
        "stream-json without --verbose has every event.",
        aliases=("--forward-subagent-text",),
        refused=True,
    ),
    Option("--autocompact", "", "See `harmless help compaction`.", refused=True),
    Option("--ax-screen-reader", "", "Use --plain.", aliases=("--no-alt-screen",), refused=True),
    Option("--ide", "", "Connect your editor to `harmless acp`.", refused=True),
    Option(
        "--from-pr",
        "",
        "Use --resume with a session's id or name.",
        aliases=("--teleport",),
        refused=True,
    ),
    Option(
        "--cloud",
        "",
        "Use `harmless serve` on your own machine.",
        aliases=("--remote", "--remote-control"),
        refused=True,
    ),
)
