"""What a run leaves to be read."""

from datetime import timedelta
from textwrap import indent

from harmless_hookspecs import HarmlessError, Notice, Session, printable

from . import documents
from .grades import checklist
from .runs import Round, Run

_MOST_FILES = 50


def save_report(session: Session, run: Run) -> None:
    """Into the project, or if that cannot be, beside the session's log."""
    text = session.harness.scrub(_report(run))
    try:
        documents.write(path := documents.own_file(session.cwd, documents.REPORT), text)
        documents.keep_out_of_git(session.cwd)
    except (HarmlessError, OSError) as error:
        documents.write(path := session.folder / "auto-report.md", text)
        if run.report != str(path):
            session.emit(Notice(f"The report goes to {path} instead. {error}"))
    run.report = str(path)


def summary(run: Run) -> str:
    last = run.rounds[-1].grade.explain() if run.rounds else ""
    totals = f"Rounds: {len(run.rounds)}. Cost: {_cost(run)}. Time: {_elapsed(run)}."
    lines = [run.message, totals, f"Report: {run.report}" if run.report else ""]
    return printable("\n\n".join(filter(None, (last, "\n".join(lines).strip()))))


def _report(run: Run) -> str:
    facts = [
        f"- Verdict: {run.ending}",
        f"- Rounds: {len(run.rounds)}",
        f"- Resets: {run.resets}",
        f"- Cost: {_cost(run)} ({run.usage.input:,} tokens in, {run.usage.output:,} out)",
        f"- Elapsed: {_elapsed(run)}, from {run.started_at}",
        f"- Model: {run.model}, graded by {run.critic}",
        f"- Session: {run.session_id}",
    ]
    files = [f"- {path}" for path in run.files[:_MOST_FILES]]
    if more := run.files[_MOST_FILES:]:
        files.append(f"- and {len(more)} more")
    last = run.rounds[-1].grade.explain() if run.rounds else ""
    sections = {
        "Goal": indent(run.goal, "> "),
        "Warnings": "\n".join(f"- {note}" for note in run.notes),
        "Rounds": "\n".join(_line(each, run.threshold) for each in run.rounds),
        "Done criteria": checklist(run.criteria),
        "Files changed, as last graded": "\n".join(files),
        "Last critique": indent(last, "    "),
    }
    blocks = ["<!-- version 1 -->\n# Auto report", run.message, "\n".join(facts)]
    blocks += [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    return printable("\n\n".join(blocks))


def _line(done: Round, threshold: float) -> str:
    reset = " (after a reset)" if done.after_reset else ""
    idle = "" if done.changed else " (no file changed)"
    return f"- Round {done.number}{reset}: {done.grade.headline(threshold)}{idle}"


def _cost(run: Run) -> str:
    return "unknown" if run.usage.cost is None else f"${run.usage.cost:.4f}"


def _elapsed(run: Run) -> str:
    return str(timedelta(seconds=round(run.seconds)))
