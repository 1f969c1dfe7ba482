"""CuPy: kernels that it compiles with hiprtc, the libraries that it calls, and its streams and graphs."""

import cupy as cp
import numpy as np
from checks import check, whole_numbers

a, b = whole_numbers(96, 64), whole_numbers(64, 80)
x, y = cp.asarray(a), cp.asarray(b)

check("element-wise", (x * x).get(), a * a)
check("reduction", x.sum(axis=1).get(), a.sum(axis=1))
check("matrix product", (x @ y).get(), a @ b)
check("sort", cp.sort(x.ravel()).get(), np.sort(a.ravel()))
check("Fourier transform", cp.fft.rfft(x).get(), np.fft.rfft(a), 1e-5)

system = whole_numbers(16, 16, dtype=np.float64) + 200 * np.eye(16)
right_side = whole_numbers(16, dtype=np.float64)
solution = cp.linalg.solve(cp.asarray(system), cp.asarray(right_side))
check("linear system", solution.get(), np.linalg.solve(system, right_side), 1e-12)

add_index = cp.RawKernel(
    'extern "C" __global__ void add_index(float *v) { v[threadIdx.x] += threadIdx.x; }', "add_index"
)
values = cp.asarray(a[0])
add_index((1,), (64,), (values,))
check("raw kernel", values.get(), a[0] + np.arange(64))

with cp.cuda.Stream(non_blocking=True) as stream:
    values = cp.asarray(a[1])
    stream.begin_capture()
    add_index((1,), (64,), (values,))
    graph = stream.end_capture()
    for _ in range(3):
        graph.launch()
    check("graph", values.get(), a[1] + 3 * np.arange(64))
