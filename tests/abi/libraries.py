"""libraries.py FOLDER: what the loader sees of the libraries in FOLDER."""

import re
import sys
from pathlib import Path

from support import ROOT, finish, output_of

folder = Path(sys.argv[1])
layers = ["libhip.so.1", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"]
problems = []


def expect(condition, problem):
    if not condition:
        problems.append(problem)


def exported(name):
    return set(re.findall(r" T (\S+)", output_of("nm", "--dynamic", "--defined-only", folder / name)))


for name in [*layers, "libhip-core.so"]:
    headers = output_of("readelf", "--wide", "--program-headers", "--dynamic", folder / name)
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", headers))
    expect(re.search(r"GNU_STACK.* RW  ", headers), f"{name} asks for an executable stack")
    expect(f"soname: [{name}]" in headers, f"{name} has another soname")
    expect(not re.search("LLVM|comgr|clang", " ".join(needed)), f"{name} needs a compiler: {needed}")
    if name in layers:
        expect("libhip-core.so" in needed, f"{name} does not use the core")
        expect(not any("hsa" in library for library in needed), f"{name} reaches ROCr by itself")
    else:
        expect("NODELETE" in headers, "the core can be unloaded")
        expect(not any(symbol.startswith(("hip", "__hip")) for symbol in exported(name)), "the core exports the API")

expect((folder / "libamdhip64.so").resolve().name == "libamdhip64.so.7", "the unversioned name is not release 7")
expect(not any(symbol.startswith("hiprtc") for symbol in exported("libamdhip64.so.7")), "HIP 7 exports no hiprtc")

text = "".join(path.read_text() for path in ROOT.glob("include/hip/api/*.h") if "overloads" not in path.name)
declared = set(re.findall(r"^(?!static)\w[\w *]*\b(_*hip\w+)\(", text, re.M))
expect(len(declared) > 400, "the headers were not understood")
own = exported("libhip.so.1")
problems += [f"libhip.so lacks {name}" for name in sorted(declared) if f"{name}@@libhip_1" not in own]

finish(problems, f"{len(layers)} libraries, and {len(declared)} declared functions")
