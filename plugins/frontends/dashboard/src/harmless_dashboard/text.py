"""Other people's text, made safe to show and fitted to the screen."""

from pathlib import Path

from rich.cells import cell_len, set_cell_size

from harmless_hookspecs import SessionSummary, one_line


def fit(text: str, width: int) -> str:
    """Exactly so many cells."""
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def title_of(summary: SessionSummary) -> str:
    return one_line(summary.title) or "(new session)"


def project_of(summary: SessionSummary) -> str:
    if not summary.has_project:
        return "Chats"
    home = f"{Path.home()}/"
    inside = summary.cwd.startswith(home)
    return one_line(f"~/{summary.cwd.removeprefix(home)}" if inside else summary.cwd)
