"""Includes run one way, only the backend sees HSA, and the virtual GPU shares no code with the library."""

import re

from support import ROOT, finish

ORDER = ["api", "ctx", "hsa_backend", "codeobj", "util"]


def includes(path):
    return re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)', path.read_text(), re.M)


def fault_in_library(part, header):
    first = header.split("/")[0]
    if first in ORDER[: ORDER.index(part)]:
        return "runs the wrong way"
    if first == "hip" and part not in ("api", "ctx"):
        return "brings HIP's types below ctx"
    if part != "hsa_backend" and (first in ("hsa", "hsakmt") or header == "hsa_backend/rocr.h"):
        return "brings HSA above the backend"
    return "leaves the library" if first in ("..", "vgpu", "tools", "tests") else None


def fault_in_virtual_gpu(path, header):
    beside = (path.parent / header).resolve()
    if beside.exists():
        return "is the library's" if ROOT / "src" in beside.parents else None
    return "is the library's" if (ROOT / "src" / header).exists() else None


problems, count = [], 0
for path in sorted([*ROOT.glob("src/*/**/*.[ch]"), *ROOT.glob("tools/vgpu/**/*.[ch]")]):
    parts = path.relative_to(ROOT).parts
    for header in includes(path):
        count += 1
        fault = fault_in_library(parts[1], header) if parts[0] == "src" else fault_in_virtual_gpu(path, header)
        if fault:
            problems.append(f"{'/'.join(parts)}: {header} {fault}")
finish(problems if count else ["no includes were found"], f"{count} includes")
