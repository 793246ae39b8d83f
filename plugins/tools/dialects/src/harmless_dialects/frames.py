"""A command's result, laid out as the model that spelt the call expects it."""

from harmless_hookspecs import Frame, ToolResult


def frame_of(spelt: str, result: ToolResult) -> Frame | None:
    code, job = result.details.get("exit_code"), result.details.get("job")
    ours = "" if code is None else f"Exit code: {code}"
    if spelt == "Bash" and code is not None and result.text != "Exit code: 0":
        return Frame(f"Exit code {code}\n" if code else "", ours)
    if spelt in ("exec_command", "write_stdin") and code is not None:
        return Frame(f"Process exited with code {code}\nOutput:\n", ours)
    if spelt in ("exec_command", "write_stdin") and job:
        return Frame(f"Process running with session ID {job.removeprefix('job')}\nOutput:\n")
    if spelt in ("shell", "shell_command") and code is not None:
        return Frame(f"{ours}\nOutput:\n", ours)
    return None
