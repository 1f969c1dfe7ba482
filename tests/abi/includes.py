"""Includes point one way: down through the folders, and never round in a circle of modules.

A module is a source file with the header of the same name. Only the backend sees HSA, and the virtual GPU shares no
code with the library.
"""

import graphlib
import re

from support import ROOT, finish

CONTEXT = ["core", "stream", "memory", "copy", "texture", "launch", "graph", "lifecycle"]
# The folders of each tree, lowest first.
TREES = {
    ROOT / "src": ["util", "codeobj", "hsa_backend", *(f"ctx/{folder}" for folder in CONTEXT), "api", "nvidia"],
    ROOT / "tools/vgpu": ["isa", "base", "memory", "strict", "gpu", "kfd", "os"],
}


def includes(path):
    return re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)', path.read_text(), re.M)


def level(tree, path):
    """None for a file that is in none of the tree's folders."""
    return next((index for index, folder in enumerate(TREES[tree]) if tree / folder in path.parents), None)


def find(tree, path, header):
    """The file of the project that an include names, or None."""
    candidates = (path.parent / header, tree / header, ROOT / "src" / header, ROOT / "tools" / header)
    return next((file.resolve() for file in candidates if file.is_file()), None)


def fault(tree, path, header):
    target = find(tree, path, header)
    if target and tree not in target.parents and ROOT / "tools/common" not in target.parents:
        return "is outside its tree"
    if target and (level(tree, target) or 0) > level(tree, path):
        return "points up"
    part, first = path.relative_to(tree).parts[0], header.split("/")[0]
    if tree.name == "src" and first == "hip" and part in ("util", "codeobj", "hsa_backend"):
        return "brings HIP's types below ctx"
    if tree.name == "src" and part != "hsa_backend" and (first in ("hsa", "hsakmt") or header == "hsa_backend/rocr.h"):
        return "brings HSA above the backend"
    return None


def module(path):
    return str(path.relative_to(ROOT).with_suffix(""))


problems, needs, count = [], {}, 0
for tree in TREES:
    for path in sorted(tree.glob("**/*.[ch]")):
        if level(tree, path) is None:
            problems.append(f"{path.relative_to(ROOT)} is in no folder of this test's list")
            continue
        for header in includes(path):
            count += 1
            if cause := fault(tree, path, header):
                problems.append(f"{path.relative_to(ROOT)}: {header} {cause}")
            if (target := find(tree, path, header)) and module(target) != module(path):
                needs.setdefault(module(path), set()).add(module(target))
try:
    graphlib.TopologicalSorter(needs).prepare()
except graphlib.CycleError as error:
    problems.append("a cycle: " + " includes ".join(reversed(error.args[1])))
finish(problems if count else ["no includes were found"], f"{count} includes")
