"""logged.py PROGRAM: AMD_LOG_LEVEL and its companions give the lines that people look for in AMD's log.

Covers: hipExtSetLoggingParams hipExtEnableLogging hipExtDisableLogging
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support import finish


def run(*arguments: str, **variables: str) -> tuple[str, str]:
    """The process's id, and its stderr."""
    environment = {**os.environ, **{f"AMD_LOG_{name}": value for name, value in variables.items()}}
    result = subprocess.run([sys.argv[1], *arguments], env=environment, capture_output=True, text=True, check=True)
    return result.stdout.strip(), result.stderr


def lines(text: str) -> list[str]:
    """Each line of the log as its level and its text. A failure's cause is not spelled out here."""
    found = re.findall(r"^:(\d):libhip:0: \d{10,} us: \[pid:\d+ tid:0x\w+\] (.*)$", text, re.M)
    return ["cause" if level == "1" and "-7" in line else re.sub(r"0x\w+", "0x", line) for level, line in found]


kernel = ["ShaderName : named_kernel"]
everything = [
    "hipGetDevice ( device=0x )",
    "hipGetDevice: Returned hipSuccess : device=&0",
    "hipLaunchKernel ( kernel=0x, grid=1x1x1, block=1x1x1, arguments=0x, shared_bytes=0, stream=NULL )",
    *kernel,
    "hipLaunchKernel: Returned hipSuccess : arguments=&0x",
    *["hipSetDevice ( device=-7 )", "cause", "hipSetDevice: Returned hipErrorInvalidDevice : "] * 7,
]
cases = {
    "unset": (lines(run()[1]), []),
    "level 0": (lines(run(LEVEL="0")[1]), []),
    "level 1": (lines(run(LEVEL="1")[1]), ["cause"] * 7),
    "level 3": (lines(run(LEVEL="3")[1]), everything),
    "level 7, every topic": (lines(run(LEVEL="7", MASK="0xFFFFFFFF")[1]), everything),
    "kernels": (lines(run(LEVEL="3", MASK="128")[1]), kernel + ["cause"] * 7),
    "switched on and off": (lines(run("switch")[1]), kernel),
}
with tempfile.TemporaryDirectory() as work:
    process, errors = run(LEVEL="3", LEVEL_FILE=f"{work}/log")
    cases["in a file"] = (lines(Path(work, f"log_{process}").read_text()), everything)
    cases["beside a file"] = (lines(errors), [])
    errors = run(LEVEL="1", LEVEL_FILE=f"{work}/absent/log")[1]
    cases["no such folder"] = ([*re.findall("absent/log", errors), *lines(errors)], ["absent/log", *["cause"] * 7])
    process, _ = run("many", LEVEL="3", LEVEL_FILE=f"{work}/log", LEVEL_SIZE="1")
    text = Path(work, f"log_{process}").read_text()
    cases["a full file starts again"] = (lines(text)[-len(everything) :] if len(text) < 1 << 20 else [], everything)
finish([f"{name}: got {got}, not {want}" for name, (got, want) in cases.items() if got != want], f"{len(cases)} cases")
