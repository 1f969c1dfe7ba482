"""The workloads, and how to count the cases in what each prints."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Callable

from root import WORK

PRIM = "/usr/libexec/rocm/librocprim-tests/test_"
RAND = "/usr/libexec/rocm/librocrand1-tests/test_rocrand_"
BLAS = "/usr/libexec/rocm/librocblas4-tests/rocblas-test"
LLAMA = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-"
MODELS = WORK / "models"
SHOW_PASSES = {"GTEST_LISTENER": "PASS_LINE_IN_LOG"}
BOTH = ("gfx90a", "gfx1030")


def lines_like(pattern: str) -> Callable[[str], int]:
    return lambda output: len(re.findall(pattern, re.sub(r"\x1b\[[\d;]*m", "", output), re.M))


gtest_cases = lines_like(r"^\[       OK \] ")
ok_lines = lines_like(r": OK$")
matching_operations = lines_like(r"\): OK$")
matching_models = lines_like(r"^\| +llama\|.*\|(?: *OK[^|]*\|){3}$")


def benchmarks_with_graphs(output: str) -> int:
    """The rows in which the GPU generated tokens. None counts unless the runtime's trace shows a graph's launch."""
    rows = [json.loads(line) for line in re.findall(r'^\{"build_commit".*\}$', output, re.M)]
    if not re.search(r"hipGraphLaunch\b.*hipSuccess", output):
        return 0
    return sum(row["backends"] == "ROCm" and row["n_gen"] > 0 and row["avg_ts"] > 0 for row in rows)


@dataclass
class Rung:
    title: str
    cases: int
    commands: list[list[str]]
    count_passed: Callable[[str], int] = gtest_cases
    targets: tuple[str, ...] = ("gfx90a",)
    variables: dict[str, str] = field(default_factory=dict)
    wave64_cases: int = 0  # The programs skip these on gfx1030.
    control_seconds: int | None = None  # For a program whose own check never ends on wrong results.

    def cases_on(self, target: str) -> int:
        return self.cases - (self.wave64_cases if target == "gfx1030" else 0)


def gtest(program: str, *patterns: str) -> list[str]:
    return [program, "--gtest_filter=" + ":".join(patterns)]


def backend_ops(operations: str, parameters: str) -> list[str]:
    return [LLAMA + "backend-ops", "test", "-b", "ROCm0", "-o", operations, "-p", parameters]


LLAMA_ARCHS = [LLAMA + "llama-archs", "-a", "^llama$", "-s", "1"]

RUNGS = {
    1: Rung("hipcc: add, printf, assert, malloc, managed", 5, [[str(WORK / "basics")]], ok_lines, BOTH),
    2: Rung("rocPRIM: API, graphs", 6, [[PRIM + "basic"], [PRIM + "hip_api"], [PRIM + "hipgraph_basic"]], targets=BOTH),
    3: Rung(
        "rocRAND: device generators",
        47,
        [[RAND + "kernel_" + name] for name in ("philox4x32_10", "xorwow", "sobol32")],
        targets=BOTH,
    ),
    4: Rung(
        "rocRAND: device against host",
        3,
        [gtest(RAND + "host", *(f"*.{name}_parity_test/0" for name in ("int", "uniform_float", "normal_double")))],
        targets=BOTH,
    ),
    5: Rung(
        "rocPRIM: warp reduce, sort",
        262,
        [gtest(PRIM + "warp_reduce", "*.ReduceSum"), [PRIM + "warp_sort"]],
        targets=BOTH,
        wave64_cases=53,
        control_seconds=20,
    ),
    6: Rung("rocPRIM: block scan", 144, [gtest(PRIM + "block_scan", "*.InclusiveScan")], targets=BOTH),
    7: Rung(
        "rocPRIM: device reduce, sort, select",
        56,
        [
            gtest(PRIM + "device_reduce", "*/0.ReduceSum"),
            gtest(PRIM + "device_radix_sort", "*/0.SortKeys"),
            gtest(PRIM + "device_select", "*/0.*", "-*Large*"),
        ],
        targets=BOTH,
        # Some cases sort by more bits than their keys have, and so count past the end of a histogram in LDS.
        variables={"VGPU_BOUND_LDS": "0"},
    ),
    8: Rung("rocPRIM: textures", 7, [[PRIM + "texture_cache_iterator"]]),
    9: Rung(
        "rocBLAS: axpy, dot, nrm2, gemv",
        654,
        [
            gtest(
                BLAS,
                *(f"_/{name}.*quick*f32_r*" for name in ("axpy", "dot", "nrm2")),
                "_/gemv.*quick_gemv_small_f32_r*",
                "_/gemm.*quick_gemm_fortran_f32_r*",
            )
        ],
        variables=SHOW_PASSES,
    ),
    10: Rung(
        "rocBLAS: GEMM",
        504,
        [gtest(BLAS, *(f"_/gemm.*quick_gemm_small_{kind}_*" for kind in ("f32_r_NN", "f16_r_NT", "f64_r_TN")))],
        variables=SHOW_PASSES,
    ),
    11: Rung(
        "ggml: element-wise, norms",
        652,
        [backend_ops("ADD,MUL,SCALE,SILU,SWIGLU,RMS_NORM,SOFT_MAX,CPY", r"^(?!.*[=\[,][0-9]{4})")],
        matching_operations,
    ),
    12: Rung(
        "ggml: matrix products",
        76,
        [backend_ops("MUL_MAT", r"type_a=(f32|f16|q4_0|q8_0|q4_K),type_b=f32,m=16,n=[0-9]+,k=256,bs=\[1,1\]")],
        matching_operations,
    ),
    13: Rung(
        "ggml: flash attention",
        12,
        [
            backend_ops(
                "FLASH_ATTN_EXT", r"hsk=128,hsv=128,nh=4,nr23=\[1,1\],kv=512,nb=(1|32),mask=1,sinks=0,max_bias=0"
            )
        ],
        matching_operations,
    ),
    14: Rung("llama.cpp: logits against the CPU", 2, [[*LLAMA_ARCHS, "-b", "ROCm0"]], matching_models, BOTH),
    15: Rung("ggml: quantised products against the host", 12, [[str(WORK / "quantised")]], ok_lines, BOTH),
    16: Rung(
        "llama-bench: tokens, with graphs",
        1,
        [["llama-bench", "-m", str(MODELS / "llama-dense.gguf"), "-p", "0", "-n", "16", "-r", "1", "-o", "jsonl"]],
        benchmarks_with_graphs,
        variables={"HIP_TRACE_API": "1", "AMD_LOG_LEVEL": "3"},
    ),
}
