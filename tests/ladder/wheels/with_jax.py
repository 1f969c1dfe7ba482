"""JAX, through its ROCm plugin."""

import jax
import jax.numpy as jnp
import numpy as np
from checks import check, softmax, whole_numbers

gpu = jax.devices("rocm")[0]
a, b = whole_numbers(96, 64), whole_numbers(64, 80)
x, y = jax.device_put((a, b), gpu)

check("element-wise", jax.jit(lambda v: v * v + 1)(x), a * a + 1)
check("softmax", jax.jit(jax.nn.softmax)(x), softmax(a), 1e-5)
check("sort", jnp.sort(x), np.sort(a))
check("matrix product", x @ y, a @ b)
check("gradient", jax.jit(jax.grad(lambda w, v: jax.nn.relu(v @ w).sum()))(y, x), a.T @ (a @ b > 0))
check("loop", jax.jit(lambda v: jax.lax.fori_loop(0, 5, lambda i, s: 2 * s + i, v))(x), 32 * a + 26)
