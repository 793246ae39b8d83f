import pytest


@pytest.fixture(autouse=True)
def _tools(kit):
    kit.enable("dialects", "read", "edit", "patch", "search", "shell", "todo", "ask", "permissions")
    kit.enable("subagents", "web", "media", "plan", "skills", "monitor")
    kit.settings["permissions.mode"] = "always-approve"
    kit.write("a.txt", "one\nTwo\nthree\n")
    kit.write("sub/b.txt", "two\n")
