"""tinygrad on its HIP device, which DEV=HIP chooses. Its other device, AMD, talks to the driver and uses no HIP."""

import numpy as np
from checks import check, softmax, whole_numbers
from tinygrad import Tensor, TinyJit


def on_gpu(values: np.ndarray) -> Tensor:
    return Tensor(values).realize()


@TinyJit
def square_plus_one(values: Tensor) -> Tensor:
    return (values * values + 1).realize()


a, b = whole_numbers(96, 64), whole_numbers(64, 80)
check("vector add", (on_gpu(a[0]) + on_gpu(a[1])).numpy(), a[0] + a[1])
check("matrix product", (on_gpu(a) @ on_gpu(b)).numpy(), a @ b)
check("softmax", on_gpu(a).softmax().numpy(), softmax(a), 1e-5)

weights = on_gpu(b)
(gradient,) = (on_gpu(a) @ weights).relu().sum().gradient(weights)
check("gradient", gradient.numpy(), a.T @ (a @ b > 0))

# The third call replays what the second recorded.
check("replay", [square_plus_one(on_gpu(row)).numpy() for row in a[:3]], a[:3] ** 2 + 1)
