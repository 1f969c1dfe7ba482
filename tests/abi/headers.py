"""headers.py CLANG: each public header stands alone in C and C++, and the platform is chosen as documented."""

import subprocess
import sys

from support import ROOT, finish

CLANG = [sys.argv[1], "-I", ROOT / "include", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
HEADERS = """hip_runtime_api hip_common hip_version hiprtc hip_deprecated hip_hcc library_types driver_types
texture_types surface_types channel_descriptor hip_texture_types linker_types hip_gl_interop
hcc_detail/hip_runtime_api hcc_detail/host_defines nvcc_detail/hip_runtime_api api/hooks"""


def errors(source, *flags):
    return subprocess.run([*CLANG, *flags, "-"], input=source, capture_output=True, text=True, check=False).stderr


def chosen(platform, *flags):
    other = {"AMD": "NVIDIA", "NVIDIA": "AMD"}[platform]
    old = {"AMD": "HCC", "NVIDIA": "NVCC"}[platform]
    test = f"!__HIP_PLATFORM_{platform}__ || !defined __HIP_PLATFORM_{old}__ || defined __HIP_PLATFORM_{other}__"
    return errors(
        f"#include <hip/hip_common.h>\n#if {test}\n#error not {platform} with {flags}\n#endif\n", "-xc", *flags
    )


problems = [
    errors(f"#include <hip/{header}.h>\nint filler;\n", *language, "-Wpedantic")
    for header in HEADERS.split()
    for language in (["-xc", "-std=c11"], ["-xc++", "-std=c++11"])
]
problems += [
    chosen("AMD"),
    chosen("AMD", "-D__HIP_PLATFORM_HCC__"),
    chosen("AMD", "-D__HIP_PLATFORM_AMD__", "-D__NVCC__"),
    chosen("NVIDIA", "-D__NVCC__"),
    chosen("NVIDIA", "-D__HIP_PLATFORM_NVCC__"),
]
for amd, nvidia in (("AMD", "NVIDIA"), ("HCC", "NVCC"), ("AMD", "NVCC")):
    both = [f"-D__HIP_PLATFORM_{amd}__", f"-D__HIP_PLATFORM_{nvidia}__"]
    if "Both HIP platforms are named" not in errors("#include <hip/hip_runtime_api.h>\n", "-xc", *both):
        problems.append(f"{both} was accepted")
finish([problem for problem in problems if problem], f"{len(HEADERS.split())} headers")
