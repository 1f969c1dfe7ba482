#!/usr/bin/env python3
"""Breaks a copy of libhip in each way that mutations.toml lists, and shows that a test notices. Needs build/."""

import argparse
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
TABLE = tomllib.loads((ROOT / "tests/mutations/mutations.toml").read_text())
RULES = range(1, 27)
CORE = "src/api/libhip-core.so"
SECONDS = 120
# A test has noticed when it says so. A crash of the launcher, or a mistyped command, says none of these.
NOTICED = re.compile(r"^FAIL|^\[  FAILED  \]|: FAILED|^failed: |rule \d+ \(.*\) is broken")


def mutated(text, mutation):
    if text.count(mutation["old"]) != 1:
        sys.exit(f'{mutation["file"]} must hold the old text of "{mutation["name"]}" exactly once')
    return text.replace(mutation["old"], mutation["new"])


def check_table():
    for mutation in TABLE["mutation"]:
        mutated((ROOT / mutation["file"]).read_text(), mutation)
    missing = set(RULES) - {mutation["rule"] for mutation in TABLE["mutation"]}
    if missing:
        sys.exit(f"no mutation breaks the rules {sorted(missing)}")


def command_of(mutation):
    return ["env", *shlex.split(mutation["test"].format(**TABLE["commands"]))]


def first_complaint(command, core):
    """Runs a test on this build of the core, until it complains. Gives the complaint, if any, and the exit status."""
    environment = os.environ | {"LD_PRELOAD": str(core), "VGPU_WATCHDOG": "5"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, start_new_session=True, **pipes) as test:
        timer = threading.Timer(SECONDS, os.killpg, [test.pid, signal.SIGKILL])
        timer.start()
        complaint = next((line.strip() for line in test.stdout if NOTICED.search(line)), None)
        timer.cancel()
        if complaint:
            os.killpg(test.pid, signal.SIGKILL)
        return complaint, test.wait()


class Copy:
    def __init__(self, folder):
        self.source = folder / "source"
        self.build = folder / "build"
        shutil.copytree(ROOT, self.source, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
        self.quietly("meson", "setup", "-Dtests=disabled", "-Doptimization=1", "-Ddebug=false", self.build, self.source)

    @staticmethod
    def quietly(*command):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            sys.exit(result.stdout + result.stderr)

    def core(self):
        self.quietly("ninja", "-C", self.build, CORE)
        return self.build / CORE

    def core_with(self, mutation):
        path = self.source / mutation["file"]
        text = path.read_text()
        path.write_text(mutated(text, mutation))
        core = self.core()
        path.write_text(text)
        return core


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", type=int, metavar="RULE", help="only the mutations of these rules")
    parser.add_argument(
        "--check-table", action="store_true", help="only check that each applies, and each rule has one"
    )
    parser.add_argument("--arch", help="the target of the tests that name none; it runs them on ROCr 6")
    options = parser.parse_args()
    if options.arch:
        os.environ.update(VGPU_ARCH=options.arch, LIBHIP_TEST_ROCR="6")
    check_table()
    if options.check_table:
        return None

    chosen = [mutation for mutation in TABLE["mutation"] if mutation["rule"] in (options.rules or RULES)]
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy(Path(folder))
        core = copy.core()
        for command in dict.fromkeys(tuple(command_of(mutation)) for mutation in chosen):
            complaint, status = first_complaint(command, core)
            if status:
                missed += 1
                print(f"FAILS UNBROKEN  {shlex.join(command)}: {complaint or status}", flush=True)
        for mutation in sorted(chosen, key=lambda mutation: mutation["file"]):
            complaint, _ = first_complaint(command_of(mutation), copy.core_with(mutation))
            missed += not complaint
            verdict = f"caught  {complaint[:100]}" if complaint else "MISSED"
            print(f"rule {mutation['rule']:2}  {mutation['name']:48} {verdict}", flush=True)
    print(f"{len(chosen)} mutations, {missed} failures")
    return bool(missed or not chosen)


if __name__ == "__main__":
    sys.exit(main())
