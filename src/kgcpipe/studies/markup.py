"""Tables of text as Markdown or LaTeX, in which every cell stays text."""

import re
from typing import NamedTuple

LATEX_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # which `\\` would take as its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Table(NamedTuple):
    title: str
    rows: list[dict[str, str]]  # by heading
    notes: list[str]

    @property
    def lines(self) -> list[list[str]]:
        """The headings and then the rows, less the columns that are empty."""
        kept = [heading for heading in self.rows[0] if any(row[heading] for row in self.rows)]
        return [kept, *([row[heading] for heading in kept] for row in self.rows)]


def markdown(table: Table) -> str:
    headings, *rows = ([_markdown_text(cell) for cell in line] for line in table.lines)
    grid = [f"| {' | '.join(line)} |" for line in (headings, ["---"] * len(headings), *rows)]
    blocks = [f"## {_markdown_text(table.title)}", "\n".join(grid)]
    return "\n\n".join([*blocks, *map(_markdown_text, table.notes)]) + "\n"


def latex(table: Table) -> str:
    """A float that needs no package."""
    headings, *rows = (" & ".join(map(_latex_text, line)) + r" \\" for line in table.lines)
    lines = [
        r"\begin{table}",
        rf"\caption{{{_latex_text(table.title)}}}",
        r"\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{tabular}}{{{'l' * len(table.lines[0])}}}",
        *(r"\hline", headings, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        *(rf"\par\smallskip {_latex_text(note)}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    # GitHub makes a link of anything that starts with "www.".
    return re.sub(r"[\\`*_\[\]<>|&~$#]|(?<=www)\.", r"\\\g<0>", text)


def _latex_text(text: str) -> str:
    escaped = re.sub(r'"([^"]*)"', r"``\1''", text.translate(LATEX_ESCAPES))
    return re.sub(r"-(?=-)", "-{}", escaped)  # two hyphens would join into a dash
