#!/usr/bin/env python3
"""Measures the tables of docs/performance.md on the virtual GPU, beside AMD's 6.3.3 and 7.2, and rewrites them."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/performance.md"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "libhip")
LIBRARIES = {"6.3.3": CACHE / "rocm-6.3.3/lib", "7.2": CACHE / "hip-7/usr/lib/x86_64-linux-gnu"}

PROGRAM_ROWS = ["chevron-*", "layers-launch-*", "layers-update-100", "decode-*"]
# Single-stepping AMD's runtime through this one takes minutes, so it is only timed.
TIMED_ROW = "layers-update-1000"
# ROCr 7 loads code through the BAR, where the virtual GPU watches each byte. So the 1,000 kernels would take minutes.
BUS_ROWS = ["chevron-*", "layers-*-100", "decode-*", "event-record", "record-wait"]
BUS_ROWS += ["copy-*", "memset", "large-*", "malloc-async"]
BUS_COLUMNS = {
    "doorbells": "Doorbells",
    "bar_reads": "BAR reads",
    "bar_writes": "BAR writes",
    "hdp_flushes": "HDP flushes",
    "interrupts": "Interrupts",
    "system_acquires": "L2 invalidations",
    "system_releases": "L2 write-backs",
    "barriers": "Barriers",
}

Rows = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int

    def command(self, release: str, arch: str) -> list[str]:
        """AMD's 7.2 needs a newer C library, and so starts under that one's loader."""
        folder = LIBRARIES[release]
        loader = [folder / "ld-linux-x86-64.so.2", "--library-path", folder] if release == "7.2" else []
        hip_run = [self.build / "tools/hip-run/hip-run", "--gpu=virtual", "--runtime=system", f"--arch={arch}", "--"]
        stock = folder / f"libamdhip64.so.{release[0]}"
        return [str(word) for word in (*hip_run, *loader, self.build / "tools/hip-bench/hip-bench", "--stock", stock)]

    def measure(self, *arguments: str, arch: str = "gfx90a") -> dict[str, Rows]:
        """The rows for each release. A row that fails on libhip stops the script."""
        results = {}
        for release in LIBRARIES:
            command = [*self.command(release, arch), "--json", f"--rounds={self.rounds}", *arguments]
            output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
            results[release] = json.loads(output)["rows"] if output else sys.exit(f"{' '.join(command)} failed")
            if any(row["results"]["libhip"]["outcome"] != "measured" for row in results[release].values()):
                sys.exit(f"libhip failed a row beside {release}")
        return results

    def names(self) -> list[str]:
        listing = subprocess.check_output([self.build / "tools/hip-bench/hip-bench", "--list"], text=True)
        return [line.split()[0] for line in listing.splitlines()]


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.1f}"


def table(headings: list[str], lines: list[list[str]]) -> str:
    text = [f"| {' | '.join(headings)} |", "|---|" + "--:|" * (len(headings) - 1)]
    return "\n".join([*text, *(f"| {' | '.join(line)} |".replace("<<<>>>", "`<<<>>>`") for line in lines)])


def cells(results: dict[str, Rows], name: str, key: str) -> list[Any]:
    """libhip's value on the older ROCr, and then that of each of AMD's releases."""
    ours = results["6.3.3"][name]["results"]["libhip"]
    return [ours.get(key), *(rows[name]["results"]["stock"].get(key) for rows in results.values())]


def ratio(row: Any) -> str:
    ours, theirs = (row["results"][subject].get("instructions") for subject in ("libhip", "stock"))
    return f"{theirs / ours:,.1f}" if ours and theirs else ""


def cost_table(results: dict[str, Rows]) -> str:
    headings = ["Call", "Instructions: libhip", "6.3.3", "7.2", "6.3.3 / libhip", "7.2 / libhip"]
    lines = [
        [
            row["title"],
            *map(number, cells(results, name, "instructions")),
            *(ratio(rows[name]) for rows in results.values()),
            *map(number, cells(results, name, "value")),
        ]
        for name, row in results["6.3.3"].items()
        if row["unit"] == "CPU ns"
    ]
    return table([*headings, "CPU ns: libhip", "6.3.3", "7.2"], lines)


def programs(bench: Bench) -> str:
    counted, timed = bench.measure("--count-all", *PROGRAM_ROWS), bench.measure(TIMED_ROW)
    order = bench.names()
    merged = {release: counted[release] | timed[release] for release in LIBRARIES}
    return cost_table({release: {n: rows[n] for n in order if n in rows} for release, rows in merged.items()})


def calls(bench: Bench) -> str:
    results = bench.measure(*(name for name in bench.names() if not name.startswith(("chevron", "layers", "decode"))))
    rows = results["6.3.3"]
    floor = [
        [row["title"], number(row["results"]["raw HSA"]["instructions"])]
        for row in rows.values()
        if row["results"]["raw HSA"].get("instructions")
    ]
    others = [
        [f"{row['title']} ({row['unit']})", *map(number, cells(results, name, "value"))]
        for name, row in rows.items()
        if row["unit"] != "CPU ns"
    ]
    tables = (table(["Straight on ROCr", "Instructions"], floor), table(["Other costs", "libhip", *LIBRARIES], others))
    return "\n\n".join([cost_table(results), *tables])


def bus(bench: Bench) -> str:
    results = Bench(bench.build, 1).measure("--bus", "--no-counts", *BUS_ROWS, arch="gfx942")
    lines = []
    for name, row in results["6.3.3"].items():
        counts = cells(results, name, "bus")
        columns = ([f"{round(each[key], 2):g}" if each else "?" for each in counts] for key in BUS_COLUMNS)
        lines.append([row["title"], *map(" / ".join, columns)])
    return table(["libhip / 6.3.3 / 7.2", *BUS_COLUMNS.values()], lines)


SECTIONS = {"programs": programs, "bus": bus, "calls": calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a finished build folder")
    parser.add_argument("--only", action="append", choices=SECTIONS, help="rewrite this part alone; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="as hip-bench's")
    options = parser.parse_args()

    for name in options.only or SECTIONS:
        if f"<!-- {name} -->" not in PAGE.read_text():
            sys.exit(f"{PAGE} has no part named {name}")
        text = SECTIONS[name](Bench(options.build.resolve(), options.rounds))
        before, opening, _, closing, after = re.split(f"(<!-- /?{name} -->)", PAGE.read_text())
        PAGE.write_text(f"{before}{opening}\n\n{text}\n\n{closing}{after}")


if __name__ == "__main__":
    main()
