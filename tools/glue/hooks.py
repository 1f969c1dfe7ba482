"""Writes the shims' declarations, and the hooks that tell observers of a call: the core's, and the checker's own."""

from __future__ import annotations

from .effects import initializer
from .files import BANNER
from .headers import Headers, Prototype
from .table import Row


def slow_path(headers: Headers, row: Row, prototype: Prototype, name: str, target: str) -> str:
    """What runs while the gate is closed: start the runtime if need be, and tell the observers."""
    described = " ".join(headers.trace_kind(kind, n) + n for kind, n in prototype.parameters)
    values = ", ".join(f"&{n}" for _, n in prototype.parameters) or "NULL"
    failure = "started" if prototype.returns == "hipError_t" else row.flags.get("fail", "0")
    needs = ", ".join("true" if need else "false" for need in ("noinit" not in row.flags, "unsafe" in row.flags))
    return f"""COLD {prototype.declare(name)}
{{
    const void *const observed_values[] = {{{values}}};
    struct observation observation = {{.call = {{
        .name = "{row.shim}",
        .parameters = "{described}",
        .values = observed_values,
        .effect = {initializer(row.effect)},
        .result_kind = '{headers.trace_kind(prototype.returns)}',
    }}}};
    hipError_t started = entry_enter(&observation, {needs});
    {prototype.returns} result = started == hipSuccess ? {target}({prototype.arguments()}) : {failure};
    entry_leave(&observation, &result);
    return result;
}}
"""


def core_rows(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.flags.keys() & {"as", "impl", "rtc"}]


def shims_header(rows: list[Row], headers: Headers) -> str:
    """Declares unbuilt shims too, so that marking a row as built recompiles none of the others."""
    includes = ["api/undeclared.h", "hip/api/hooks.h", "hip/hip_deprecated.h", "util/macros.h"]
    lines = [BANNER + "#pragma once\n", *(f'#include "{name}"' for name in includes), ""]
    for row in core_rows(rows):
        if row.name in headers.prototypes:
            lines += [
                f"CORE_EXPORT {headers.prototype(row.name).declare(f'{kind}_{row.name}')};" for kind in ("api", "slow")
            ]
    return "\n".join(lines) + "\n"


def core_source(rows: list[Row], headers: Headers) -> str:
    parts = [BANNER + '#include "api/entry.h"\n#include "api/shims.h"\n']
    for row in core_rows(rows):
        if row.built and "ungated" not in row.flags:
            parts.append(slow_path(headers, row, headers.prototype(row.name), f"slow_{row.name}", f"api_{row.name}"))
    names = "".join(f'    [{row.number}] = "{row.name}",\n' for row in rows if row.number != "-")
    parts.append(f"const char entry_names[][ENTRY_NAME_BYTES] = {{\n{names}}};")
    parts.append("const size_t entry_name_count = ARRAY_SIZE(entry_names);\n")
    return "\n".join(parts)


def adapter_hook(row: Row, prototype: Prototype, symbol: str) -> str:
    """The label keeps the symbol apart from the header's declaration of it."""
    return f"""EXPORT {prototype.declare(f"adapted_{symbol}")} __asm__("{symbol}");
{prototype.declare(f"adapted_{symbol}")}
{{
    static void *cache;
    __typeof__(adapted_{symbol}) *real = runtime_function(&cache, "{symbol}");
    if (!real)
        return hipErrorNotSupported;
    struct adapted_call adapted = {{
        .call = {{.name = "{row.shim}", .effect = {initializer(row.effect)}, .result_kind = 'e'}},
        .per_thread = {"false" if symbol == row.name else "true"},
    }};
    adapter_enter(&adapted);
    hipError_t result = real({prototype.arguments()});
    adapter_leave(&adapted, &result);
    return result;
}}
"""


def adapter_source(rows: list[Row], headers: Headers) -> str:
    """The hooks of tools/checker/system. A name with a prototype of its own is of one old soname, and has none."""
    parts = [BANNER + '#include "checker/system/adapter.h"\n#include "hip/hip_deprecated.h"\n']
    for row in rows:
        if row.effect not in ("-", "none", "query") and "impl" not in row.flags:
            parts += [adapter_hook(row, headers.prototype(row.shim), symbol) for symbol, _ in row.symbols()]
    return "\n".join(parts)
