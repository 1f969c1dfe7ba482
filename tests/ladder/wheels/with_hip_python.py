"""hip-python: a kernel compiled by hiprtc and launched from a module, a graph, and hipBLAS."""

import ctypes
from typing import Any

import numpy as np
from checks import check, whole_numbers
from hip import hip, hipblas, hiprtc
from hip_arrays import download, must, upload

SOURCE = b'extern "C" __global__ void scale(float factor, float *v) { v[threadIdx.x] *= factor; }'


def compile_kernel() -> Any:
    properties = hip.hipDeviceProp_t()
    must(hip.hipGetDeviceProperties(properties, 0))
    program = must(hiprtc.hiprtcCreateProgram(SOURCE, b"scale", 0, [], []))
    must(hiprtc.hiprtcCompileProgram(program, 1, [b"--offload-arch=" + properties.gcnArchName]))
    code = bytearray(must(hiprtc.hiprtcGetCodeSize(program)))
    must(hiprtc.hiprtcGetCode(program, code))
    return must(hip.hipModuleGetFunction(must(hip.hipModuleLoadData(code)), b"scale"))


def scale(memory: Any, factor: float) -> None:
    must(hip.hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, stream, None, (ctypes.c_float(factor), memory)))


kernel = compile_kernel()
stream = must(hip.hipStreamCreate())
a, b = whole_numbers(96, 64), whole_numbers(64, 80)

row = upload(a[0])
scale(row, 3)
check("module kernel", download(row, 64), 3 * a[0])

row = upload(a[1])
must(hip.hipStreamBeginCapture(stream, hip.hipStreamCaptureMode.hipStreamCaptureModeGlobal))
scale(row, 2)
graph = must(hip.hipGraphInstantiateWithFlags(must(hip.hipStreamEndCapture(stream)), 0))
for _ in range(3):
    must(hip.hipGraphLaunch(graph, stream))
check("graph", download(row, 64), 8 * a[1])

# hipBLAS reads each matrix by columns, so the operands swap places.
product = upload(np.zeros((96, 80), np.float32))
plain = hipblas.hipblasOperation_t.HIPBLAS_OP_N
one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)
handle = must(hipblas.hipblasCreate())
must(hipblas.hipblasSgemm(handle, plain, plain, 80, 96, 64, one, upload(b), 80, upload(a), 64, zero, product, 80))
check("hipBLAS", download(product, 96, 80), a @ b)
