"""Triton's compiler and launcher."""

import numpy as np
import triton
import triton.language as tl
from checks import check, whole_numbers
from hip_arrays import download
from triton_arrays import Tensor


@triton.jit
def add(left, right, total, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < count
    tl.store(total + at, tl.load(left + at, inside) + tl.load(right + at, inside), inside)


@triton.jit
def multiply(left, right, product, depth, width, TILE: tl.constexpr):
    step = tl.arange(0, TILE)
    rows = tl.program_id(0) * TILE + step[:, None]
    columns = tl.program_id(1) * TILE + step[None, :]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, depth, TILE):
        left_tile = tl.load(left + rows * depth + k + step[None, :])
        right_tile = tl.load(right + (k + step[:, None]) * width + columns)
        sums += tl.dot(left_tile, right_tile)
    tl.store(product + rows * width + columns, sums)


count = 10001
a, b = whole_numbers(count), whole_numbers(count)
total = Tensor(np.zeros_like(a))
add[(triton.cdiv(count, 1024),)](Tensor(a), Tensor(b), total, count, BLOCK=1024)
check("vector add", download(total.memory, count), a + b)

a, b = whole_numbers(128, 256), whole_numbers(256, 192)
for dtype in "float16", "float32":
    product = Tensor(np.zeros((128, 192), np.float32))
    multiply[(2, 3)](Tensor(a.astype(dtype)), Tensor(b.astype(dtype)), product, 256, 192, TILE=64)
    check(f"matrix product of {dtype}", download(product.memory, 128, 192), a @ b)
