from harmless_hookspecs import ToolResult


def seen(kit):
    return [m.text for m in kit.model.requests[-1].messages if isinstance(m, ToolResult)]


async def test_codexs_job_has_one_name_and_ctrl_c_stops_it(kit):
    kit.model.calls("exec_command", cmd="echo up; sleep 60", yield_time_ms=300)
    kit.model.calls("write_stdin", session_id=1, chars="\x03").says("Done.")
    await kit.ask()
    started, stopped = seen(kit)
    assert started.startswith("Process running with session ID 1\nOutput:\n")
    assert "job1" not in started and "shell_" not in started
    assert stopped.startswith("Process exited")


async def test_max_output_tokens_keeps_the_start_and_the_end(kit):
    await kit.call("exec_command", cmd="seq 2000", max_output_tokens=300)
    [text] = seen(kit)
    assert text.startswith("Process exited with code 0\nOutput:\n1\n2\n") and text.endswith("2000")
    assert "left out" in text and len(text) < 1400
