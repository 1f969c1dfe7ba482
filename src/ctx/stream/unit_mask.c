#include "ctx/stream/unit_mask.h"

#include <stdlib.h>

#include "ctx/stream/order.h"

static size_t mask_words(const struct device *device)
{
    return hb_multiprocessor_mask_words(&device->agent->info);
}

/* A word of the mask of the multiprocessors that the process may use. */
static uint32_t all_units(const struct device *device, size_t word)
{
    return word < mask_words(device) ? device->agent->info.multiprocessor_mask[word] : 0;
}

hipError_t stream_create_masked(struct device *device, const uint32_t *mask, uint32_t words, hipStream_t *handle)
{
    uint32_t *units = calloc(mask_words(device), sizeof(*units));
    struct stream *stream = NULL;
    hipError_t error = units ? stream_create(device, hipStreamDefault, 0, &stream) : hipErrorOutOfMemory;
    uint32_t any = 0;
    for (size_t i = 0; error == hipSuccess && i < min_u64(words, mask_words(device)); i++)
        any |= units[i] = mask[i] & all_units(device, i);

    /* As in AMD's runtime, a mask that selects no usable unit gives an ordinary stream. */
    if (!any)
        free(units);
    else if ((error = stream_keep_to_units(stream, units, mask_words(device))) != hipSuccess)
        stream_destroy(stream);
    if (error == hipSuccess)
        *handle = handle_of(&stream->slot);
    return error;
}

hipError_t stream_read_mask(const struct stream *stream, uint32_t *mask, uint32_t words)
{
    size_t needed = mask_words(stream->device);
    if (words < needed)
        return error_report(hipErrorInvalidValue, "a mask of this device has %zu words, not %u", needed, words);
    for (size_t i = 0; i < words; i++)
        mask[i] = stream->units && i < needed ? stream->units[i] : all_units(stream->device, i);
    return hipSuccess;
}
