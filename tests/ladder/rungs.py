"""The workloads: their commands, and how many cases each must pass."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable

import inputs
from counts import (
    benchmarks_with_graphs,
    benchmarks_within,
    gtest_cases,
    matching_models,
    matching_operations,
    ok_lines,
    ok_lines_over,
    verified_convolutions,
)
from root import EXPERIMENTAL, HERE, SID, WORK, Root

PRIM = "/usr/libexec/rocm/librocprim-tests/test_"
RAND = "/usr/libexec/rocm/librocrand1-tests/test_rocrand_"
BLAS = "/usr/libexec/rocm/librocblas4-tests/rocblas-test"
BLAS_5 = "/usr/libexec/rocm/librocblas5-tests/rocblas-test"
BLAS_BENCH = "/usr/libexec/rocm/librocblas5-bench/rocblas-bench"
BLASLT_BENCH = "/usr/libexec/rocm/libhipblaslt1-bench/hipblaslt-bench"
MIOPEN = "/usr/libexec/rocm/libmiopen1-tests/MIOpenDriver"
LLAMA = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-"
SHOW_PASSES = {"GTEST_LISTENER": "PASS_LINE_IN_LOG"}
BOTH = ("gfx90a", "gfx1030")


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
    root: Root = SID
    prepare: Callable[[], None] = lambda: None
    gpus: int = 1

    def cases_on(self, target: str) -> int:
        return self.cases - (self.wave64_cases if target == "gfx1030" else 0)


def gtest(program: str, *patterns: str) -> list[str]:
    return [program, "--gtest_filter=" + ":".join(patterns)]


def backend_ops(operations: str, parameters: str) -> list[str]:
    return [LLAMA + "backend-ops", "test", "-b", "ROCm0", "-o", operations, "-p", parameters]


def collectives(gpus: int, where: str, command: list[str], transport: str) -> Rung:
    """RCCL and MPI run in a network namespace of their own, which has loopback and nothing else."""
    isolated = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return Rung(
        f"RCCL: {gpus} GPUs, {where}",
        6 * gpus,
        [[*isolated, *command]],
        ok_lines_over(transport),
        variables={"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_DEBUG": "INFO"},
        root=EXPERIMENTAL,
        prepare=inputs.collectives,
        gpus=gpus,
        control_seconds=60,
    )


def mpirun(ranks: int) -> list[str]:
    options = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,sm"
    return ["mpirun", *options.split(), "-n", str(ranks)]


def wheel(title: str, cases: int, script: str, **variables: str) -> Rung:
    command = [str(inputs.WHEELS / "bin/python"), "-B", str(HERE / f"wheels/with_{script}.py")]
    return Rung(title, cases, [command], ok_lines, variables=variables, root=EXPERIMENTAL, prepare=inputs.wheels)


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

RUNGS = {
    1: Rung(
        "hipcc: add, printf, assert, malloc, managed",
        5,
        [[str(WORK / "basics")]],
        ok_lines,
        BOTH,
        prepare=inputs.basics,
    ),
    2: Rung("rocPRIM: API, graphs", 6, [[PRIM + "basic"], [PRIM + "hip_api"], [PRIM + "hipgraph_basic"]], targets=BOTH),
    3: Rung("rocRAND: device generators", 47, RAND_GENERATORS, targets=BOTH),
    4: Rung("rocRAND: device against host", 3, [RAND_PARITY], targets=BOTH),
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
    ),
    8: Rung("rocPRIM: textures", 7, [[PRIM + "texture_cache_iterator"]]),
    9: Rung("rocBLAS: axpy, dot, nrm2, gemv", 654, [gtest(BLAS, *BLAS_VECTORS)], variables=SHOW_PASSES),
    10: Rung("rocBLAS: GEMM", 504, [gtest(BLAS, *BLAS_PRODUCTS)], variables=SHOW_PASSES),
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
    14: Rung("llama.cpp: logits against the CPU", 2, [[*inputs.LLAMA_ARCHS, "-b", "ROCm0"]], matching_models, BOTH),
    15: Rung(
        "ggml: quantised products against the host",
        12,
        [[str(WORK / "quantised")]],
        ok_lines,
        BOTH,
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
        root=EXPERIMENTAL,
        prepare=inputs.basics,
    ),
    19: Rung("rocRAND: generators, device against host", 56, [*RAND_GENERATORS, RAND_PARITY], root=EXPERIMENTAL),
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
        root=EXPERIMENTAL,
    ),
    21: Rung(
        "rocBLAS: axpy, dot, nrm2, gemv, GEMM",
        900,
        [[*gtest(BLAS_5, *BLAS_VECTORS, *BLAS_PRODUCTS), "--data", str(inputs.ROCBLAS_SAMPLE)]],
        variables=SHOW_PASSES,
        root=EXPERIMENTAL,
        prepare=inputs.rocblas_sample,
    ),
    22: Rung(
        "rocblas-bench: GEMM",
        1,
        [[BLAS_BENCH, "--function", "gemm", "--precision", "f32_r", *SMALL_PRODUCT, "-v", "1"]],
        benchmarks_within("norm_error_1", 1e-5),
        root=EXPERIMENTAL,
    ),
    23: Rung(
        "hipblaslt-bench: GEMM with bias and ReLU",
        1,
        [[BLASLT_BENCH, "--precision", "f16_r", *SMALL_PRODUCT, "--bias_vector", "--activation_type", "relu", "-v"]],
        benchmarks_within("norm_error", 1e-3),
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
        root=EXPERIMENTAL,
    ),
    25: Rung(
        "rocm-smi and amd-smi against HIP", 6, [["python3", str(HERE / "smi.py")]], ok_lines, root=EXPERIMENTAL, gpus=2
    ),
    26: collectives(2, "one process", [COLLECTIVES, "2"], "P2P/direct"),
    27: collectives(4, "one process", [COLLECTIVES, "4"], "P2P/direct"),
    28: collectives(2, "MPI ranks", [*mpirun(2), COLLECTIVES], "P2P/IPC"),
    29: collectives(4, "MPI ranks", [*mpirun(4), COLLECTIVES], "P2P/IPC"),
    30: collectives(2, "sockets", [*mpirun(2), COLLECTIVES, "apart"], "NET/Socket"),
    31: collectives(4, "sockets", [*mpirun(4), COLLECTIVES, "apart"], "NET/Socket"),
    32: wheel("hip-python: hiprtc, a graph, hipBLAS", 3, "hip_python"),
    33: wheel("Triton: vector add, matrix products", 3, "triton"),
    34: wheel("tinygrad: products, softmax, a gradient", 5, "tinygrad", DEV="HIP", ROCM_PATH=str(inputs.ROCM)),
    35: wheel("CuPy: kernels, BLAS, FFT, solver, a graph", 8, "cupy", LD_LIBRARY_PATH=str(inputs.STAND_INS)),
    36: wheel(
        "JAX: fusions, sort, products, a gradient, a loop",
        6,
        "jax",
        ROCM_PATH=str(inputs.ROCM),
        LD_LIBRARY_PATH=str(inputs.STAND_INS),
        # XLA would compile and time many kernels for each product.
        XLA_FLAGS="--xla_gpu_autotune_level=0",
    ),
}
