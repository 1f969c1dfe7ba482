"""Judges what hip-run --check has reported of a workload. Nothing is suppressed: each error must be a known bug."""

from __future__ import annotations

import json
import re
from pathlib import Path

# The kind of each report, and a pattern for its kernel or call. docs/ladder.md shows that they are bugs.
REAL_BUGS = [
    ("trap", r"^check_lane\("),
    ("shared-race", r"\bpotf2_kernel_small<"),
    ("divergent-barrier", r"\bcsrmmnn_row_split_shared_kernel<"),
]


def is_real_bug(finding: dict) -> bool:
    names = [place.get("kernel", place.get("call", "")) for place in finding["places"]]
    return any(kind == finding["kind"] and re.search(pattern, name) for kind, pattern in REAL_BUGS for name in names)


def errors_in(path: Path) -> tuple[int, str]:
    """How many errors of a JSON report are known bugs, and what else is wrong."""
    if not path.exists() or path.stat().st_size == 0:
        return 0, "no report"
    report = json.loads(path.read_text())
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    others = sorted({finding["kind"] for finding in errors if not is_real_bug(finding)})
    return sum(map(is_real_bug, errors)), ", ".join(others + report["problems"])
