#include "ctx/memory/managed.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/memory/pointer_map.h"

hipError_t api_hipMallocManaged(void **pointer, size_t size, unsigned flags)
{
    if (!pointer)
        return error_null(pointer);
    if (flags != hipMemAttachGlobal && flags != hipMemAttachHost)
        return error_report(hipErrorInvalidValue, "hipMallocManaged takes hipMemAttachGlobal or Host, not 0x%x", flags);
    *pointer = NULL;
    return size ? managed_allocate(thread_device(), ALLOCATION_MANAGED, size, flags, pointer)
                : error_report(hipErrorInvalidValue, "hipMallocManaged takes a size of 1 or more");
}

static bool is_place(int place)
{
    return place == hipCpuDeviceId || device_from_ordinal(place);
}

hipError_t api_hipMemPrefetchAsync(const void *pointer, size_t size, int place, hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    return is_place(place) ? managed_prefetch(stream, pointer, size, place) : hipErrorInvalidDevice;
}

hipError_t api_hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise advice, int place)
{
    switch (advice) {
    case hipMemAdviseSetReadMostly:
    case hipMemAdviseUnsetReadMostly:
        return managed_advise(pointer, size, HB_ADVICE_READ_MOSTLY, advice == hipMemAdviseSetReadMostly,
                              hipCpuDeviceId);
    case hipMemAdviseSetCoarseGrain:
    case hipMemAdviseUnsetCoarseGrain:
        return managed_advise(pointer, size, HB_ADVICE_COARSE_GRAIN, advice == hipMemAdviseSetCoarseGrain,
                              hipCpuDeviceId);
    case hipMemAdviseUnsetPreferredLocation:
        return managed_advise(pointer, size, HB_ADVICE_PREFERRED_PLACE, false, hipCpuDeviceId);
    case hipMemAdviseSetPreferredLocation:
        return is_place(place) ? managed_advise(pointer, size, HB_ADVICE_PREFERRED_PLACE, true, place)
                               : hipErrorInvalidDevice;
    case hipMemAdviseSetAccessedBy:
    case hipMemAdviseUnsetAccessedBy:
        return is_place(place)
                   ? managed_advise(pointer, size, HB_ADVICE_ACCESSED_BY, advice == hipMemAdviseSetAccessedBy, place)
                   : hipErrorInvalidDevice;
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipMemoryAdvise", (int)advice);
    }
}

static void list_accessors(const struct advice *advice, int *places, size_t room)
{
    size_t count = 0;
    for (int ordinal = 0; ordinal < device_count && count < room; ordinal++)
        if (advice->accessed_by >> ordinal & 1)
            places[count++] = ordinal;
    if (advice->accessed_by_cpu && count < room)
        places[count++] = hipCpuDeviceId;
    while (count < room)
        places[count++] = hipInvalidDeviceId;
}

static hipError_t write_attribute(const struct advice *advice, hipMemRangeAttribute attribute, int *value, size_t size)
{
    bool is_list = attribute == hipMemRangeAttributeAccessedBy;
    if (!value || !size || (is_list ? size % sizeof(int) : size != sizeof(int)))
        return error_report(hipErrorInvalidValue, "the range attribute %d does not fit %zu bytes at %p", (int)attribute,
                            size, (void *)value);
    switch (attribute) {
    case hipMemRangeAttributeReadMostly:
        *value = advice->read_mostly;
        break;
    case hipMemRangeAttributePreferredLocation:
        *value = advice->preferred_place;
        break;
    case hipMemRangeAttributeLastPrefetchLocation:
        *value = advice->last_prefetch_place;
        break;
    case hipMemRangeAttributeAccessedBy:
        list_accessors(advice, value, size / sizeof(int));
        break;
    case hipMemRangeAttributeCoherencyMode:
        *value = advice->all_fine ? hipMemRangeCoherencyModeFineGrain : hipMemRangeCoherencyModeIndeterminate;
        if (advice->all_coarse)
            *value = hipMemRangeCoherencyModeCoarseGrain;
        break;
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipMemRangeAttribute", (int)attribute);
    }
    return hipSuccess;
}

/* Memory that is not managed has a coherency mode too, which its allocation has fixed. */
static bool find_fixed_coherency(const void *pointer, size_t size, struct advice *advice)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || allocation_is_managed(&allocation) || !size ||
        size > allocation.range.size - allocation_offset(&allocation, pointer))
        return false;
    bool fine = allocation.host != NULL;
    if (allocation.kind == ALLOCATION_HOST)
        fine = !(allocation.flags & hipHostMallocNonCoherent);
    else if (allocation.kind == ALLOCATION_DEVICE)
        fine = allocation.flags == hipDeviceMallocFinegrained || allocation.flags == hipDeviceMallocUncached;
    *advice = (struct advice){.all_fine = fine, .all_coarse = !fine};
    return true;
}

hipError_t api_hipMemRangeGetAttributes(void **values, size_t *value_sizes, hipMemRangeAttribute *attributes,
                                        size_t count, const void *pointer, size_t size)
{
    if (!values || !value_sizes || !attributes || !count)
        return error_report(hipErrorInvalidValue, "hipMemRangeGetAttributes: a list is NULL or empty");
    struct advice advice;
    bool fixed =
        count == 1 && *attributes == hipMemRangeAttributeCoherencyMode && find_fixed_coherency(pointer, size, &advice);
    hipError_t error = fixed ? hipSuccess : managed_advice(pointer, size, &advice);
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = write_attribute(&advice, attributes[i], values[i], value_sizes[i]);
    return error;
}

/*
 * Attaching narrows who may touch managed memory while a GPU runs. In libhip the host and every stream always may, so
 * this only checks its arguments.
 */
hipError_t api_hipStreamAttachMemAsync(hipStream_t handle, void *pointer, size_t size, unsigned flags)
{
    const struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || !allocation_is_managed(&allocation) ||
        allocation_offset(&allocation, pointer))
        return memory_report(hipErrorInvalidValue, pointer, "the start of managed memory");
    if (size && size != allocation.range.size)
        return error_report(hipErrorInvalidValue, "all %zu bytes of an allocation are attached, not %zu",
                            allocation.range.size, size);
    bool single = flags == hipMemAttachSingle && stream != stream->device->null_stream;
    if (!single && flags != hipMemAttachGlobal && flags != hipMemAttachHost)
        return error_report(hipErrorInvalidValue, "0x%x is not a hipMemAttach flag for that stream", flags);
    return hipSuccess;
}

hipError_t api_hipMemPrefetchAsync_v2(const void *pointer, size_t size, hipMemLocation location, unsigned flags,
                                      hipStream_t stream)
{
    int place = 0;
    hipError_t error = check_flags(__func__, flags, 0);
    if (error == hipSuccess)
        error = managed_place(location, &place);
    return error == hipSuccess ? api_hipMemPrefetchAsync(pointer, size, place, stream) : error;
}

hipError_t api_hipMemAdvise_v2(const void *pointer, size_t size, hipMemoryAdvise advice, hipMemLocation location)
{
    int place = 0;
    hipError_t error = managed_place(location, &place);
    return error == hipSuccess ? api_hipMemAdvise(pointer, size, advice, place) : error;
}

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
