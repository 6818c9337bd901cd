"""A result as Markdown, short enough to paste in a pull request."""

import re

from rademacher.core.formatting import printable
from rademacher.core.view import Reportable, Sheet

_MOST_OPEN_LINES = 10
_MOST_ROWS = 50
# CommonMark's inline markup, with GitHub's tables, mathematics, emoji and mentions.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)")


def as_markdown(result: Reportable) -> str:
    """Return any verdict, the answer as a list, the tables, the notes and the assumptions."""
    view = result.view()
    answer: list[str] = []
    for label, text in view.answer:
        if label:
            answer.append(f"- **{_escape(label)}:** {_escape(text)}")
        else:
            answer[-1] += f" ({_escape(text)})"
    small_print = [f"- **Note:** {_escape(note)}" for note in getattr(result, "notes", ())]
    small_print += [f"- {_escape(line)}" for line in view.small_print]
    if len(small_print) > _MOST_OPEN_LINES:
        summary = "<details><summary>Notes and assumptions</summary>"
        small_print = [summary, "", *small_print, "", "</details>"]
    blocks = [
        f"**{_escape(view.title)}**",
        "\n".join(answer),
        *map(_table, view.sheets),
        "\n".join(small_print),
    ]
    if view.verdict is not None:
        blocks.insert(0, f"### {view.verdict.word}: {_escape(view.verdict.sentence)}")
    return "\n\n".join(blocks).rstrip() + "\n"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _table(sheet: Sheet) -> str:
    figures = len(sheet.header) - sheet.text_columns
    rule = [":--"] * sheet.text_columns + ["--:"] * figures
    header, *rows = (list(map(_escape, row)) for row in (sheet.header, *sheet.rows[:_MOST_ROWS]))
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    hidden = len(sheet.rows) - _MOST_ROWS
    more = f" {hidden:,} more rows are not shown." if hidden > 0 else ""
    return "\n".join(lines) + f"\n\n{_escape(sheet.caption)}{more}"
