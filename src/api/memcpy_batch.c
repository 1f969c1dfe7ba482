/* HIP 7's batches of copies. All are checked before the first is queued. */
#include "api/box.h"
#include "api/shims.h"

/* Brings copy `index` of a batch to the one form. */
typedef hipError_t batch_reader(const void *batch, size_t index, struct box_copy *copy, enum copy_wait *wait);

static hipError_t run_batch(hipStream_t handle, batch_reader *read, const void *batch, size_t count, size_t *failed)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    for (int queuing = 0; queuing < 2; queuing++) {
        for (size_t i = 0; i < count; i++) {
            struct box_copy copy;
            struct copy_facts facts;
            enum copy_wait wait = COPY_ASYNC;
            hipError_t error = read(batch, i, &copy, &wait);
            if (error == hipSuccess)
                error = queuing ? copy_box(stream, &copy, wait) : copy_inspect(&copy, &facts);
            if (error != hipSuccess) {
                *failed = i;
                return error;
            }
        }
    }
    return hipSuccess;
}

struct ranges {
    void **to, **from;
    const size_t *sizes;
};

static hipError_t read_range(const void *batch, size_t index, struct box_copy *copy, enum copy_wait *wait)
{
    const struct ranges *ranges = batch;
    *copy = (struct box_copy){{.address = ranges->to[index]},
                              {.address = ranges->from[index]},
                              {ranges->sizes[index], 1, 1},
                              hipMemcpyDefault};
    *wait = COPY_ASYNC;
    return copy->extent.width ? hipSuccess : error_report(hipErrorInvalidValue, "copy %zu of a batch is empty", index);
}

hipError_t api_hipMemcpyBatchAsync(void **to, void **from, size_t *sizes, size_t count, hipMemcpyAttributes *attributes,
                                   size_t *attribute_starts, size_t attribute_count, size_t *failed, hipStream_t stream)
{
    (void)attributes;
    (void)attribute_starts;
    if (!to || !from || !sizes || !count || !failed)
        return error_report(hipErrorInvalidValue, "hipMemcpyBatchAsync: an argument is NULL, or the batch is empty");
    *failed = SIZE_MAX;
    if (attribute_count)
        return error_report(hipErrorNotSupported, "hipMemcpyBatchAsync takes no attributes");
    return run_batch(stream, read_range, &(struct ranges){to, from, sizes}, count, failed);
}

static hipArray_t array_of(const hipMemcpy3DOperand *side)
{
    return side->type == hipMemcpyOperandTypeArray ? side->op.array.array : NULL;
}

static hipPos position_of(const hipMemcpy3DOperand *side)
{
    const hipOffset3D *offset = &side->op.array.offset;
    return array_of(side) ? make_hipPos(offset->x, offset->y, offset->z) : make_hipPos(0, 0, 0);
}

static hipPitchedPtr memory_of(const hipMemcpy3DOperand *side, hipExtent extent, size_t element_size)
{
    if (side->type != hipMemcpyOperandTypePointer)
        return (hipPitchedPtr){0};
    size_t row = side->op.ptr.rowLength ? side->op.ptr.rowLength : extent.width;
    return make_hipPitchedPtr(side->op.ptr.ptr, box_scaled(row, element_size), row,
                              side->op.ptr.layerHeight ? side->op.ptr.layerHeight : extent.height);
}

static hipError_t read_box(const void *batch, size_t index, struct box_copy *copy, enum copy_wait *wait)
{
    const hipMemcpy3DBatchOp *given = (const hipMemcpy3DBatchOp *)batch + index;
    size_t element_size = box_element_size(array_of(&given->src) ? array_of(&given->src) : array_of(&given->dst));
    hipMemcpy3DParms parameters = {
        .srcArray = array_of(&given->src),
        .srcPos = position_of(&given->src),
        .srcPtr = memory_of(&given->src, given->extent, element_size),
        .dstArray = array_of(&given->dst),
        .dstPos = position_of(&given->dst),
        .dstPtr = memory_of(&given->dst, given->extent, element_size),
        .extent = given->extent,
        .kind = hipMemcpyDefault,
    };
    *wait = given->srcAccessOrder == hipMemcpySrcAccessOrderDuringApiCall ? COPY_SYNC : COPY_ASYNC;
    return box_from_parameters(&parameters, copy);
}

hipError_t api_hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp *copies, size_t *failed, unsigned long long flags,
                                     hipStream_t stream)
{
    if (!count || !copies || !failed || flags)
        return error_report(hipErrorInvalidValue,
                            "hipMemcpy3DBatchAsync: an argument is NULL, the batch is empty, or the flags are not 0");
    *failed = SIZE_MAX;
    return run_batch(stream, read_box, copies, count, failed);
}
