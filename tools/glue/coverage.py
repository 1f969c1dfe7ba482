"""Writes the coverage page, and checks that each built function has a test."""

from __future__ import annotations

import re
from pathlib import Path

from .files import ROOT, write_depfile
from .table import LIBRARIES, TABLE, Row, TableError, read_table

PAGE = ROOT / "docs/api.md"
PAGE_MARKER = "<!-- What follows is written by `tools/gen_api.py docs`. -->\n"


def page(rows: list[Row]) -> str:
    text, section = PAGE.read_text().partition(PAGE_MARKER)[0] + PAGE_MARKER, ""
    for row in rows:
        if row.section != section:
            section = row.section
            text += f"\n## {section}\n\n| Function | State | Libraries | Notes |\n|---|---|---|---|\n"
        state = "forwarded" if "rtc" in row.flags else "built" if row.built else "**not built**"
        libraries = "all" if row.libraries == LIBRARIES else ", ".join(row.libraries)
        notes = [
            note for flag, note in (("2016", "2016"), ("spt", "twin"), ("as", f"`{row.shim}`")) if flag in row.flags
        ]
        text += f"| `{row.name}` | {state} | {libraries} | {', '.join(notes)} |\n"
    return text


def check_tested(stamp: Path) -> None:
    """A conformance case names its functions in CASE(), and another test in a line that starts with "Covers:"."""
    sources = sorted(path for suffix in ("c", "hip", "py") for path in ROOT.glob(f"tests/**/*.{suffix}"))
    in_cases, elsewhere = set(), set()
    for text in (path.read_text() for path in sources):
        in_cases.update(re.findall(r"\w+", " ".join(re.findall(r'\bCASE\(\s*\w+,\s*((?:"[^"]*"\s*)+)', text))))
        elsewhere.update(re.findall(r"\w+", " ".join(re.findall(r"^\W*Covers:(.*)", text, re.M))))

    problems = []
    for row in read_table():
        name = row.shim.removesuffix("R0600")
        if "2016" in row.flags and not (row.built and name in in_cases):
            problems.append(f"{name} is in the API of 2016, so it must be built and have a case in tests/api")
        elif row.built and name not in in_cases | elsewhere:
            problems.append(f"{name} is built, but no CASE() or Covers: line in tests/ names it")
    if problems:
        raise TableError("\n".join(dict.fromkeys(problems)))
    stamp.write_text("")
    write_depfile(stamp.with_suffix(".d"), stamp, [TABLE, *sources])
