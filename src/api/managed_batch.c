/* Prefetching and discarding several ranges of managed memory in one call. */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/memory/managed.h"

struct ranges {
    void **pointers;
    const size_t *sizes;
    size_t count;
};

/* locations[i] is for the ranges from starts[i] on. */
struct targets {
    const hipMemLocation *locations;
    const size_t *starts;
    size_t count;
};

static hipError_t check_ranges(const struct ranges *ranges)
{
    if (!ranges->pointers || !ranges->sizes || !ranges->count)
        return error_report(hipErrorInvalidValue, "a batch's list of ranges is NULL or empty");
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < ranges->count && error == hipSuccess; i++)
        error = managed_check_range(ranges->pointers[i], ranges->sizes[i]);
    return error;
}

static hipError_t check_targets(const struct targets *targets, size_t range_count)
{
    if (!targets->locations || !targets->starts || !targets->count)
        return error_report(hipErrorInvalidValue, "a batch's list of locations is NULL or empty");
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < targets->count && error == hipSuccess; i++) {
        error = check_batch_start(targets->starts, i, range_count);
        if (error == hipSuccess)
            error = managed_place(targets->locations[i], &(int){0});
    }
    return error;
}

static hipError_t prefetch(struct stream *stream, const struct ranges *ranges, const struct targets *targets)
{
    hipError_t error = hipSuccess;
    int place = 0;
    for (size_t i = 0, next = 0; i < ranges->count && error == hipSuccess; i++) {
        if (next < targets->count && targets->starts[next] == i)
            managed_place(targets->locations[next++], &place);
        error = managed_prefetch(stream, ranges->pointers[i], ranges->sizes[i], place);
    }
    return error;
}

/* `targets` is NULL for a batch that prefetches nothing. */
static hipError_t submit(const struct ranges *ranges, bool discard, const struct targets *targets,
                         unsigned long long flags, hipStream_t handle)
{
    if (flags || !handle)
        return error_report(hipErrorInvalidValue, "a batch of managed ranges takes no flags, and not the null stream");
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? check_ranges(ranges) : STREAM_BAD_HANDLE;
    if (error == hipSuccess && targets)
        error = check_targets(targets, ranges->count);
    for (size_t i = 0; discard && i < ranges->count && error == hipSuccess; i++)
        error = managed_discard(stream, ranges->pointers[i], ranges->sizes[i]);
    return error == hipSuccess && targets ? prefetch(stream, ranges, targets) : error;
}

hipError_t api_hipMemPrefetchBatchAsync(void **pointers, size_t *sizes, size_t count, hipMemLocation *locations,
                                        size_t *location_starts, size_t location_count, unsigned long long flags,
                                        hipStream_t stream)
{
    return submit(&(struct ranges){pointers, sizes, count}, false,
                  &(struct targets){locations, location_starts, location_count}, flags, stream);
}

hipError_t api_hipMemDiscardBatchAsync(void **pointers, size_t *sizes, size_t count, unsigned long long flags,
                                       hipStream_t stream)
{
    return submit(&(struct ranges){pointers, sizes, count}, true, NULL, flags, stream);
}

hipError_t api_hipMemDiscardAndPrefetchBatchAsync(void **pointers, size_t *sizes, size_t count,
                                                  hipMemLocation *locations, size_t *location_starts,
                                                  size_t location_count, unsigned long long flags, hipStream_t stream)
{
    return submit(&(struct ranges){pointers, sizes, count}, true,
                  &(struct targets){locations, location_starts, location_count}, flags, stream);
}
