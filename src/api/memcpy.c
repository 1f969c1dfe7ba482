/* Copies of plain ranges. */
#include "api/box.h"
#include "api/shims.h"
#include "api/submit.h"

static hipError_t copy_on(hipStream_t handle, void *to, const void *from, size_t size, hipMemcpyKind kind,
                          enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    return stream ? submit_copy_range(stream, to, from, size, kind, wait) : STREAM_BAD_HANDLE;
}

hipError_t api_hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    return copy_on(NULL, to, from, size, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_on(stream, to, from, size, kind, COPY_ASYNC);
}

hipError_t api_hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_on(stream, to, from, size, kind, COPY_SYNC);
}

/* `other` is the source if `into_symbol` is set, and else the destination. */
static hipError_t copy_symbol(hipStream_t handle, bool into_symbol, const void *symbol, size_t offset, void *other,
                              size_t size, hipMemcpyKind kind, enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;

    void *variable = NULL;
    hipError_t error = box_symbol_range(stream->device, into_symbol, symbol, offset, size, kind, &variable);
    if (error != hipSuccess)
        return error;
    return submit_copy_range(stream, into_symbol ? variable : other, into_symbol ? other : variable, size, kind, wait);
}

hipError_t api_hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset, hipMemcpyKind kind)
{
    return copy_symbol(NULL, true, symbol, offset, (void *)from, size, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                      hipMemcpyKind kind, hipStream_t stream)
{
    return copy_symbol(stream, true, symbol, offset, (void *)from, size, kind, COPY_ASYNC);
}

hipError_t api_hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset, hipMemcpyKind kind)
{
    return copy_symbol(NULL, false, symbol, offset, to, size, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset, hipMemcpyKind kind,
                                        hipStream_t stream)
{
    return copy_symbol(stream, false, symbol, offset, to, size, kind, COPY_ASYNC);
}
