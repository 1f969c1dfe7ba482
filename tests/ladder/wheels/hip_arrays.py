"""NumPy's arrays to the GPU and back, through hip-python."""

from typing import Any

import numpy as np
from hip import hip


def must(answer: tuple) -> Any:
    status, *values = answer
    if int(status) != 0:
        raise RuntimeError(status)
    return values[0] if values else None


def upload(values: np.ndarray) -> Any:
    memory = must(hip.hipMalloc(values.nbytes))
    must(hip.hipMemcpy(memory, values, values.nbytes, hip.hipMemcpyKind.hipMemcpyHostToDevice))
    return memory


def download(memory: Any, *shape: int) -> np.ndarray:
    values = np.zeros(shape, np.float32)
    must(hip.hipDeviceSynchronize())
    must(hip.hipMemcpy(values, memory, values.nbytes, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
    return values
