"""The Debian sid root in which the commands of this folder run, and libhip's build in it."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
# Inside the root.
WORK = Path("/var/lib/libhip/ladder")
BUILD = WORK / "build"
HIP_RUN = BUILD / "tools/run/hip-run"
VIRTUAL_GPU = BUILD / "tools/vgpu/libhip-vgpu.so"
LIBRARIES = {
    "libhip": BUILD / "src/api/libamdhip64.so.6",
    "stock": Path("/usr/lib/x86_64-linux-gnu/libamdhip64.so.6"),
}
CORE = BUILD / "src/api/libhip-core.so"

PACKAGES = [
    "hipcc",
    "libggml-dev",
    "libggml0-backend-hip",
    "libopenblas-serial-dev",
    "librocblas-dev",
    "librocblas4-tests",
    "librocprim-tests",
    "librocrand1-tests",
    "llama.cpp-tests",
    "llama.cpp-tools",
    "valgrind",
]
BUILD_STEP = ["bash", "-c", '. "$0" && "$@"', str(SOURCE / "tools/build.sh")]
HIPCC = ["hipcc", "--offload-arch=gfx90a", "--offload-arch=gfx1030"]
INSIDE = "LIBHIP_IN_LADDER_ROOT"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def must(*command: str | Path) -> None:
    """Runs a step of the set-up. What it prints goes to stderr, which leaves stdout to the results."""
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit(f"ladder: failed: {' '.join(map(str, command))}")


def output_of(*command: str | Path) -> str:
    """Runs a program that has to succeed."""
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}ladder: status {result.returncode}: {' '.join(map(str, command))}")
    return result.stdout


def enter() -> None:
    """Makes the root and starts this program again in it. There it returns, with libhip built."""
    if INSIDE in os.environ:
        build_libhip()
        return
    root = Path(subprocess.check_output([SOURCE / "tools/deps", "--print-cache"], text=True).strip(), "sid")
    tool = SOURCE / "tests/debian-root"
    say(f"== The root, {root}")
    must(tool, "make", root, "sid", *PACKAGES)
    inside: list[str | Path] = [tool, "run", root, "--share", SOURCE]
    must(*inside, SOURCE / "tools/deps", "--build")
    program = Path(sys.argv[0]).resolve()
    os.execv(tool, [*inside, "env", f"{INSIDE}={root}", "python3", "-B", program, *sys.argv[1:]])


def outside(path: Path) -> str:
    """The name of one of the root's files, for the user."""
    return f"{os.environ[INSIDE]}{path}"


def build_libhip() -> None:
    say("== libhip")
    origin = BUILD / "origin"
    if not origin.exists() or origin.read_text() != str(SOURCE):
        must("rm", "-rf", BUILD)
        must(*BUILD_STEP, "configure", BUILD, SOURCE, "-Dtests=disabled")
        origin.write_text(str(SOURCE))
    must(*BUILD_STEP, "build", BUILD)


def compile_program(source: str, compiler: list[str], libraries: list[str]) -> Path:
    """Builds one of this folder's programs with the root's compiler and libraries, unless it is up to date."""
    program = WORK / Path(source).stem
    newest = max(path.stat().st_mtime for path in [HERE / source, *HERE.glob("*.h")])
    if not program.exists() or program.stat().st_mtime < newest:
        must(*compiler, "-O2", "-Wall", "-Wextra", "-Werror", HERE / source, "-o", program, *libraries)
    return program


def on_virtual_gpu(runtime: str, *flags: str) -> list[str]:
    """What to put in front of a command."""
    return [str(HIP_RUN), "--gpu=virtual", f"--runtime={'libhip' if runtime == 'libhip' else 'system'}", *flags, "--"]


def versions(*packages: str) -> str:
    query = ["dpkg-query", "--show", "--showformat=${Package} ${Version}, ", *packages]
    return subprocess.check_output(query, text=True).rstrip(", ")
