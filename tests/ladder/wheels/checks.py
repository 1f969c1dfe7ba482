"""Compares what a wheel computed with NumPy's answer on the host, and prints a line for each case."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

generator = np.random.default_rng(1)


def whole_numbers(*shape: int, dtype: DTypeLike = np.float32) -> NDArray:
    """Random values whose sums and products are exact in any order."""
    return generator.integers(-8, 9, shape).astype(dtype)


def check(name: str, found: ArrayLike, expected: ArrayLike, tolerance: float = 0) -> None:
    """`tolerance` is a fraction of the largest expected value."""
    found, expected = np.asarray(found), np.asarray(expected)
    limit = tolerance * np.abs(expected).max()
    right = found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=limit)
    print(f"{name}: {'OK' if right else 'FAIL'}", flush=True)


def softmax(rows: NDArray) -> NDArray:
    powers = np.exp(rows.astype(np.float64))
    return powers / powers.sum(axis=-1, keepdims=True)
