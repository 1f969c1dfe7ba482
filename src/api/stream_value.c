#include "ctx/copy/stream_value.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/graph/capture.h"

static hipError_t submit(hipStream_t handle, struct stream_value operation)
{
    struct stream *stream = stream_from_handle(handle);
    hipError_t error =
        stream ? check_flags("a stream's write", operation.write ? operation.condition : 0, 0) : STREAM_BAD_HANDLE;
    if (error != hipSuccess)
        return error;
    return (stream_is_capturing(stream) ? capture_value : stream_value_submit)(stream, &operation);
}

hipError_t api_hipStreamWaitValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags, uint32_t mask)
{
    return submit(stream, (struct stream_value){address, value, mask, flags, .wide = false});
}

hipError_t api_hipStreamWaitValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags, uint64_t mask)
{
    return submit(stream, (struct stream_value){address, value, mask, flags, .wide = true});
}

hipError_t api_hipStreamWriteValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags)
{
    return submit(stream, (struct stream_value){address, value, .condition = flags, .write = true});
}

hipError_t api_hipStreamWriteValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags)
{
    return submit(stream, (struct stream_value){address, value, .condition = flags, .wide = true, .write = true});
}

hipError_t api_hipStreamBatchMemOp(hipStream_t handle, unsigned count, hipStreamBatchMemOpParams *operations,
                                   unsigned flags)
{
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? check_flags(__func__, flags, 0) : STREAM_BAD_HANDLE;
    if (error == hipSuccess)
        error = stream_batch_check(stream->device, operations, count);
    if (error != hipSuccess)
        return error;
    return (stream_is_capturing(stream) ? capture_batch : stream_batch_submit)(stream, operations, count);
}
