"""rocSPARSE, rocSOLVER and rocFFT, called through ctypes. Each takes its matrices by columns."""

import ctypes
from ctypes import CDLL, byref, c_void_p

import numpy as np
from checks import check, generator, whole_numbers
from hip import hip
from hip_arrays import must, upload

PLAIN, LOWER, WITH_VECTORS, ZERO_BASE, AUTOMATIC = 111, 122, 211, 0, 0
COMPLEX_TO_COMPLEX, DOUBLES_TO_COMPLEX, FORWARD = 0x29, 0x6A, -1
SIDE = 24


class Array:
    """A copy on the GPU, which ctypes passes as its address."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values)
        self.memory = upload(self.values.view(np.uint8))
        self._as_parameter_ = c_void_p(int(self.memory))

    def get(self) -> np.ndarray:
        found = np.empty_like(self.values)
        must(hip.hipDeviceSynchronize())
        must(hip.hipMemcpy(found.view(np.uint8), self.memory, found.nbytes, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
        return found


def call(library: CDLL, name: str, *arguments: object) -> None:
    if status := library[name](*arguments):
        raise RuntimeError(f"{name} gave status {status}")


def create(library: CDLL, name: str, *arguments: int) -> c_void_p:
    handle = c_void_p()
    call(library, name, byref(handle), *arguments)
    return handle


def integers(values: np.ndarray | int) -> Array:
    return Array(np.zeros(values, np.int32) if isinstance(values, int) else values.astype(np.int32))


def compressed_rows(matrix: np.ndarray) -> tuple[Array, Array, Array]:
    """The values that are not 0, where each row's start, and their columns."""
    starts = np.concatenate([[0], np.count_nonzero(matrix, axis=1).cumsum()])
    return Array(matrix[matrix != 0]), integers(starts), integers(matrix.nonzero()[1])


def check_sparse() -> None:
    sparse = CDLL("librocsparse.so.1")
    handle, kind = create(sparse, "rocsparse_create_handle"), create(sparse, "rocsparse_create_mat_descr")
    one, zero = byref(ctypes.c_double(1)), byref(ctypes.c_double(0))
    matrix = whole_numbers(70, 70, dtype=np.float64) * (generator.random((70, 70)) < 0.2)
    rows, count = compressed_rows(matrix), int(np.count_nonzero(matrix))
    dense = whole_numbers(10, 70, dtype=np.float64)

    result = Array(np.zeros(70))
    call(
        sparse, "rocsparse_dcsrmv", handle, PLAIN, 70, 70, count, one, kind, *rows, None, Array(dense[0]), zero, result
    )
    check("sparse times vector", result.get(), matrix @ dense[0])

    result = Array(np.zeros((10, 70)))
    sizes = (PLAIN, PLAIN, 70, 10, 70, count)
    call(sparse, "rocsparse_dcsrmm", handle, *sizes, one, kind, *rows, Array(dense), 70, zero, result, 70)
    check("sparse times dense", result.get(), dense @ matrix.T)

    room = Array(np.zeros(1 << 20, np.uint8))
    values, indices, starts = Array(np.zeros(count)), integers(count), integers(71)
    call(sparse, "rocsparse_dcsr2csc", handle, 70, 70, count, *rows, values, indices, starts, 1, ZERO_BASE, room)
    check("sparse transposition", values.get(), matrix.T[matrix.T != 0])

    lower = np.tril(matrix, -1) + 16 * np.eye(70)
    notes, result = create(sparse, "rocsparse_create_mat_info"), Array(np.zeros(70))
    sizes = (handle, PLAIN, 70, int(np.count_nonzero(lower)))
    rows = compressed_rows(lower)
    call(sparse, "rocsparse_dcsrsv_analysis", *sizes, kind, *rows, notes, AUTOMATIC, AUTOMATIC, room)
    call(sparse, "rocsparse_dcsrsv_solve", *sizes, one, kind, *rows, notes, Array(dense[0]), result, AUTOMATIC, room)
    check("sparse triangular system", result.get(), np.linalg.solve(lower, dense[0]), 1e-12)


def check_solvers() -> None:
    solver = CDLL("librocsolver.so.0")
    handle, status = create(CDLL("librocblas.so.5"), "rocblas_create_handle"), integers(1)
    square = whole_numbers(SIDE, SIDE, dtype=np.float64)
    positive = square @ square.T + np.eye(SIDE)

    factor = Array(positive)
    call(solver, "rocsolver_dpotrf", handle, LOWER, SIDE, factor, SIDE, status)
    check("Cholesky factor", np.tril(factor.get().T), np.linalg.cholesky(positive), 1e-12)

    complex_square = (square + 1j * square.T).astype(np.complex64)
    factors = Array(complex_square.T)
    call(solver, "rocsolver_cgeqrf", handle, SIDE, SIDE, factors, SIDE, Array(np.zeros(SIDE, np.complex64)))
    check("complex QR", abs(np.triu(factors.get().T)), abs(np.linalg.qr(complex_square, "r")), 1e-4)

    values, spare = Array(np.zeros(SIDE)), Array(np.zeros(SIDE))
    call(solver, "rocsolver_dsyev", handle, WITH_VECTORS, LOWER, SIDE, Array(positive), SIDE, values, spare, status)
    check("eigenvalues", values.get(), np.linalg.eigvalsh(positive), 1e-12)


def check_transforms() -> None:
    """rocFFT compiles its kernels when a plan is made."""
    fft = CDLL("libhipfft.so.0")
    signal = (whole_numbers(3, 60) + 1j * whole_numbers(3, 60)).astype(np.complex64)
    result = Array(np.zeros_like(signal))
    call(fft, "hipfftExecC2C", create(fft, "hipfftPlan1d", 60, COMPLEX_TO_COMPLEX, 3), Array(signal), result, FORWARD)
    check("complex transforms", result.get(), np.fft.fft(signal), 1e-5)

    signal = whole_numbers(64, dtype=np.float64)
    result = Array(np.zeros(33, np.complex128))
    call(fft, "hipfftExecD2Z", create(fft, "hipfftPlan1d", 64, DOUBLES_TO_COMPLEX, 1), Array(signal), result)
    check("real transform of doubles", result.get(), np.fft.rfft(signal), 1e-12)


check_sparse()
check_solvers()
check_transforms()
