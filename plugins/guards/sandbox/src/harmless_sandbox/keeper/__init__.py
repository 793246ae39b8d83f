"""The process that lives inside the sandbox, starts its commands and acts for them.

On Linux a seccomp filter stops a command at each call that would change a file or reach a socket.
The keeper judges the call, makes it itself from its own copy of the arguments, and hands back the
result, so a command cannot change them after the verdict.

It runs under `python -I -S`, so it uses the standard library alone, and little of that.
"""
