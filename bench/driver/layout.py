# SPDX-License-Identifier: GPL-2.0
"""Plain-text tables, which are also reStructuredText."""

import textwrap

Row = list[str]
WIDTH = 100


def paragraph(text: str) -> str:
    return "\n".join(textwrap.fill(line, WIDTH, break_on_hyphens=False)
                     for line in text.splitlines())


def table(caption: str, head: Row, rows: list[Row], text_columns: int = 2,
          last_is_text: bool = False) -> str:
    """Columns that are empty in every row are left out, and so is a table without rows."""
    if not rows:
        return ""
    widths = {i: max(len(row[i]) for row in [head, *rows])
              for i in range(len(head)) if any(row[i] for row in rows)}
    left = {*range(text_columns), *([len(head) - 1] if last_is_text else [])}

    def line(row: Row) -> str:
        return "  ".join(row[i].ljust(width) if i in left else row[i].rjust(width)
                         for i, width in widths.items()).rstrip()

    rule = "  ".join("=" * width for width in widths.values())
    return "\n".join([paragraph(caption), "", rule, line(head), rule, *map(line, rows), rule,
                      "", ""])


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:,.{digits}f}"
