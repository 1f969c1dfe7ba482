"""Makes what the rungs need beyond Debian's packages: our programs, models, samples and wheels."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from root import HERE, HIPCC, SYSTEM_LIBRARIES, WORK, compile_program, must

LLAMA_ARCHS = ["/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-llama-archs", "-a", "^llama$", "-s", "1"]
RANDOM_MODELS = WORK / "models"
SMOLLM = WORK / "smollm.gguf"
ROCBLAS_SAMPLE = WORK / "rocblas-sample.data"
WHEELS = WORK / "wheels"
ROCM = WORK / "rocm"
STAND_INS = ROCM / "stand-ins"


def basics() -> None:
    compile_program("basics.hip", HIPCC, [])


def quantised() -> None:
    compile_program("quantised.c", ["cc"], ["-lggml", "-lggml-base", "-lm"])


def collectives() -> None:
    compile_program("collectives.cpp", ["mpicxx", "-D__HIP_PLATFORM_AMD__"], ["-lrccl", "-lamdhip64"])


def random_models() -> None:
    if not RANDOM_MODELS.exists():
        folder = tempfile.mkdtemp(dir=WORK)
        must(*LLAMA_ARCHS, "-o", folder)
        os.rename(folder, RANDOM_MODELS)


def smollm() -> None:
    if not SMOLLM.exists():
        must("python3", HERE / "smollm.py", SMOLLM.with_suffix(".new"))
        SMOLLM.with_suffix(".new").replace(SMOLLM)


def rocblas_sample() -> None:
    """Cuts some of the quick cases from rocblas-test's data file, all of which it takes minutes to list.

    The file holds records of one size, the first between two marks. Each starts with three texts of 64 bytes.
    """
    (whole,) = Path("/usr/share").glob("librocblas*-tests/data/rocblas_gtest.data")
    changed = max(path.stat().st_ctime for path in (whole, Path(__file__)))
    if ROCBLAS_SAMPLE.exists() and ROCBLAS_SAMPLE.stat().st_mtime > changed:
        return
    functions = {name + ending for name in (b"axpy", b"dot", b"nrm2") for ending in (b"", b"_bad_arg")}
    names = {b"gemv_small", b"gemm_fortran", b"gemm_small"}
    with whole.open("rb") as file:
        size = file.read(4096).index(b"ROCblas\0") - len(b"rocBLAS\0")
        file.seek(0)
        sample = [file.read(size + 16)]
        while record := file.read(size):
            function, name, category = (record[at : at + 64].rstrip(b"\0") for at in (0, 64, 128))
            if category == b"quick" and (function in functions or name in names):
                sample.append(record)
    ROCBLAS_SAMPLE.write_bytes(b"".join(sample))


def lay_out_rocm() -> None:
    """Shows Debian's ROCm as the one folder that the wheels expect, and adds the libraries that Debian lacks."""
    shutil.rmtree(ROCM, ignore_errors=True)
    STAND_INS.mkdir(parents=True)
    (device_libraries,) = Path("/usr/lib").glob("llvm-*/lib/clang/*/amdgcn")
    (ROCM / "amdgcn").symlink_to(device_libraries)
    (ROCM / "llvm").symlink_to(device_libraries.parents[3])
    (ROCM / "lib").symlink_to(SYSTEM_LIBRARIES)
    (ROCM / "bin").symlink_to("/usr/bin")
    (ROCM / "include").symlink_to("/usr/include")

    # Debian gives ROCm SMI another soname than AMD does.
    (STAND_INS / "librocm_smi64.so.1").symlink_to(SYSTEM_LIBRARIES / "librocm_smi64.so.7")
    source = HERE / "wheels/no_profiler.c"
    for name in "libroctracer64.so.4", "librocprofiler-sdk.so.1":
        must(
            "cc",
            "-shared",
            "-fPIC",
            f"-Wl,--version-script={source.with_suffix('.map')}",
            source,
            "-o",
            STAND_INS / name,
        )


def wheels() -> None:
    wanted, installed = HERE / "wheels/requirements.txt", WHEELS / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        must("python3", "-m", "venv", WHEELS)
        must(WHEELS / "bin/pip", "install", "--no-compile", "--no-cache-dir", "--only-binary=:all:", "-r", wanted)
        shutil.copy(wanted, installed)
    lay_out_rocm()


def wheels_and_smollm() -> None:
    wheels()
    smollm()
