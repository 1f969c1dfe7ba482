#include "ctx/copy/stream_value.h"

#include "ctx/copy/transfer.h"
#include "ctx/memory/foreign.h"

static hipError_t resolve(const struct device *device, const struct stream_value *operation, struct blit_word *word)
{
    size_t size = operation->wide ? sizeof(uint64_t) : sizeof(uint32_t);
    struct allocation allocation;
    if (!memory_find(operation->address, &allocation) || (uintptr_t)operation->address % size ||
        size > allocation.range.size - allocation_offset(&allocation, operation->address) ||
        !(allocation.users & hb_agent_bit(device->agent)))
        return memory_report(hipErrorInvalidValue, operation->address,
                             "an aligned word that the stream's device can reach");
    if (!operation->write && operation->condition > hipStreamWaitValueNor)
        return error_report(hipErrorInvalidValue, "%u is not a hipStreamWaitValue condition", operation->condition);

    static const enum blit_word_action actions[] = {
        [hipStreamWaitValueGte] = BLIT_WAIT_AT_LEAST,
        [hipStreamWaitValueEq] = BLIT_WAIT_EQUAL,
        [hipStreamWaitValueAnd] = BLIT_WAIT_ANY_SET,
        [hipStreamWaitValueNor] = BLIT_WAIT_ANY_CLEAR,
    };
    *word = (struct blit_word){
        .address = (uintptr_t)allocation.gpu + allocation_offset(&allocation, operation->address),
        .value = operation->value,
        .mask = operation->wide ? operation->mask : (uint32_t)operation->mask,
        .action = operation->write ? BLIT_WRITE : actions[operation->condition],
        .wide = operation->wide,
    };
    if (stream_value_adds(operation)) {
        word->action = BLIT_ADD;
        word->value = operation->condition == hipExtStreamWriteValueDecrement ? -word->value : word->value;
    }
    return hipSuccess;
}

/* Whoever sees the word must see the work before it, and that takes a marker's release. */
static hipError_t release_earlier_work(struct stream *stream)
{
    struct hb_signal *marker = NULL;
    hipError_t error = stream_mark(stream, false, &marker);
    hb_signal_release(marker);
    return error;
}

hipError_t stream_value_submit(struct stream *stream, const struct stream_value *operation)
{
    struct blit_word word;
    hipError_t error = resolve(stream->device, operation, &word);
    if (error == hipSuccess)
        error = transfer_prepare(stream->device);
    if (error == hipErrorNoBinaryForGpu)
        return error_report(hipErrorNotSupported,
                            "this build of libhip has no kernels for %s, which stream values need",
                            stream->device->agent->info.processor);
    if (error == hipSuccess && operation->write)
        error = release_earlier_work(stream);

    struct hb_queue *queue = NULL;
    if (error == hipSuccess)
        error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    hb_queue_need_acquire(queue);
    enum hb_status status = hb_blit_word(queue, &word);
    if (status == HB_OK && !operation->write)
        status = hb_queue_latch(queue);
    stream_end(queue);
    return error_from_status(status);
}

/* False for a step that is no wait and no write. */
static bool read_step(const hipStreamBatchMemOpParams *step, struct stream_value *operation)
{
    hipStreamBatchMemOpType type = step->operation;
    bool wide = type == hipStreamMemOpWaitValue64 || type == hipStreamMemOpWriteValue64;
    bool write = type == hipStreamMemOpWriteValue32 || type == hipStreamMemOpWriteValue64;
    *operation = (struct stream_value){step->waitValue.address,
                                       wide ? step->waitValue.value64 : step->waitValue.value,
                                       UINT64_MAX,
                                       step->waitValue.flags,
                                       wide,
                                       write};
    return wide || write || type == hipStreamMemOpWaitValue32;
}

hipError_t stream_batch_check(const struct device *device, const hipStreamBatchMemOpParams *steps, unsigned count)
{
    if (!steps || !count || count > STREAM_BATCH_MAX)
        return error_report(hipErrorInvalidValue, "a batch has 1 to %d steps", STREAM_BATCH_MAX);
    hipError_t error = hipSuccess;
    for (unsigned i = 0; i < count && error == hipSuccess; i++) {
        struct stream_value operation;
        if (read_step(&steps[i], &operation))
            error = resolve(device, &operation, &(struct blit_word){0});
        else if (steps[i].operation != hipStreamMemOpBarrier && steps[i].operation != hipStreamMemOpFlushRemoteWrites)
            error = error_report(hipErrorInvalidValue, "%d is not a hipStreamBatchMemOpType", (int)steps[i].operation);
    }
    return error;
}

hipError_t stream_batch_submit(struct stream *stream, const hipStreamBatchMemOpParams *steps, unsigned count)
{
    hipError_t error = hipSuccess;
    for (unsigned i = 0; i < count && error == hipSuccess; i++) {
        struct stream_value operation;
        error =
            read_step(&steps[i], &operation) ? stream_value_submit(stream, &operation) : release_earlier_work(stream);
    }
    return error;
}
