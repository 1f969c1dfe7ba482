"""plain_names.py CLANG GCC INCLUDE: what HIP's names allow with AMD's headers in INCLUDE, they allow with ours.

The spellings of 2016 and our C++ conveniences must not turn a plain function into a macro or a set of overloads.
"""

import re
import subprocess
import sys
from pathlib import Path

from support import ROOT, finish, require

clang, gcc, their_folder = sys.argv[1:]
require(Path(their_folder, "hip/hip_version.h").exists(), "the headers of HIP 7")
names = re.findall(r"^(hip\w+) +\S+ +(?:all|\S*libhip) ", (ROOT / "src/api/entrypoints.txt").read_text(), re.M)
names.remove("hipMallocHost")  # which takes a typed pointer in our headers, as in CUDA's

# Each line is one use. Those of today's programs that a macro or an overload of hipLaunchKernel would break come first.
LAUNCHES = """
extern "C" hipError_t hipLaunchKernel(const void *kernel, dim3, dim3, void **arguments, size_t, hipStream_t);
auto *address = &hipLaunchKernel;
template <int A, int B> const void *kernel_of();
hipError_t commas() { return ::hipLaunchKernel(kernel_of<1, 2>(), dim3{1, 2}, {3, 4}, nullptr, 0, nullptr); }
hipError_t at_start = hipLaunchKernel(kernel_of<1, 2>(), 1, 1, nullptr, 0, nullptr);
const void *pointer; decltype(hipLaunchKernel(pointer, 1, 1, nullptr, 0, nullptr)) unevaluated;
struct Api { int hipLaunchKernel(int kernel); }; int member(Api api) { return api.hipLaunchKernel(1); }
namespace wrap { template <class... All> hipError_t hipLaunchKernel(All... all) { return ::hipLaunchKernel(all...); } }
"""
MEMBERS = """
struct table { __typeof__(hipFuncSetCacheConfig) *hipFuncSetCacheConfig;
int (*hipDeviceGetByPCIBusId)(int *, const char *); };
hipError_t first(struct table *table) { return table->hipFuncSetCacheConfig(0, hipFuncCachePreferL1); }
int second(struct table *table, int *device) { return table->hipDeviceGetByPCIBusId(device, "0:0"); }
hipError_t hipFuncSetCacheConfig(const void *kernel, hipFuncCache_t config);
"""


def types_of(qualifier: str) -> str:
    return "".join(f"typedef __typeof__(&{qualifier}{name}) type_of_{name};\n" for name in names)


def refused(compiler: list[str], folder: Path | str, source: str) -> set[str]:
    command = [*compiler, "-D__HIP_PLATFORM_AMD__", "-I", folder, "-w", "-fsyntax-only", "-"]
    errors = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
    if "fatal error" in errors:
        sys.exit(errors)
    return {source.splitlines()[int(line) - 1] for line in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)}


device = [clang, "-xhip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-std=c++17", "-ferror-limit=0"]
api = "#include <hip/hip_runtime_api.h>\n"
cases = {
    "a kernel's source": (device, f"#include <hip/hip_runtime.h>\n{LAUNCHES}{types_of('')}"),
    "C++ under gcc": ([gcc, "-xc++"], api + types_of("::")),
    "C under gcc": ([gcc, "-xc"], api + MEMBERS + types_of("")),
}
problems = []
for case, (compiler, source) in cases.items():
    ours = refused(compiler, ROOT / "include", source)
    # AMD's headers overload some functions, and lack the newest. Their device half needs more than this test has.
    plain = source.replace("hip_runtime.h", "hip_runtime_api.h")
    theirs = {line for line in refused(compiler, their_folder, plain) if line.startswith("typedef")}
    problems += [f"{case}: {line}" for line in sorted(ours - theirs)]
    if len(theirs) > len(names) / 4:
        problems.append(f"{case}: AMD's headers were not understood")
finish(problems, f"{len(names)} names in {len(cases)} settings")
