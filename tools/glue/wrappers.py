"""Writes each library's exports and version script."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .files import BANNER
from .headers import Headers, Prototype
from .hooks import core_rows, slow_path
from .table import TABLE, Row, TableError

# How many slots the profilers' table has in HIP 6.4 and 7.16, and the compiler's in both.
RUNTIME_SLOTS = {"6": 474, "7": 544}
COMPILER_SLOTS = 9
OWN_NODE = "libhip_1"


def core_function(row: Row) -> str:
    """The function of the core that an export leads to, unless its library has an answer of its own."""
    return f"api_{row.shim}" if "ungated" in row.flags else f"wrapped_{row.shim}"


def through_gate(row: Row, prototype: Prototype, target: str, slow: str) -> str:
    """The body of a wrapper. It tests the gate, and keeps the result for hipGetLastError()."""
    gate = "entry_gate_wide_open" if "unsafe" in row.flags else "entry_gate_open"
    call = f"likely({gate}()) ? {target}({prototype.arguments()}) : {slow}({prototype.arguments()})"
    if prototype.returns == "hipError_t" and "keep_error" not in row.flags:
        call = f"entry_record({call})"
    return f"return {call};"


def wrapped_rows(rows: list[Row]) -> list[Row]:
    return [row for row in core_rows(rows) if row.built and "ungated" not in row.flags]


def core_declarations(rows: list[Row], headers: Headers) -> str:
    return "".join(
        f"CORE_EXPORT {headers.prototype(row.name).declare(core_function(row))};\n" for row in wrapped_rows(rows)
    )


def core_wrappers(rows: list[Row], headers: Headers) -> str:
    """The wrappers are in the core, beside their shims, so that the compiler can make one function of the two."""
    parts = [core_declarations(rows, headers)]
    for row in wrapped_rows(rows):
        prototype = headers.prototype(row.name)
        body = through_gate(row, prototype, f"api_{row.name}", f"slow_{row.name}")
        parts.append(f"{prototype.declare(core_function(row))}\n{{\n    {body}\n}}\n")
    return "\n".join(parts)


@dataclass(frozen=True)
class Layer:
    """Writes the exports of one library."""

    library: str
    rows: list[Row]  # those that it exports
    all_rows: list[Row]
    headers: Headers

    def slot(self, row: Row, symbol: str) -> tuple[str, int] | None:
        """The profilers' table that a call of this symbol goes through, and its place there."""
        if self.library not in RUNTIME_SLOTS or not row.slots:
            return None
        slot = row.slots[symbol != row.name]
        if slot.startswith("c"):
            return "compiler", int(slot[1:])
        return ("runtime", int(slot)) if int(slot) < RUNTIME_SLOTS[self.library] else None

    def label(self, row: Row, symbol: str) -> str:
        return f"PROFILED_SYMBOL({symbol})" if self.slot(row, symbol) else f'"{symbol}"'

    def declare(self, row: Row, symbol: str, prototype: Prototype) -> str:
        """The label keeps the symbol apart from the header's declaration of it, whose types may be another ABI's."""
        return f"CORE_EXPORT {prototype.declare(f'entry_{symbol}')} __asm__({self.label(row, symbol)});\n"

    def define(self, row: Row, symbol: str, prototype: Prototype, *statements: str) -> str:
        body = "".join(f"    {statement}\n" for statement in statements)
        return f"{self.declare(row, symbol, prototype)}{prototype.declare(f'entry_{symbol}')}\n{{\n{body}}}\n"

    def stub(self, row: Row, symbol: str) -> str:
        """Takes no parameters, since the caller cleans up whatever it passed."""
        returns = self.headers.prototypes[row.shim].returns if row.shim in self.headers.prototypes else "hipError_t"
        report = f'entry_unsupported("{row.shim}")'
        if returns == "hipError_t":
            return self.define(row, symbol, Prototype(returns, ()), f"return entry_record({report});")
        result = [] if returns == "void" else [f"return ({returns}){{{row.flags.get('fail', '0')}}};"]
        return self.define(row, symbol, Prototype(returns, ()), f"{report};", *result)

    def forwarder(self, row: Row) -> str:
        prototype = self.headers.prototype(row.name)
        failure = "HIPRTC_ERROR_INTERNAL_ERROR" if prototype.returns == "hiprtcResult" else "RTC_MISSING"
        find = f'__typeof__({row.name}) *function = rtc_function(LAYER_ABI, "{row.name}");'
        call = f"return function ? function({prototype.arguments()}) : {failure};"
        return self.define(row, row.name, prototype, find, call)

    def twin(self, row: Row) -> str:
        prototype = self.headers.prototype(row.name)
        arguments = prototype.arguments()
        if "async" in row.flags:
            statements = [
                f"hipError_t result = entry_{row.flags['async']}({arguments}, hipStreamPerThread);",
                "return result != hipSuccess ? result : entry_hipStreamSynchronize(hipStreamPerThread);",
            ]
        else:
            streams = [name for kind, name in prototype.parameters if kind == "hipStream_t"]
            statements = [f"{name} = {name} ? {name} : hipStreamPerThread;" for name in streams]
            statements.append(f"return entry_{row.name}({arguments});")
        return self.define(row, f"{row.name}_spt", prototype, *statements)

    def wrapper(self, row: Row) -> str:
        local = row.local_function(self.library)
        prototype = self.headers.prototype(local or row.shim)
        if not local or "ungated" in row.flags:
            call = f"{local or core_function(row)}({prototype.arguments()});"
            return self.define(row, row.name, prototype, call if prototype.returns == "void" else f"return {call}")
        slow = f"local_slow_{row.name}"
        before = "static " + slow_path(self.headers, row, prototype, slow, local)
        return before + self.define(row, row.name, prototype, through_gate(row, prototype, local, slow))

    def behind(self, row: Row, symbol: str) -> str:
        """What a slot holds. Where the library only passes the call on to the core, the slot skips it."""
        passes_on = row.built and symbol == row.name and "rtc" not in row.flags and not row.local_function(self.library)
        return core_function(row) if passes_on else f"behind_{symbol}"

    def profiler_tables(self) -> str:
        """The exports that jump through a table, and the tables. src/api/profiler.h explains them."""
        if self.library not in RUNTIME_SLOTS:
            return ""
        lines = ["#ifdef __x86_64__"]
        owners: dict[tuple[str, int], tuple[Row, str]] = {}
        for row in self.rows:
            for symbol, _ in row.symbols():
                if slot := self.slot(row, symbol):
                    lines.append(f"PROFILED_EXPORT({symbol}, {slot[0]}, {slot[1]});")
                    if "as" not in row.flags and owners.setdefault(slot, (row, symbol))[1] != symbol:
                        raise TableError(f"{TABLE}: {symbol} has the slot of {owners[slot][1]}")
        for table, count in (("runtime", RUNTIME_SLOTS[self.library]), ("compiler", COMPILER_SLOTS)):
            slots = [owners.get((table, index)) for index in range(count)]
            first = [f"first_{slot[1]}" if slot else "profiler_unexported" for slot in slots]
            final = [self.behind(*slot) if slot else "profiler_unexported" for slot in slots]
            for name, section, entries in (("table", ".data", first), ("functions", ".data.rel.ro", final)):
                label = f"profiler_{table}_{name}"
                head = [f".pushsection {section}", ".p2align 3", f".globl {label}", f".hidden {label}", f"{label}:"]
                text = [*head, *(f".quad {entry}" for entry in (8 + 8 * count, *entries)), ".popsection"]
                lines.append("__asm__(" + "\n        ".join(f'"{line}\\n"' for line in text) + ");")
        return "\n".join([*lines, "#endif\n"])

    def source(self) -> str:
        built = {row.name for row in self.rows if row.built}
        includes = ["abi/abi5", "abi/abi6", "abi/dropin", "entry", "entry_lookup", "profiler", "rtc", "shims"]
        entries, twins = [BANNER + "".join(f'#include "api/{name}.h"\n' for name in includes)], []
        entries.append(core_declarations(self.all_rows, self.headers))
        for row in self.rows:
            if not row.built:
                entries += [self.stub(row, symbol) for symbol, _ in row.symbols()]
                continue
            entries.append(self.forwarder(row) if "rtc" in row.flags else self.wrapper(row))
            if "spt" in row.flags:
                needs = {row.flags["async"], "hipStreamSynchronize"} if "async" in row.flags else set()
                if missing := sorted(needs - built):
                    raise TableError(f"{TABLE}: {row.name}_spt needs {' and '.join(missing)} to be built")
                twins.append(self.twin(row))
        return "\n".join([*entries, *twins, self.profiler_tables()])


def version_script(rows: list[Row], library: str) -> str:
    """libhip.so has a node of its own, so that a library built for libamdhip64 never binds to it, nor the reverse."""
    nodes: dict[str, list[str]] = {}
    for symbol, node in (pair for row in rows for pair in row.symbols()):
        nodes.setdefault(OWN_NODE if library == "libhip" else node, []).append(symbol)
    script, parent = BANNER, ""
    for node in sorted(nodes, key=lambda name: [int(part) for part in re.findall(r"\d+", name)]):
        symbols = "".join(f"    {symbol};\n" for symbol in nodes[node])
        script += f"{node} {{\nglobal:\n{symbols}local:\n    *;\n}} {parent};\n"
        parent = node
    return script
