"""How to count the passed cases in what each workload prints."""

from __future__ import annotations

import json
import re
from typing import Callable


def lines_like(pattern: str) -> Callable[[str], int]:
    return lambda output: len(re.findall(pattern, re.sub(r"\x1b\[[\d;]*m", "", output), re.M))


gtest_cases = lines_like(r"^\[       OK \] ")
ok_lines = lines_like(r": OK$")
matching_operations = lines_like(r"\): OK$")
verified_convolutions = lines_like(r"^(Forward|Backward) Convolution.* Verifies OK on CPU reference")
validated_products = lines_like(r", PASSED$")
matching_models = lines_like(r"^\| +llama\|.*\|(?: *OK[^|]*\|){3}$")


def benchmarks_with_graphs(output: str) -> int:
    """The rows in which the GPU generated tokens. None counts unless the runtime's trace shows a graph's launch."""
    rows = [json.loads(line) for line in re.findall(r'^\{"build_commit".*\}$', output, re.M)]
    if not re.search(r"hipGraphLaunch\b.*hipSuccess", output):
        return 0
    return sum(row["backends"] == "ROCm" and row["n_gen"] > 0 and row["avg_ts"] > 0 for row in rows)


def benchmarks_within(column: str, tolerance: float) -> Callable[[str], int]:
    """For AMD's benchmarks, which exit with 0 on wrong results. Each prints a line of names, then one of values."""

    def count(output: str) -> int:
        lines = [[cell.strip() for cell in line.split(",")] for line in output.splitlines()]
        errors = [values[names.index(column)] for names, values in zip(lines, lines[1:]) if column in names]
        return sum(float(error) <= tolerance for error in errors)

    return count


def ok_lines_over(transport: str) -> Callable[[str], int]:
    """None counts unless RCCL's log shows that all its connections use that transport."""

    def count(output: str) -> int:
        return ok_lines(output) if set(re.findall(r"Channel .* via (\w+/\w+)", output)) == {transport} else 0

    return count
