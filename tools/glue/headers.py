"""Reads prototypes and type names from the headers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .files import ROOT
from .table import TABLE, TableError

HEADERS = [
    *sorted(ROOT.glob("include/hip/api/**/*.h")),
    *(ROOT / "include/hip" / name for name in ("hiprtc.h", "hip_deprecated.h")),
    *(ROOT / "src/api" / name for name in ("undeclared.h", "entry_lookup.h")),
    *sorted(ROOT.glob("src/api/abi/*.h")),
]

# How src/api/trace.c prints a value of each type. A capital letter is a pointer to such a value.
TRACE_KINDS = {
    "b": ["unsigned char"],
    "c": ["char *", "const char *"],
    "d": ["dim3"],
    "e": ["hipError_t"],
    "f": ["float"],
    "h": ["unsigned short"],
    "i": ["int", "hipDevice_t"],
    "k": ["hipMemcpyKind"],
    "t": ["hipExtent"],
    "u": ["unsigned", "uint32_t"],
    "z": ["size_t", "uint64_t", "unsigned long long"],
}


@dataclass(frozen=True)
class Prototype:
    returns: str
    parameters: tuple[tuple[str, str], ...]  # the type and the name of each

    def declare(self, name: str) -> str:
        parameters = ", ".join(f"{kind} {parameter}" for kind, parameter in self.parameters)
        return f"{self.returns} {name}({parameters or 'void'})"

    def arguments(self) -> str:
        return ", ".join(name for _, name in self.parameters)


class Headers:
    """The prototypes and type names in the headers. This reads our own style of C, not all of C."""

    def __init__(self) -> None:
        text = "\n".join(path.read_text() for path in HEADERS)
        text = re.sub(r"/\*.*?\*/|LIBHIP_DEFAULT\(\w+\)|LIBHIP_(?:BEGIN|END)_DECLS", "", text, flags=re.S)
        self.prototypes = {}
        for returns, name, inside in re.findall(r"^(\w[\w ]*[ *\n]+)(\w+)\(([^;{}()]*)\);", text, re.M):
            parameters = re.findall(r"([^,]*[ *])(\w+) *(?:,|$)", " ".join(inside.split()))
            self.prototypes[name] = Prototype(returns.strip(), tuple((kind.strip(), n) for kind, n in parameters))

        self.kinds = dict.fromkeys(re.findall(r"typedef enum[^}]*\} (\w+)", text), "i")
        self.kinds.update(dict.fromkeys(re.findall(r"^typedef [^;{(]*\(?\*(\w+)", text, re.M), "p"))
        self.kinds.update({name: kind for kind, names in TRACE_KINDS.items() for name in names})

    def prototype(self, name: str) -> Prototype:
        if name not in self.prototypes:
            raise TableError(f"{TABLE}: no header declares {name}")
        return self.prototypes[name]

    def trace_kind(self, kind: str, name: str = "") -> str:
        kind = kind.removeprefix("enum ")
        if kind == "char *":  # a buffer, which may hold no string
            return "p"
        if kind in self.kinds:
            return "x" if self.kinds[kind] == "u" and name in ("flags", "mask") else self.kinds[kind]
        if not kind.endswith("*"):
            return "?"
        target = self.trace_kind(kind[:-1].strip(), name)
        return "p" if target == "?" or target.isupper() or kind.startswith("const") else target.upper()
