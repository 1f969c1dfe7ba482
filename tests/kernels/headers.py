"""headers.py CHECK AMD_INCLUDE HIPCXX [HIPFLAG]...: checks the public headers as a whole.

names  Each file and each name of AMD's headers is in ours, or missing-names.txt gives a reason.
hosts  They compile together as C and as C++ under gcc and clang, and gcc's halves have the right bits.
alone  Each compiles by itself in a kernel source, and takes nothing from AMD's.
speed  Prints the CPU time that including hip_runtime.h takes, for ours and for AMD's. It is no test.
"""

import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
OURS = HERE.parents[1] / "include"
CHECK, AMD, HIPCXX, HIPFLAGS = sys.argv[1], Path(sys.argv[2]), sys.argv[3], sys.argv[4:]
KERNELS = [HIPCXX, "-x", "hip", "-std=c++17", "--offload-arch=gfx90a"]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\n{result.stdout}{result.stderr}")
    return result.stdout


def includes(folder: Path) -> list[str]:
    return [f"#include <hip/{path.name}>\n" for path in sorted(folder.glob("hip/*.h"))]


def with_ours() -> list[str]:
    return [*KERNELS, *HIPFLAGS, f"-I{OURS}"]


def with_amd() -> list[str]:
    """The flags that clang adds by itself when it finds an installed HIP."""
    if not (AMD / "hip/hip_runtime.h").exists():
        print("skipped: the headers of HIP 7 are missing (see tools/deps)")
        sys.exit(77)
    wrappers = output_of(HIPCXX, "-print-resource-dir").strip() + "/include/cuda_wrappers"
    flags = ["-nogpuinc", "-nogpulib", "-isystem", wrappers, "-include", "__clang_hip_runtime_wrapper.h"]
    return [*KERNELS, *flags, "-D__HIP_PLATFORM_AMD__", f"-I{AMD}"]


def visible_names(work: Path, compiler: list[str], lines: list[str], scope: str) -> set[str]:
    """What clang would offer to complete in a kernel. Errors are ignored: AMD's fp4 and fp6 headers clash."""
    source = work / "names.hip"
    source.write_text("".join(lines) + f"__global__ void kernel() {{\n{scope}\n")
    place = f"-code-completion-at={source}:{len(lines) + 2}:{len(scope) + 1}"
    flags = ["--cuda-device-only", "-fsyntax-only", "-Xclang", "-code-completion-macros", "-Xclang", place]
    offers = subprocess.run([*compiler, *flags, source], capture_output=True, text=True, check=False).stdout
    return {scope + name for name in re.findall(r"^COMPLETION: (\w+)", offers, re.MULTILINE)}


def names(work: Path) -> None:
    amd_compiler = with_amd()
    files = [path for path in AMD.glob("hip/**/*") if path.is_file()]
    words = set(re.findall(r"\w+", "".join(path.read_text(errors="replace") for path in files)))
    missing = {str(path.relative_to(AMD)) for path in files if not (OURS / path.relative_to(AMD)).exists()}
    # AMD's headers bring in more of the C library, whose names are not HIP's.
    ours = [*includes(OURS), "#include <pthread.h>\n"]
    theirs = [line for line in includes(AMD) if "gl_interop" not in line]
    count = 0
    for scope in ("", "cooperative_groups::"):
        wanted = {name for name in visible_names(work, amd_compiler, theirs, scope) if name[len(scope) :] in words}
        missing |= wanted - visible_names(work, with_ours(), ours, scope)
        count += len(wanted)
        if not wanted & {"__shfl_xor", "cooperative_groups::this_grid"}:
            sys.exit("clang listed none of AMD's names")

    lines = (HERE / "missing-names.txt").read_text().splitlines()
    excused = re.compile("|".join(word for line in lines if not line.startswith("#") for word in line.split()))
    unexplained = sorted(name for name in missing if not excused.fullmatch(name))
    print(f"{len(files)} files and {count} names of AMD's; {len(missing) - len(unexplained)} are missing for a reason")
    if unexplained:
        sys.exit("missing with no reason: " + " ".join(unexplained))


def hosts(work: Path) -> None:
    source = work / "all.c"
    source.write_text("".join(includes(OURS)) + (HERE / "on_host.c").read_text())
    for compiler, language in ("gcc", "c"), ("g++", "c++"), (HIPCXX, "c"), (HIPCXX, "c++"):
        command = [compiler, "-x", language, f"-std={language}11", *WARNINGS, f"-I{OURS}", source]
        output_of(*command, "-o", work / "host", "-lm")
        output_of(work / "host")


def alone(work: Path) -> None:
    source = work / "one.hip"
    for line in includes(OURS):
        source.write_text(line)
        output_of(*with_ours(), "--cuda-device-only", "-fsyntax-only", "-MD", "-MF", work / "one.d", source)
        strangers = [name for name in (work / "one.d").read_text().split() if "/include/hip/" in name]
        if strangers := [name for name in strangers if not Path(name).resolve().is_relative_to(OURS)]:
            sys.exit(f"{line.strip()} takes {strangers}")


def speed(work: Path) -> None:
    source = work / "empty.hip"
    source.write_text("#include <hip/hip_runtime.h>\n")
    seconds: dict[str, list[float]] = {"libhip": [], "AMD": []}
    for _ in range(3):
        for name, compiler in ("libhip", with_ours()), ("AMD", with_amd()):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            output_of(*compiler, "-fsyntax-only", source)
            seconds[name].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    ours, theirs = min(seconds["libhip"]), min(seconds["AMD"])
    print(f"libhip {ours:.2f} s, AMD {theirs:.2f} s, ratio {ours / theirs:.2f} (CPU time, the least of 3)")


with tempfile.TemporaryDirectory() as folder:
    {"names": names, "hosts": hosts, "alone": alone, "speed": speed}[CHECK](Path(folder))
