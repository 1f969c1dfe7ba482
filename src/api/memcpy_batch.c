/* HIP 7's batches of copies. All are checked before the first is queued. */
#include "api/box.h"
#include "api/check.h"
#include "api/shims.h"
#include "api/submit.h"

/* Converts copy `index` of a batch into a box, and says whether the call must wait for it. */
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
                error = queuing ? submit_copy_box(stream, &copy, wait) : copy_inspect(&copy, &facts);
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
    const hipMemcpyAttributes *attributes;
    const size_t *starts; /* attributes[i] is for the copies from starts[i] on */
    size_t attribute_count;
};

static hipError_t check_attributes(const struct ranges *ranges, size_t count)
{
    const unsigned hints = hipMemcpyFlagPreferOverlapWithCompute | hipMemcpyFlagExtPreferCE;
    const unsigned operations = hipMemcpyFlagExtOpSwap | hipMemcpyFlagExtOpIndirectSrc | hipMemcpyFlagExtOpIndirectDst;

    if (ranges->attribute_count && (!ranges->attributes || !ranges->starts))
        return error_report(hipErrorInvalidValue, "a batch's list of attributes is NULL, and its count is not 0");
    for (size_t i = 0; i < ranges->attribute_count; i++) {
        const hipMemcpyAttributes *given = &ranges->attributes[i];
        hipError_t error = check_batch_start(ranges->starts, i, count);
        if (error == hipSuccess)
            error = check_flags("a batch of copies", given->flags, hints | operations);
        if (error != hipSuccess)
            return error;
        if (given->srcAccessOrder < hipMemcpySrcAccessOrderStream || given->srcAccessOrder > hipMemcpySrcAccessOrderAny)
            return error_report(hipErrorInvalidValue, "%d is not a hipMemcpySrcAccessOrder",
                                (int)given->srcAccessOrder);
        if (given->flags & operations)
            return error_report(hipErrorNotSupported, "a batch can only copy: it cannot swap, or follow pointers");
    }
    return hipSuccess;
}

/* Whether the source of a copy may be gone once the call returns. The attributes have passed check_attributes(). */
static bool source_is_brief(const struct ranges *ranges, size_t index)
{
    size_t low = 0, high = ranges->attribute_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(ranges->starts[middle] <= index ? &low : &high) = middle;
    }
    return high && ranges->attributes[low].srcAccessOrder == hipMemcpySrcAccessOrderDuringApiCall;
}

static hipError_t read_range(const void *batch, size_t index, struct box_copy *copy, enum copy_wait *wait)
{
    const struct ranges *ranges = batch;
    *copy = (struct box_copy){{.address = ranges->to[index]},
                              {.address = ranges->from[index]},
                              {ranges->sizes[index], 1, 1},
                              hipMemcpyDefault};
    *wait = source_is_brief(ranges, index) ? COPY_SYNC : COPY_ASYNC;
    return copy->extent.width ? hipSuccess : error_report(hipErrorInvalidValue, "copy %zu of a batch is empty", index);
}

hipError_t api_hipMemcpyBatchAsync(void **to, void **from, size_t *sizes, size_t count, hipMemcpyAttributes *attributes,
                                   size_t *attribute_starts, size_t attribute_count, size_t *failed, hipStream_t stream)
{
    const struct ranges ranges = {to, from, sizes, attributes, attribute_starts, attribute_count};
    size_t unwanted;

    if (!to || !from || !sizes || !count)
        return error_report(hipErrorInvalidValue, "hipMemcpyBatchAsync: a list is NULL, or the batch is empty");
    failed = failed ? failed : &unwanted;
    *failed = SIZE_MAX;
    hipError_t error = check_attributes(&ranges, count);
    return error == hipSuccess ? run_batch(stream, read_range, &ranges, count, failed) : error;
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
