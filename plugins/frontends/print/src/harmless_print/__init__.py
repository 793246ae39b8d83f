"""The headless frontend: one turn, with the reply on stdout and progress on stderr."""

from harmless_hookspecs import Frontend, Option, Settings, hookimpl

from .frontend import PrintSettings, run


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("print", PrintSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--output-format", "print.format", "What -p writes on stdout."),
        Option("--quiet", "print.quiet", "With -p, show only warnings and errors on stderr."),
    ]


@hookimpl
def register_frontends() -> list[Frontend]:
    return [Frontend("print", run, "headless")]
