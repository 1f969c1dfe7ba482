"""The workloads: their commands, and how many cases each must pass."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable

import from_source
import inputs
from counts import (
    benchmarks_with_graphs,
    benchmarks_within,
    gtest_cases,
    matching_models,
    matching_operations,
    ok_lines,
    ok_lines_over,
    validated_products,
    verified_convolutions,
)
from root import BARE, EXPERIMENTAL, HERE, SID, SID_TARGETS, TARGETS, WORK, Root

PRIM = "/usr/libexec/rocm/librocprim-tests/test_"
RAND = "/usr/libexec/rocm/librocrand1-tests/test_rocrand_"
BLAS = "/usr/libexec/rocm/librocblas4-tests/rocblas-test"
BLAS_5 = "/usr/libexec/rocm/librocblas5-tests/rocblas-test"
BLAS_BENCH = "/usr/libexec/rocm/librocblas5-bench/rocblas-bench"
BLASLT_BENCH = "/usr/libexec/rocm/libhipblaslt1-bench/hipblaslt-bench"
MIOPEN = "/usr/libexec/rocm/libmiopen1-tests/MIOpenDriver"
LLAMA = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-"
SHOW_PASSES = {"GTEST_LISTENER": "PASS_LINE_IN_LOG"}
WMMA = "/usr/libexec/rocm/librocwmma-tests/gemm_PGR0_LB0_MP0_SB_NC-validate"

# Which targets a rung runs on follows from those that Debian's packages have code for.
LIBRARY_TARGETS = ("gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1151", "gfx1201")
MATRIX_TARGETS = ("gfx90a", "gfx942", "gfx1100", "gfx1151", "gfx1201")
# Debian's build has code for gfx950 too, but refuses it.
RCCL_TARGETS = ("gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201")


@dataclass
class Rung:
    title: str
    cases: int
    commands: list[list[str]]
    count_passed: Callable[[str], int] = gtest_cases
    targets: tuple[str, ...] = SID_TARGETS
    variables: dict[str, str] = field(default_factory=dict)
    other_counts: dict[str, int] = field(default_factory=dict)  # For targets on which other cases run than on gfx90a.
    control_seconds: int | None = None  # For a program whose own check never ends on wrong results.
    root: Root = SID
    prepare: Callable[[], None] = lambda: None
    gpus: int = 1

    def cases_on(self, target: str) -> int:
        return self.other_counts.get(target, self.cases)


def gtest(program: str, *patterns: str) -> list[str]:
    return [program, "--gtest_filter=" + ":".join(patterns)]


def backend_ops(operations: str, parameters: str, program: str = LLAMA + "backend-ops") -> list[str]:
    return [program, "test", "-b", "ROCm0", "-o", operations, "-p", parameters]


def collectives(gpus: int, where: str, command: list[str], transport: str) -> Rung:
    """RCCL and MPI run in a network namespace of their own, which has loopback and nothing else."""
    isolated = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return Rung(
        f"RCCL: {gpus} GPUs, {where}",
        6 * gpus,
        [[*isolated, *command]],
        ok_lines_over(transport),
        RCCL_TARGETS,
        variables={
            "NCCL_SOCKET_IFNAME": "lo",
            "NCCL_IB_DISABLE": "1",
            "NCCL_DEBUG": "INFO",
            # Without this, RCCL refuses a gfx942 whose firmware is as old as the virtual GPU's.
            "HSA_NO_SCRATCH_RECLAIM": "1",
            # On an Intel host RCCL passes data between PCIe GPUs through host memory, whatever NCCL_P2P_LEVEL says.
            "NCCL_TOPO_FILE": str(HERE / "amd_host.xml"),
            "NCCL_P2P_DISABLE": str(int(transport.startswith("SHM"))),
        },
        root=EXPERIMENTAL,
        prepare=inputs.collectives,
        gpus=gpus,
        control_seconds=60,
    )


def mpirun(ranks: int) -> list[str]:
    options = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,sm"
    return ["mpirun", *options.split(), "-n", str(ranks)]


def python(script: str) -> list[str]:
    return [str(inputs.WHEELS / "bin/python"), "-B", str(HERE / f"wheels/with_{script}.py")]


def wheel(title: str, cases: int, script: str, targets: tuple[str, ...], **variables: str) -> Rung:
    return Rung(title, cases, [python(script)], ok_lines, targets, variables, root=EXPERIMENTAL, prepare=inputs.wheels)


def wmma_sample(rows_of_16: int, rows_of_32: int) -> list[str]:
    """A row of 21 cases shares a format and a depth, and its second case is the smallest. The layouts take turns."""
    layouts = ("NN", "NT", "TN", "TT")
    rows = [(side, row) for side, count in ((16, rows_of_16), (32, rows_of_32)) for row in range(count)]
    return gtest(WMMA, *(f"*x{side}_{layouts[row % 4]}.RunKernel/{21 * row + 1}" for side, row in rows))


def blas_cases(title: str, cases: int, patterns: list[str]) -> Rung:
    command = [*gtest(BLAS, *patterns), "--data", str(inputs.ROCBLAS_SAMPLE)]
    return Rung(title, cases, [command], variables=SHOW_PASSES, prepare=inputs.rocblas_sample)


def blas_bench(source: str, result: str) -> list[str]:
    """Not for integers, whose error rocblas-bench reports as 0 whatever the result."""
    types = {"a": source, "b": source, "c": result, "d": result, "compute": "f32"}
    flags = [word for name, kind in types.items() for word in (f"--{name}_type", f"{kind}_r")]
    return [BLAS_BENCH, "--function", "gemm_ex", *flags, "--transposeA", "T", *SMALL_PRODUCT, "-v", "1"]


COLLECTIVES = str(WORK / "collectives")
SMALL_PRODUCT = ["-m", "96", "-n", "80", "-k", "64", "--iters", "1", "--cold_iters", "0"]
CONVOLUTION = "conv -n 2 -c 8 -H 16 -W 16 -k 8 -y 3 -x 3 -p 1 -q 1 --iter 1 --verify 1"
BLAS_VECTORS = [
    *(f"_/{name}.*quick*f32_r*" for name in ("axpy", "dot", "nrm2")),
    "_/gemv.*quick_gemv_small_f32_r*",
    "_/gemm.*quick_gemm_fortran_f32_r*",
]
BLAS_PRODUCTS = [f"_/gemm.*quick_gemm_small_{kind}_*" for kind in ("f32_r_NN", "f16_r_NT", "f64_r_TN")]
RAND_GENERATORS = [[RAND + "kernel_" + name] for name in ("philox4x32_10", "xorwow", "sobol32")]
RAND_PARITY = gtest(RAND + "host", *(f"*.{name}_parity_test/0" for name in ("int", "uniform_float", "normal_double")))

PRIM_PROGRAMS = "intrinsics warp_scan warp_exchange block_histogram block_radix_sort device_scan device_merge_sort"
GGML_OPERATORS = """ADD ARGMAX ARGSORT CLAMP CONCAT CONT CPY CROSS_ENTROPY_LOSS CUMSUM DIV EXP GELU GET_ROWS
    L2_NORM LOG MEAN NORM PAD RMS_NORM SCALE SET_ROWS SILU SIN SOFT_MAX SQRT SUM SUM_ROWS SWIGLU TANH UPSCALE"""
# Small tensors, and products of five types.
GGML_SAMPLE = [
    (",".join(GGML_OPERATORS.split()), r"^(?!.*[=\[,][0-9]{3})"),
    ("MUL_MAT", r"type_a=(f32|f16|bf16|q4_0|q4_K),type_b=f32,m=[0-9]{2},n=(1|16|32|64),k=(32|64|128|256),bs=\[1,1\]"),
]
TINYGRAD = {"DEV": "HIP", "ROCM_PATH": str(inputs.ROCM)}

RUNGS = {
    1: Rung(
        "hipcc: add, printf, assert, malloc, managed",
        5,
        [[str(WORK / "basics")]],
        ok_lines,
        SID_TARGETS,
        prepare=inputs.basics,
    ),
    2: Rung(
        "rocPRIM: API, graphs",
        6,
        [[PRIM + "basic"], [PRIM + "hip_api"], [PRIM + "hipgraph_basic"]],
    ),
    3: Rung("rocRAND: device generators", 47, RAND_GENERATORS),
    4: Rung("rocRAND: device against host", 3, [RAND_PARITY]),
    5: Rung(
        "rocPRIM: warp reduce, sort",
        262,
        [gtest(PRIM + "warp_reduce", "*.ReduceSum"), [PRIM + "warp_sort"]],
        other_counts={"gfx1030": 209, "gfx1100": 209},
        control_seconds=20,
    ),
    6: Rung("rocPRIM: block scan", 144, [gtest(PRIM + "block_scan", "*.InclusiveScan")]),
    7: Rung(
        "rocPRIM: device reduce, sort, select",
        56,
        [
            gtest(PRIM + "device_reduce", "*/0.ReduceSum"),
            gtest(PRIM + "device_radix_sort", "*/0.SortKeys"),
            gtest(PRIM + "device_select", "*/0.*", "-*Large*"),
        ],
    ),
    8: Rung("rocPRIM: textures", 7, [[PRIM + "texture_cache_iterator"]]),
    9: blas_cases("rocBLAS: axpy, dot, nrm2, gemv", 654, BLAS_VECTORS),
    10: blas_cases("rocBLAS: GEMM", 504, BLAS_PRODUCTS),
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
    14: Rung(
        "llama.cpp: logits against the CPU", 2, [[*inputs.LLAMA_ARCHS, "-b", "ROCm0"]], matching_models, SID_TARGETS
    ),
    15: Rung(
        "ggml: quantised products against the host",
        12,
        [[str(WORK / "quantised")]],
        ok_lines,
        SID_TARGETS,
        prepare=inputs.quantised,
    ),
    16: Rung(
        "llama-bench: tokens, with graphs",
        1,
        [
            [
                "llama-bench",
                "-m",
                str(inputs.RANDOM_MODELS / "llama-dense.gguf"),
                "-p",
                "0",
                "-n",
                "16",
                "-r",
                "1",
                "-o",
                "jsonl",
            ]
        ],
        benchmarks_with_graphs,
        variables={"HIP_TRACE_API": "1", "AMD_LOG_LEVEL": "3"},
        prepare=inputs.random_models,
    ),
    17: Rung(
        "llama.cpp: SmolLM2's tokens against the CPU",
        16,
        [["python3", str(HERE / "greedy.py"), str(inputs.SMOLLM)]],
        ok_lines,
        prepare=inputs.smollm,
    ),
    18: Rung(
        "hipcc: add, printf, assert, malloc, managed",
        5,
        [[str(WORK / "basics")]],
        ok_lines,
        targets=TARGETS,
        root=EXPERIMENTAL,
        prepare=inputs.basics,
    ),
    19: Rung(
        "rocRAND: generators, device against host",
        56,
        [*RAND_GENERATORS, RAND_PARITY],
        targets=LIBRARY_TARGETS,
        root=EXPERIMENTAL,
    ),
    20: Rung(
        "rocPRIM: graphs, block scan, device reduce and sort",
        48,
        [
            [PRIM + "hipgraph_basic"],
            gtest(PRIM + "block_scan", "*/?.InclusiveScan"),
            gtest(PRIM + "device_reduce", "*/0.ReduceSum"),
            # Keys of int and of float, a range of bits that goes past its keys, and a sort in a graph.
            gtest(PRIM + "device_radix_sort", *(f"Id{number}/*.SortKeys" for number in (75, 80, 99, 123))),
        ],
        targets=LIBRARY_TARGETS,
        root=EXPERIMENTAL,
    ),
    21: Rung(
        "rocBLAS: axpy, dot, nrm2, gemv, GEMM",
        900,
        [[*gtest(BLAS_5, *BLAS_VECTORS, *BLAS_PRODUCTS, "-*bad_arg*"), "--data", str(inputs.ROCBLAS_SAMPLE)]],
        variables=SHOW_PASSES,
        targets=LIBRARY_TARGETS,
        root=EXPERIMENTAL,
        prepare=inputs.rocblas_sample,
    ),
    22: Rung(
        "rocblas-bench: GEMM",
        1,
        [[BLAS_BENCH, "--function", "gemm", "--precision", "f32_r", *SMALL_PRODUCT, "-v", "1"]],
        benchmarks_within("norm_error_1", 1e-5),
        targets=LIBRARY_TARGETS,
        root=EXPERIMENTAL,
    ),
    23: Rung(
        "hipblaslt-bench: GEMM with bias and ReLU",
        1,
        [[BLASLT_BENCH, "--precision", "f16_r", *SMALL_PRODUCT, "--bias_vector", "--activation_type", "relu", "-v"]],
        benchmarks_within("norm_error", 1e-3),
        targets=("gfx90a", "gfx1100", "gfx1151", "gfx1201"),
        root=EXPERIMENTAL,
    ),
    24: Rung(
        "MIOpenDriver: a convolution, forward and backward",
        3,
        [[MIOPEN, *CONVOLUTION.split()]],
        verified_convolutions,
        variables={
            "MIOPEN_DRIVER_USE_GPU_REFERENCE": "0",
            # The search for the best kernel would compile and time them all.
            "MIOPEN_FIND_MODE": "FAST",
            # Debian's builds of MIOpen's assembly kernels load on neither runtime.
            "MIOPEN_DEBUG_CONV_IMPLICIT_GEMM": "0",
            "MIOPEN_DEBUG_CONV_WINOGRAD": "0",
            "MIOPEN_DEBUG_GCN_ASM_KERNELS": "0",
        },
        targets=LIBRARY_TARGETS,
        root=EXPERIMENTAL,
    ),
    25: Rung(
        "rocm-smi and amd-smi against HIP",
        6,
        [["python3", str(HERE / "smi.py")]],
        ok_lines,
        targets=TARGETS,
        root=EXPERIMENTAL,
        gpus=2,
    ),
    26: collectives(2, "one process", [COLLECTIVES, "2"], "P2P/direct"),
    27: collectives(4, "one process", [COLLECTIVES, "4"], "P2P/direct"),
    28: collectives(2, "MPI ranks", [*mpirun(2), COLLECTIVES], "P2P/IPC"),
    29: collectives(4, "MPI ranks", [*mpirun(4), COLLECTIVES], "P2P/IPC"),
    30: collectives(2, "sockets", [*mpirun(2), COLLECTIVES, "apart"], "NET/Socket"),
    31: collectives(4, "sockets", [*mpirun(4), COLLECTIVES, "apart"], "NET/Socket"),
    32: wheel("hip-python: hiprtc, a graph, hipBLAS", 3, "hip_python", LIBRARY_TARGETS),
    33: wheel("Triton: vector add, matrix products", 3, "triton", (*MATRIX_TARGETS, "gfx950")),
    34: wheel("tinygrad: products, softmax, a gradient", 5, "tinygrad", TARGETS, **TINYGRAD),
    35: wheel(
        "CuPy: kernels, BLAS, FFT, solver, a graph",
        8,
        "cupy",
        tuple(target for target in LIBRARY_TARGETS if target != "gfx1151"),  # The wheel has no code for it.
        LD_LIBRARY_PATH=str(inputs.STAND_INS),
    ),
    36: wheel(
        "JAX: fusions, sort, products, a gradient, a loop",
        6,
        "jax",
        MATRIX_TARGETS,  # XLA's compiler finds no way to multiply matrices on gfx1030.
        ROCM_PATH=str(inputs.ROCM),
        LD_LIBRARY_PATH=str(inputs.STAND_INS),
        # XLA would compile and time many kernels for each product.
        XLA_FLAGS="--xla_gpu_autotune_level=0",
    ),
    37: Rung(
        "rocWMMA: GEMM in each format",
        46,
        [wmma_sample(80, 80)],
        validated_products,
        MATRIX_TARGETS,
        other_counts={"gfx942": 64, "gfx1100": 24, "gfx1151": 24, "gfx1201": 36},
        root=EXPERIMENTAL,
    ),
    38: Rung(
        "rocPRIM: every 29th case of seven more programs",
        63,
        [gtest(PRIM + name, "-*Large*") for name in PRIM_PROGRAMS.split()],
        targets=LIBRARY_TARGETS,
        other_counts=dict.fromkeys(("gfx1030", "gfx1100", "gfx1151", "gfx1201"), 54),
        variables={"GTEST_TOTAL_SHARDS": "29", "GTEST_SHARD_INDEX": "0"},
        root=EXPERIMENTAL,
    ),
    39: Rung(
        "rocblas-bench: GEMM of half and bfloat16",
        2,
        [blas_bench("f16", "f16"), blas_bench("bf16", "f32")],
        benchmarks_within("norm_error_1", 1e-3),
        LIBRARY_TARGETS,
        root=EXPERIMENTAL,
    ),
    40: Rung(
        "Triton: products of bfloat16, int8, fp8 and scaled formats",
        3,
        [python("triton_formats")],
        ok_lines,
        (*MATRIX_TARGETS, "gfx950"),
        other_counts={"gfx90a": 2, "gfx950": 9, "gfx1100": 2, "gfx1151": 2},
        root=EXPERIMENTAL,
        prepare=inputs.wheels,
    ),
    41: Rung(
        "tinygrad: SmolLM2's tokens against llama.cpp's on the CPU",
        16,
        [[*python("tinygrad_model"), str(inputs.SMOLLM)]],
        ok_lines,
        ("gfx1151", "gfx1201"),
        TINYGRAD,
        root=EXPERIMENTAL,
        prepare=inputs.wheels_and_smollm,
    ),
    42: Rung(
        "llama.cpp: SmolLM2's tokens, with gfx1100's code",
        16,
        [["python3", str(HERE / "greedy.py"), str(inputs.SMOLLM)]],
        ok_lines,
        ("gfx1151",),
        {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"},
        prepare=inputs.smollm,
    ),
    # rocWMMA checks its other formats against rocBLAS, which Debian does not build for gfx950.
    43: Rung(
        "rocWMMA: GEMM of 8-bit floats", 12, [wmma_sample(12, 8)], validated_products, ("gfx950",), root=EXPERIMENTAL
    ),
    44: collectives(2, "shared memory", [COLLECTIVES, "2"], "SHM/direct"),
    45: wheel("rocSPARSE, rocSOLVER and rocFFT", 9, "math_libraries", LIBRARY_TARGETS),
    46: Rung(
        "From source: programs on rocPRIM, hipCUB and rocThrust",
        9,
        [[str(from_source.PRIMITIVES / f"with_{name}")] for name in ("rocprim", "hipcub", "rocthrust")],
        ok_lines,
        ("gfx90a",),
        root=BARE,
        prepare=from_source.primitives,
    ),
    47: Rung(
        "From source: ggml's operators",
        888,
        [backend_ops(*selection, str(from_source.GGML / "bin/test-backend-ops")) for selection in GGML_SAMPLE],
        matching_operations,
        ("gfx90a",),
        root=BARE,
        prepare=from_source.ggml,
    ),
}
