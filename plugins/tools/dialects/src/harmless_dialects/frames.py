"""A command's result, laid out as the model that spelt the call expects it."""

import re

from harmless_hookspecs import Frame, Spelling, ToolResult, replace

_ABOUT_THE_JOB = r"(?m)^\[(?:.* in the background\. Use .*|job\d+ is (?:running|waiting).*)\]\Z"
_LEAST_SHOWN = 1000


def laid_out(spelling: Spelling, result: ToolResult) -> ToolResult:
    tokens, text = spelling.arguments.get("max_output_tokens"), result.text
    if isinstance(tokens, int) and len(text) > (most := max(tokens * 4, _LEAST_SHOWN)):
        gap = f"[{len(text) - most:,} characters left out, for max_output_tokens]"
        result = replace(result, text=f"{text[: most // 2]}\n{gap}\n{text[-most // 2 :]}")
    return replace(result, frame=_frame(spelling.name, result))


def _frame(spelt: str, result: ToolResult) -> Frame | None:
    code, job = result.details.get("exit_code"), result.details.get("job")
    ours = "" if code is None else f"Exit code: {code}"
    if spelt == "Bash" and code is not None and result.text != "Exit code: 0":
        return Frame(f"Exit code {code}\n" if code else "", ours)
    if spelt in ("exec_command", "write_stdin") and code is not None:
        return Frame(f"Process exited with code {code}\nOutput:\n", ours)
    if spelt in ("exec_command", "write_stdin") and job:
        # Our line would give the job a second name, and other tools than `write_stdin`.
        line = re.search(_ABOUT_THE_JOB, result.text)
        said = line[0] if line else ""
        state = "It is waiting for input\n" * ("waiting for input" in said.lower())
        number = job.removeprefix("job")
        return Frame(f"Process running with session ID {number}\n{state}Output:\n", said)
    if spelt in ("shell", "shell_command") and code is not None:
        return Frame(f"{ours}\nOutput:\n", ours)
    return None
