#!/usr/bin/env python3
"""Tests the suite: each function in turn is replaced by one that only succeeds, and a case that names it must fail.

usage: hollow.py PROGRAM COMPILER...
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The headers give these their version.
SYMBOLS = {"hipGetDeviceProperties": "hipGetDevicePropertiesR0600", "hipChooseDevice": "hipChooseDeviceR0600"}


def cases_by_function(program):
    cases = {}
    for line in subprocess.check_output([program, "--list"], text=True).splitlines():
        name, _, functions = line.partition(":")
        for function in functions.split():
            cases.setdefault(function, []).append(name.split()[0])
    return cases


def is_noticed(program, compiler, function, cases, library):
    source = f"long {SYMBOLS.get(function, function)}(void) {{ return 0; }}"
    subprocess.run([*compiler, "-shared", "-nostdlib", "-xc", "-", "-o", library], input=source, text=True, check=True)
    environment = {**os.environ, "LD_PRELOAD": f"{library} {os.environ.get('LD_PRELOAD', '')}"}
    runs = (subprocess.run([program, "--timeout", "3", case], env=environment, capture_output=True) for case in cases)
    return any(run.returncode == 1 for run in runs)


def main(program, *compiler):
    cases = cases_by_function(program)
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder) / "hollow.so")
        if is_noticed(program, compiler, "hipNoSuchFunction", cases["hipMalloc"], library):
            return "the cases of hipMalloc fail by themselves, so a failure proves nothing"
        missed = [name for name in sorted(cases) if not is_noticed(program, compiler, name, cases[name], library)]
    for name in missed:
        print(f"{name} could do nothing, and these would still pass: {' '.join(cases[name])}")
    print(f"{len(cases) - len(missed)} of {len(cases)} hollow functions were noticed")
    return bool(missed or not cases)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
