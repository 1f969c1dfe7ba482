"""headers.py CHECK AMD_INCLUDE HIPCXX [HIPFLAG]...: checks the public headers as a whole.

names  Each file and each name of AMD's headers is in ours, or missing-names.txt gives a reason.
calls  Each plain function of AMD's takes the same arguments here, with the same defaults, and gives the same type.
hosts  They compile together as C and as C++ under gcc and clang, and gcc's halves have the right bits.
alone  Each compiles by itself in a kernel source, and takes nothing from AMD's.
atomic atomicAdd() avoids the floating-point instruction of gfx90a, which does nothing to the host's memory.
bare   A kernel can use new and std::complex on a machine where clang finds no HIP of AMD's.
fast   They compile with -ffast-math, and give no warning.
refuse Calls that would give wrong results in silence do not compile.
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
    paths = [*folder.glob("hip/*.h"), *folder.glob("hip/cooperative_groups/*.h")]
    return [f"#include <{path.relative_to(folder)}>\n" for path in sorted(paths)]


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


def excuses(*files: str) -> re.Pattern[str]:
    lines = [line for file in files for line in (HERE / file).read_text().splitlines() if not line.startswith("#")]
    return re.compile("|".join(word for line in lines for word in line.split()))


def amd_words() -> set[str]:
    files = [path for path in AMD.glob("hip/**/*") if path.is_file()]
    return set(re.findall(r"\w+", "".join(path.read_text(errors="replace") for path in files)))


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
    words = amd_words()
    missing = {str(path.relative_to(AMD)) for path in files if not (OURS / path.relative_to(AMD)).exists()}
    # AMD's headers bring in more of the C library, whose names are not HIP's.
    ours = [*includes(OURS), "#include <pthread.h>\n"]
    theirs = [line for line in includes(AMD) if "gl_interop" not in line]
    compared: set[str] = set()
    views = [(amd_compiler, theirs, with_ours(), ours, scope) for scope in ("", "cooperative_groups::")]
    # Plain C and C++ get no less from one header than they get from AMD's of that name.
    for language, header in ("c", "hip_runtime_api.h"), ("c++", "hip_runtime_api.h"), ("c++", "hip_runtime.h"):
        host, lines = [HIPCXX, "-x", language, "-D__HIP_PLATFORM_AMD__"], [f"#include <hip/{header}>\n"]
        views.append(([*host, f"-I{AMD}"], lines, [*host, f"-I{OURS}"], lines, ""))
    for their_compiler, their_lines, our_compiler, our_lines, scope in views:
        offered = visible_names(work, their_compiler, their_lines, scope)
        wanted = {name for name in offered if name[len(scope) :] in words}
        missing |= wanted - visible_names(work, our_compiler, our_lines, scope)
        compared |= wanted
        if not wanted & {"hipMalloc", "cooperative_groups::this_grid"}:
            sys.exit("clang listed none of AMD's names")

    excused = excuses("missing-names.txt")
    unexplained = sorted(name for name in missing if not excused.fullmatch(name))
    explained = len(missing) - len(unexplained)
    print(f"{len(files)} files and {len(compared)} names of AMD's; {explained} are missing for a reason")
    if unexplained:
        sys.exit("missing with no reason: " + " ".join(unexplained))


def calls(work: Path) -> None:
    source = work / "calls.hip"
    headers = "".join(f"#include <hip/hip{name}.h>\n" for name in ("_runtime", "_fp4", "_complex", "_ext", "rtc"))
    source.write_text(headers)
    host_only = ["--cuda-host-only", "-fsyntax-only", "-w", source]
    tree = output_of(*with_amd(), *host_only, "-Xclang", "-ast-dump", "-fno-color-diagnostics")
    # The functions of extern "C" blocks lie one level deeper than the others.
    declarations = [
        function
        for top in re.split(r"\n[|`]-", tree)
        for function in (re.split(r"\n[| ] [|`]-", top) if top.startswith("LinkageSpecDecl") else [top])
        if function.startswith("FunctionDecl")
    ]
    words, excused = amd_words(), excuses("missing-names.txt", "other-signatures.txt")
    bodies = set()
    for declaration in declarations:
        # The names of this pattern are HIP's own, and not those of the C library or the compiler.
        head = re.match(r".* (\w*[aA]tomic\w+|(?:__(?!builtin)|h|make_|amd_)\w+) '(.*?) ?\(", declaration)
        if not head or head[1] not in words or " implicit " in head[0] or excused.fullmatch(head[1]):
            continue
        indent = declaration.partition("\n")[2].find("-")
        children = "\n".join(re.findall(rf"^.{{{indent}}}-(\w.*)", declaration, re.MULTILINE))
        parameters = re.findall(r"^ParmVarDecl .*?'(.*?)'.*?( cinit)?$", children, re.MULTILINE)
        side = "__device__" if "CUDADeviceAttr" in children and "CUDAHostAttr" not in children else "__host__"
        for passed in parameters, [parameter for parameter in parameters if not parameter[1]]:
            call = f"{head[1]}({', '.join(f'some<{parameter[0]}>()' for parameter in passed)})"
            bodies.add((side, f"static_assert(__is_same(decltype({call}), {head[2]})); {call};"))
    if len(bodies) < 1000:
        sys.exit(f"clang listed only {len(bodies)} of AMD's functions")
    functions = [f"{side} void call_{index}() {{ {body} }}\n" for index, (side, body) in enumerate(sorted(bodies))]
    source.write_text(headers + "template <class T> __host__ __device__ T &some();\n" + "".join(functions))
    output_of(*with_ours(), *host_only)
    print(f"{len(bodies)} calls")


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


def atomic(work: Path) -> None:
    source = work / "add.hip"
    source.write_text("#include <hip/hip_runtime.h>\n__global__ void add(double *sum) { atomicAdd(sum, 1); }\n")
    assembly = output_of(*with_ours(), "--cuda-device-only", "-O1", "-S", "-o", "-", source)
    if (instructions := set(re.findall(r"\w+_atomic_\w+", assembly))) != {"global_atomic_cmpswap_x2"}:
        sys.exit(f"expected compare-and-swap, and found {instructions}")


def bare(work: Path) -> None:
    source = work / "new.hip"
    source.write_text(
        "#include <hip/hip_runtime.h>\n#include <complex>\n"
        "__global__ void make(std::complex<float> **z) { z[0] = new std::complex<float>(std::conj(*z[1]) * *z[2]); }\n"
    )
    output_of(*with_ours(), f"--rocm-path={work}", "-nogpulib", "--cuda-device-only", "-O1", "-o", work / "new", source)


def fast(work: Path) -> None:
    source = work / "fast.hip"
    source.write_text(
        "".join(includes(OURS)) + "namespace cg = cooperative_groups;\n"
        "__global__ void scan(float *x) { *x = cg::exclusive_scan(cg::coalesced_threads(), *x, cg::less<float>()); }\n"
    )
    output_of(*with_ours(), "-ffast-math", "-Wall", "-Werror", "-fsyntax-only", source)


def refuse(work: Path) -> None:
    reasons = {
        "__ballot_sync(0xffffffff, 1)": "a mask of lanes has 64 bits",
        "__any_sync(-1, 1)": "a mask of lanes has 64 bits",
        "__all_sync(short{1}, 1)": "a mask of lanes has 64 bits",
        "tex2D<__half>(0, 0, 0)": "a channel is",
        "tex1Dfetch<__half2>(0, 0)": "a channel is",
    }
    source = work / "refused.hip"
    kernels = [f"__global__ void kernel_{index}() {{ {call}; }}\n" for index, call in enumerate(reasons)]
    source.write_text("#include <hip/hip_fp16.h>\n" + "".join(kernels))
    command = [*with_ours(), "--cuda-device-only", "-fsyntax-only", source]
    errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr.split("error: ")
    for call, reason in reasons.items():
        if not any(call in error and reason in error for error in errors):
            sys.exit(f"{call} is not refused with the words '{reason}'")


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
    checks = names, calls, hosts, alone, atomic, bare, fast, refuse, speed
    {check.__name__: check for check in checks}[CHECK](Path(folder))
