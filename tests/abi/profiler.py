"""profiler.py 6|7 INCLUDE LIBDIR CC COMMAND...: a profiler sees each call of profiled.hip, which COMMAND runs.

INCLUDE has AMD's headers of that HIP, and LIBDIR has rocprofiler-register. The profiler wraps every slot that AMD's
header names, so a call that goes through the wrong slot shows under the wrong name.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from support import ROOT, finish, output_of, require

release, include, libdir, compiler, *command = sys.argv[1:]
header = Path(include, "hip/amd_detail/hip_api_trace.hpp")
require(header.exists() and Path(libdir, "librocprofiler-register.so.0").exists(), "rocprofiler-register")


def their_slots(table: str) -> list[str]:
    body = header.read_text().partition(f"struct {table} {{")[2].partition("\n};")[0]
    return re.findall(r"(\w+)_fn;", re.sub(r"//.*", "", body))


def our_slots() -> dict[str, str]:
    rows = [line.split() for line in (ROOT / "src/api/entrypoints.txt").read_text().splitlines()]
    pairs = (
        zip((row[0], f"{row[0]}_spt"), row[4].split(",")) for row in rows if len(row) > 4 and row[0][0] not in "#["
    )
    return {name: slot for pair in pairs for name, slot in pair}


runtime, hooks = their_slots("HipDispatchTable"), their_slots("HipCompilerDispatchTable")
theirs = {name: str(slot) for slot, name in enumerate(runtime)} | {name: f"c{slot}" for slot, name in enumerate(hooks)}
del theirs["hipExtHostAlloc"]  # which no release exports
ours = our_slots()
problems = [f"{name} has slot {ours.get(name)}, and AMD's {at}" for name, at in theirs.items() if ours.get(name) != at]

# The sizes are those of HIP 6.4 and 7.16.
compiler_table = f"table hip_compiler of HIP {release}: instance 0 of 1, with 9 slots"
runtime_table = f"table hip of HIP {release}: instance 0 of 1, with {dict([('6', 474), ('7', 544)])[release]} slots"
launch = ["__hipPushCallConfiguration", "__hipPopCallConfiguration", "hipLaunchKernel"]
before = [compiler_table, "__hipRegisterFatBinary", "__hipRegisterFunction", runtime_table, "hipHostMalloc", *launch]
after = [*launch, "hipGetFuncBySymbol", "hipModuleLaunchKernel", "hipLaunchKernel_spt", "hipDeviceSynchronize"]
after += ["hipSetDevice", "hipGetLastError", "__hipUnregisterFatBinary"]

with tempfile.TemporaryDirectory() as work:
    slots = [f'EACH("hip", {name}, {slot})' for slot, name in enumerate(runtime)]
    slots += [f'EACH("hip_compiler", {name}, {slot})' for slot, name in enumerate(hooks)]
    tool = f"{work}/tool.so"
    output_of(
        compiler,
        "-shared",
        "-fPIC",
        f"-DEACH_SLOT(EACH)={' '.join(slots)}",
        "-o",
        tool,
        ROOT / "tests/abi/profiler_tool.c",
    )
    runs = {
        "with no profiler": (output_of(*command), []),
        "from the start": (
            output_of(*command, env={**os.environ, "ROCPROFILER_REGISTER_LIBRARY": tool}),
            before + after,
        ),
        "attached later": (output_of(*command, tool), [compiler_table, runtime_table, *after]),
    }
problems += [
    f"{name}: got {got.splitlines()}, not {want}" for name, (got, want) in runs.items() if got.splitlines() != want
]
finish(problems if len(theirs) > 480 else ["AMD's header was not understood"], f"{len(theirs)} slots")
