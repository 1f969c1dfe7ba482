"""trace.py PROGRAM: HIP_TRACE_API shows each call with its arguments, result and time, between the profiler calls.

Covers: hipProfilerStart hipProfilerStop
"""

import os
import re
import subprocess
import sys

from support import finish


def run(setting):
    result = subprocess.run(
        sys.argv[1:], env={**os.environ, "HIP_TRACE_API": setting}, capture_output=True, text=True, check=True
    )
    return result.stdout.strip(), re.findall(r"^libhip: \[\d+\] (.*) \(\d+\.\d us\)$", result.stderr, re.M)


memory, calls = run("1")
expected = [
    "hipRuntimeGetVersion(version=&71600000) = hipSuccess",
    f"hipMalloc(pointer=&{memory}, size=4096) = hipSuccess",
    f"hipMemcpy(destination={memory}, source=ADDRESS, size=8, kind=hipMemcpyHostToDevice) = hipSuccess",
    "hipSetDevice(device=-7) = hipErrorInvalidDevice",
    r'hipGetProcAddress(name="a \"name\"\x0alibhip: \\", function=ADDRESS, version=600, flags=0, status=NULL)'
    " = hipErrorInvalidValue",
    "hipGetProcAddress(name=0x8, function=NULL, version=600, flags=0, status=NULL) = hipErrorInvalidValue",
    "hipLaunchKernel(kernel=NULL, grid=4x3x2, block=64x1x1, arguments=NULL, shared_bytes=0, stream=NULL)"
    " = hipErrorInvalidDeviceFunction",
    "hipProfilerStop() = hipSuccess",
    f"hipFree(pointer={memory}) = hipSuccess",
]
problems = [
    f"expected {want}\n     got {got}"
    for want, got in zip(expected, calls)
    if not re.fullmatch(re.escape(want).replace("ADDRESS", "0x[0-9a-f]+"), got)
]
if len(calls) != len(expected):
    problems.append(f"expected {len(expected)} calls, got {calls}")
if run("0")[1]:
    problems.append("hipProfilerStart began a trace that nobody asked for")
finish(problems, f"{len(calls)} calls")
