"""Triton's matrix products of narrow formats. Its compiler knows how each target's matrix instructions lay them out."""

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from checks import check, generator, whole_numbers
from hip_arrays import download
from triton_arrays import Tensor

TARGET = triton.runtime.driver.active.get_current_target().arch
SIDE, DEPTH, SCALED_RUN = 64, 128, 32


@triton.jit
def load(values, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.load(values + tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :])


@triton.jit
def store(values, tile, SIDE: tl.constexpr):
    tl.store(values + tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :], tile.to(tl.float32))


@triton.jit
def multiply(left, right, product, SIDE: tl.constexpr, DEPTH: tl.constexpr):
    store(product, tl.dot(load(left, SIDE, DEPTH), load(right, DEPTH, SIDE)), SIDE)


@triton.jit
def multiply_scaled(left, left_scales, right, right_scales, product, FORMAT: tl.constexpr, BYTES: tl.constexpr):
    a, b = load(left, 64, BYTES), load(right, BYTES, 64)
    store(product, tl.dot_scaled(a, load(left_scales, 64, 4), FORMAT, b, load(right_scales, 64, 4), FORMAT), 64)


@triton.jit
def multiply_packed_across(left, left_scales, right, right_scales, product):
    """B has two columns in a byte, so Triton transposes 4-bit values."""
    a, b = load(left, 64, 64), load(right, 128, 32)
    a_scales, b_scales = load(left_scales, 64, 4), load(right_scales, 64, 4)
    store(product, tl.dot_scaled(a, a_scales, "e2m1", b, b_scales, "e2m1", rhs_k_pack=False), 64)


def check_product(name: str, kernel: triton.compiler.CompiledKernel, product: Tensor, expected: np.ndarray) -> None:
    """A product counts only if a matrix instruction computed it. The line names those, and any transposing read."""
    words = set(kernel.asm["amdgcn"].split())
    used = sorted(word for word in words if word.startswith(("v_mfma", "v_wmma", "ds_read_b64_tr", "ds_read_b96_tr")))
    check(f"{name} by {' '.join(used)}", download(product.memory, SIDE, SIDE) if used else [], expected)


def check_plain(dtype: type) -> None:
    a, b, product = whole_numbers(SIDE, DEPTH), whole_numbers(DEPTH, SIDE), Tensor(np.zeros((SIDE, SIDE), np.float32))
    kernel = multiply[(1,)](Tensor(a.astype(dtype)), Tensor(b.astype(dtype)), product, SIDE, DEPTH)
    check_product(dtype.__name__, kernel, product, a @ b)


def in_pairs(codes: np.ndarray) -> np.ndarray:
    return codes[..., ::2] | codes[..., 1::2] << 4


def check_scaled(name: str, dtype: type, instruction_side: int, packs_across: bool = False) -> None:
    """Both factors are made with k along their rows. A scale is an exponent with a bias of 127."""
    values = generator.choice([-4, -1.5, -0.5, 0, 1, 2, 3, 6], (2, SIDE, DEPTH))
    exponents = generator.integers(-2, 3, (2, SIDE, DEPTH // SCALED_RUN))
    codes = values.astype(dtype).view(np.uint8)
    a_codes, b_codes = in_pairs(codes) if name == "e2m1" else codes
    b_codes = in_pairs(codes[1].T) if packs_across else b_codes.T
    scales = [Tensor((exponent + 127).astype(np.uint8)) for exponent in exponents]
    product = Tensor(np.zeros((SIDE, SIDE), np.float32))
    arguments = (Tensor(a_codes), scales[0], Tensor(b_codes.copy()), scales[1], product)
    if packs_across:
        kernel = multiply_packed_across[(1,)](*arguments, matrix_instr_nonkdim=instruction_side)
    else:
        kernel = multiply_scaled[(1,)](*arguments, name, a_codes.shape[-1], matrix_instr_nonkdim=instruction_side)
    a, b = values * np.exp2(exponents).repeat(SCALED_RUN, axis=-1)
    check_product(f"scaled {name}", kernel, product, a @ b.T)


check_plain(ml_dtypes.bfloat16)
check_plain(np.int8)
if TARGET in ("gfx942", "gfx950", "gfx1201"):
    check_plain(ml_dtypes.float8_e4m3fnuz if TARGET == "gfx942" else ml_dtypes.float8_e4m3fn)
if TARGET == "gfx950":
    for side in 16, 32:
        check_scaled("e4m3", ml_dtypes.float8_e4m3fn, side)
        check_scaled("e2m1", ml_dtypes.float4_e2m1fn, side)
        check_scaled("e2m1", ml_dtypes.float4_e2m1fn, side, packs_across=True)
