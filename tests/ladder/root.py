"""The Debian roots in which the commands of this folder run, and libhip's build in them."""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent


@dataclass(frozen=True)
class Root:
    name: str
    suite: str
    abi: int
    # The packages under test, whose versions go with the results, and those that build and run the tests.
    workloads: tuple[str, ...]
    tools: tuple[str, ...]
    # The source packages that are unpacked in /usr/src.
    sources: tuple[str, ...] = ()


MODEL_CONVERTER = ("python3-gguf", "python3-huggingface-hub", "python3-ml-dtypes", "python3-safetensors")
SID = Root(
    "sid",
    "sid",
    6,
    workloads=(
        "hipcc",
        "libggml0-backend-hip",
        "librocblas4-tests",
        "librocprim-tests",
        "librocrand1-tests",
        "llama.cpp-tests",
        "llama.cpp-tools",
        "llama.cpp-tools-extra",
    ),
    tools=(
        "gcc",
        "libdw1t64",
        "libggml-dev",
        "libopenblas-serial-dev",
        "librocblas-dev",
        "ocl-icd-opencl-dev",
        "pocl-opencl-icd",
        "valgrind",
        *MODEL_CONVERTER,
    ),
)
EXPERIMENTAL = Root(
    "experimental",
    "experimental",
    7,
    workloads=(
        "amd-smi",
        "hipcc",
        "libhipblaslt1-bench",
        "libmiopen1-tests",
        "librccl-dev",
        "librocblas5-bench",
        "librocblas5-tests",
        "librocprim-tests",
        "librocrand1-tests",
        "librocwmma-tests-validate",
        "openmpi-bin",
        "rocm-smi",
    ),
    tools=(
        "g++",
        "iproute2",
        "libdw1t64",
        "libhipblas-dev",
        "libhipcub-dev",
        "libhipfft0",
        "libhiprand1",
        "libhipsolver1",
        "libhipsparse4",
        "libopenmpi-dev",
        "librocthrust-dev",
        "python3-dev",
        "python3-venv",
        *MODEL_CONVERTER,
    ),
)
# This root has none of AMD's HIP. libhip's package is installed there, and the workloads are built from source.
BARE = Root(
    "bare",
    "experimental",
    7,
    workloads=("libhipblas-dev", "libhipcub-dev", "librocblas-dev", "librocprim-dev", "librocthrust-dev"),
    tools=("cmake", "libhsa-runtime-dev", "python3", "rocm-device-libs-22"),
    sources=("ggml",),
)
ROOTS = {root.name: root for root in (SID, EXPERIMENTAL, BARE)}

# Debian's packages of ROCm's libraries depend on AMD's HIP. An empty package with these fields keeps it out.
NO_AMD_HIP = """\
Package: no-amd-hip
Version: 1
Architecture: all
Maintainer: libhip
Provides: libamdhip64-dev (= 7.16), libamdhip64-7 (= 7.16)
Conflicts: libamdhip64-dev, libamdhip64-7
Description: An empty package that keeps AMD's HIP out
"""

# Variables that tell a program in a root where that root is, and which build of libhip it was given.
INSIDE = "LIBHIP_IN_LADDER_ROOT"
GIVEN_BUILD = "LIBHIP_LADDER_BUILD"
CURRENT = ROOTS[Path(os.environ[INSIDE]).name] if INSIDE in os.environ else None

# Inside a root.
WORK = Path("/var/lib/libhip/ladder")
SYSTEM_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
BUILD = Path(os.environ.get(GIVEN_BUILD, WORK / "build"))
HIP_RUN = BUILD / "tools/hip-run/hip-run"
AUDITOR = BUILD / "tools/hip-run/libhip-audit.so"
VIRTUAL_GPU = BUILD / "tools/vgpu/libhip-vgpu.so"
CHECKER = BUILD / "tools/checker/libhip-check.so"
CORE = BUILD / "src/api/libhip-core.so"
SONAME = f"libamdhip64.so.{(CURRENT or SID).abi}"
LIBRARIES = {"libhip": BUILD / "src/api" / SONAME, "stock": SYSTEM_LIBRARIES / SONAME}
PREFIX = Path("/usr/lib/libhip")
if CURRENT == BARE:
    HIP_RUN = PREFIX / "bin/hip-run"
    AUDITOR, CHECKER, CORE, VIRTUAL_GPU = (
        PREFIX / "lib/libhip" / part.name for part in (AUDITOR, CHECKER, CORE, VIRTUAL_GPU)
    )
    LIBRARIES = {"libhip": PREFIX / "lib/libhip" / SONAME}

BUILD_STEP = ["bash", "-c", '. "$0" && "$@"', str(SOURCE / "tools/build.sh")]
TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1201")
# The targets for which Debian builds its HIP 6 libraries.
SID_TARGETS = ("gfx90a", "gfx1030", "gfx1100")
HIPCC = ["hipcc", *(f"--offload-arch={target}" for target in (TARGETS if CURRENT == EXPERIMENTAL else SID_TARGETS))]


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


def lend_libraries(build: Path, folder: Path) -> None:
    """Copies the build's msgpack and Zydis into a root, where they have other sonames than in older releases."""
    needed = output_of("ldd", *(build / part.relative_to(BUILD) for part in (CORE, CHECKER)))
    for library in set(re.findall(r"=> (/.*/lib(?:msgpack|Zy)\S*)", needed)):
        # install(1) makes a new file. Writing over the old one would crash a program that has it mapped.
        must("install", "--compare", library, folder / "usr/local/lib")
    must("chroot", folder, "ldconfig")


def keep_amd_hip_out(folder: Path, suite: str) -> None:
    if (folder / "var/lib/dpkg/info/no-amd-hip.list").exists():
        return
    with tempfile.TemporaryDirectory() as work:
        control = Path(work, "files/DEBIAN/control")
        must("install", "--directory", "--mode=755", control.parent)
        control.write_text(NO_AMD_HIP)
        must("dpkg-deb", "--build", f"{work}/files", f"{work}/no-amd-hip.deb")
        must(SOURCE / "tests/debian-root", "make", folder, suite, f"{work}/no-amd-hip.deb")


def run_in(root: Root, build: Path | None = None) -> int:
    """Makes the root, and runs this program again in it. libhip is built there, unless `build` has one."""
    folder = Path(output_of(SOURCE / "tools/deps", "--print-cache").strip(), root.name)
    tool = SOURCE / "tests/debian-root"
    say(f"== The root, {folder}")
    if root == BARE:
        keep_amd_hip_out(folder, root.suite)
        build = None
    must(tool, "make", folder, root.suite, *root.workloads, *root.tools)
    for package in root.sources:
        must(tool, "source", folder, package)
    # Downloads in the root trust the certificates that this system trusts.
    inside: list[str | Path] = [tool, "run", folder, "--share", SOURCE, "--share", "/etc/ssl/certs"]
    variables = [f"{INSIDE}={folder}"]
    if build:
        lend_libraries(build, folder)
        inside += ["--share", build]
        variables.append(f"{GIVEN_BUILD}={build}")
    else:
        must(*inside, SOURCE / "tools/deps", "--build")
    return subprocess.call([*inside, "env", *variables, "python3", "-B", Path(sys.argv[0]).resolve(), *sys.argv[1:]])


def enter(build: Path | None = None) -> None:
    """Goes on with this program in sid's root, with libhip built."""
    if not CURRENT:
        sys.exit(run_in(SID, build))
    build_libhip()


def outside(path: Path) -> str:
    """The name of one of the root's files, for the user."""
    return f"{os.environ[INSIDE]}{path}"


def install_package() -> None:
    """Builds libhip's Debian package and installs it, unless its sources are as they were the last time."""
    files = [SOURCE / "meson.build"]
    for folder in "include", "packaging", "src", "tools":
        files += sorted(path for path in (SOURCE / folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
    sources = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    record = WORK / "package-sources"
    if not record.exists() or record.read_text() != sources:
        must("dpkg", "--install", output_of(SOURCE / "tools/make-deb", WORK).strip())
        record.write_text(sources)


def build_libhip() -> None:
    if GIVEN_BUILD in os.environ:
        return
    say("== libhip")
    if CURRENT == BARE:
        install_package()
        return
    origin = BUILD / "origin"
    if not origin.exists() or origin.read_text() != str(SOURCE):
        must("rm", "-rf", BUILD)
        must(*BUILD_STEP, "configure", BUILD, SOURCE, "-Dtests=disabled")
        origin.write_text(str(SOURCE))
    must(*BUILD_STEP, "build", BUILD, "runnable")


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
