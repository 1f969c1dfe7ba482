"""Lets Triton run without PyTorch for ROCm, which is in no registry. hip-python holds the arrays."""

import numpy as np
import triton
from hip_arrays import upload
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils


class DriverWithoutTorch(HIPDriver):
    """Triton's own driver, but for the device and the stream, which it would ask of PyTorch."""

    def __init__(self) -> None:
        self.utils = HIPUtils()
        self.launcher_cls = HIPLauncher

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0


class Tensor:
    """What Triton needs of an argument that is an array."""

    def __init__(self, values: np.ndarray) -> None:
        self.memory, self.dtype = upload(values.view(np.uint8)), str(values.dtype)

    def data_ptr(self) -> int:
        return int(self.memory)


triton.runtime.driver.set_active(DriverWithoutTorch())
