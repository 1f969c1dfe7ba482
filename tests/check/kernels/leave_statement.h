// A part of a kernel in returns.h.
if (!Fixed && threadIdx.x >= 100) {
    return;
}
