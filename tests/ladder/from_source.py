"""Builds projects with their own CMake files, in the root where libhip's package is the only HIP."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from root import HERE, SYSTEM_LIBRARIES, WORK, must

GGML = WORK / "ggml-build"
PRIMITIVES = WORK / "primitives"


def build(source: Path, folder: Path, targets: list[str], *options: str) -> None:
    """No compiler, path or GPU is named: `hip-run --toolchain` has to be enough."""
    if theirs := [*Path("/usr/include").glob("hip"), *SYSTEM_LIBRARIES.glob("libamdhip64*")]:
        sys.exit(f"ladder: this root was to have none of AMD's HIP, and has {theirs[0]}")
    cmake = ["hip-run", "--gpu=virtual", "--toolchain", "--", "cmake"]
    must(*cmake, "--fresh", "-GNinja", "-S", source, "-B", folder, *options)
    must(*cmake, "--build", folder, "--parallel", str(os.cpu_count()), "--target", *targets)


def ggml() -> None:
    """Flash attention is turned off, to shorten a long build."""
    options = ["-DGGML_HIP=ON", "-DGGML_CUDA_FA=OFF", "-DGGML_CUDA_FA_QUANTS=f16-f16", "-DGGML_NATIVE=OFF"]
    options += ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1", "-DCMAKE_HIP_FLAGS=-O1"]
    build(Path("/usr/src/ggml"), GGML, ["test-backend-ops"], *options)


def primitives() -> None:
    build(HERE / "primitives", PRIMITIVES, ["all"], "-DCMAKE_CXX_COMPILER=hipcc", "-DCMAKE_CXX_FLAGS=-O1")
