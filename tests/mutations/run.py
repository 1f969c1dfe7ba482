#!/usr/bin/env python3
"""Breaks a copy of libhip in each way that mutations.toml lists, and shows that a test notices on each target."""

import argparse
import fnmatch
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import tomllib

sys.dont_write_bytecode = True
from mutant import Builder, output_of  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
TABLE = tomllib.loads((ROOT / "tests/mutations/mutations.toml").read_text())
TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
RULES = range(1, 27)
SECONDS = 120
# A test has noticed when it says so. A crash of the launcher, or a mistyped command, says none of these.
NOTICED = re.compile(r"^FAIL|^\[  FAILED  \]|: FAILED|^failed: |rule \d+ \(.*\) is broken")


@dataclass
class Mutation:
    rule: int
    name: str
    file: str
    old: str
    new: str
    test: str
    exempt: list[str] = field(default_factory=list)

    def text(self) -> str:
        text = (ROOT / self.file).read_text()
        if text.count(self.old) != 1:
            sys.exit(f'{self.file} must hold the old text of "{self.name}" exactly once')
        return text.replace(self.old, self.new)

    def applies_to(self, target: str) -> bool:
        return not any(target in TABLE["exemptions"][name]["targets"] for name in self.exempt)


MUTATIONS = [Mutation(**row) for row in TABLE["mutation"]]


def check_table() -> None:
    for name, exemption in TABLE["exemptions"].items():
        if not exemption["reason"] or not set(exemption["targets"]) <= set(TARGETS):
            sys.exit(f"the exemption {name} needs a reason, and targets among {TARGETS}")
    for mutation in MUTATIONS:
        mutation.text()
        if not set(mutation.exempt) <= set(TABLE["exemptions"]) or not any(map(mutation.applies_to, TARGETS)):
            sys.exit(f'"{mutation.name}" names an unknown exemption, or is exempt on every target')
    for target in TARGETS:
        missing = set(RULES) - {mutation.rule for mutation in MUTATIONS if mutation.applies_to(target)}
        if missing:
            sys.exit(f"no mutation breaks the rules {sorted(missing)} on {target}")


def first_complaint(test: str, build: Path, target: str, core: Path) -> tuple[str, int]:
    """Runs a test on this build of the core, until it complains. Gives the complaint, if any, and the exit status."""
    words = shlex.split(test.format(**TABLE["commands"], build="{build}"))
    command = ["env", *(word.replace("{build}", str(build)) for word in words)]
    environment = os.environ | {"LD_PRELOAD": str(core), "VGPU_WATCHDOG": "5", "LIBHIP_TEST_TARGET": target}
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment,
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        timer = threading.Timer(SECONDS, os.killpg, [process.pid, signal.SIGKILL])
        timer.start()
        complaint = next((line.strip() for line in process.stdout or [] if NOTICED.search(line)), "")
        timer.cancel()
        if complaint:
            os.killpg(process.pid, signal.SIGKILL)
        return complaint, process.wait()


def run(chosen: list[Mutation], targets: list[str], build: Path, jobs: int) -> Counter[tuple[str, str]]:
    """Prints a line for each mutation. Counts the outcomes on each target."""
    outcomes: Counter[tuple[str, str]] = Counter()
    output_of(["ninja", "runnable", "mutations"], build)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        builder = Builder(ROOT, build, Path(folder), pool)

        @cache
        def fails_unbroken(test: str, target: str) -> str:
            complaint, status = first_complaint(test, build, target, builder.unbroken)
            return complaint or (f"status {status}" if status else "")

        def judge(mutation: Mutation, core: Path, target: str) -> tuple[str, str]:
            if not mutation.applies_to(target):
                return "exempt", ""
            if problem := fails_unbroken(mutation.test, target):
                return "FAILS UNBROKEN", problem
            complaint, _ = first_complaint(mutation.test, build, target, core)
            return "caught" if complaint else "MISSED", complaint

        for mutation in chosen:
            core = builder.mutant(mutation.file, mutation.text())
            results = [pool.submit(judge, mutation, core, target) for target in targets]
            print(f"rule {mutation.rule:2}  {mutation.name}")
            groups: dict[str, list[tuple[str, str]]] = {}
            for target, result in zip(targets, results):
                outcome, complaint = result.result()
                outcomes[target, outcome] += 1
                groups.setdefault(outcome, []).append((target, complaint))
            for outcome, members in groups.items():
                print(f"         {outcome} on {' '.join(dict(members))}  {members[0][1][:100]}".rstrip(), flush=True)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", nargs="*", metavar="RULE|PATTERN", help="only those of a rule, or with such a name")
    parser.add_argument("--arch", action="append", choices=TARGETS, help="only on this target; may be repeated")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build (default: build/)")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at a time")
    parser.add_argument(
        "--check-table", action="store_true", help="only check that each applies, and each rule has one"
    )
    options = parser.parse_args()
    check_table()
    if options.check_table:
        return 0
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")

    def matches(mutation: Mutation, word: str) -> bool:
        return word == str(mutation.rule) or fnmatch.fnmatchcase(mutation.name, word)

    for word in options.which:
        if not any(matches(mutation, word) for mutation in MUTATIONS):
            parser.error(f'no mutation has the rule or the name "{word}"')
    chosen = [mutation for mutation in MUTATIONS if any(matches(mutation, word) for word in options.which or ["*"])]
    targets = list(dict.fromkeys(options.arch or TARGETS))
    outcomes = run(chosen, targets, options.build.resolve(), options.jobs)
    failures = 0
    for target in targets:
        caught, exempt = outcomes[target, "caught"], outcomes[target, "exempt"]
        failures += len(chosen) - caught - exempt
        print(f"{target}: {caught} caught, {exempt} exempt, {len(chosen) - caught - exempt} failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
