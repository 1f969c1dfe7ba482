/* Stream-ordered allocation, and its pools. */
#include "ctx/memory/pool.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/graph/capture.h"
#include "ctx/memory/managed.h"
#include "ctx/memory/shared.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"

static hipError_t allocate(void **pointer, size_t size, struct pool *pool, struct stream *stream)
{
    *pointer = NULL;
    if (size && pool->managed)
        return stream_is_capturing(stream)
                   ? error_report(hipErrorNotSupported, "a graph cannot allocate managed memory")
                   : managed_allocate_from_pool(pool, size, pointer);
    if (size && stream_is_capturing(stream))
        return capture_allocation(stream, pool->device, pool->users, size, pointer);
    return size ? pool_allocate(pool, stream, size, pointer) : hipSuccess;
}

hipError_t api_hipMallocAsync(void **pointer, size_t size, hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !pointer)
        return stream ? error_null(pointer) : hipErrorInvalidHandle;
    struct pool *pool = NULL;
    hipError_t error = pool_current(stream->device, &pool);
    return error == hipSuccess ? allocate(pointer, size, pool, stream) : error;
}

hipError_t api_hipMallocFromPoolAsync(void **pointer, size_t size, hipMemPool_t pool_handle, hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !pointer)
        return stream ? error_null(pointer) : hipErrorInvalidHandle;
    struct pool *pool = pool_from_handle(pool_handle);
    return pool ? allocate(pointer, size, pool, stream) : hipErrorInvalidValue;
}

hipError_t api_hipFreeAsync(void *pointer, hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !pointer)
        return stream ? hipSuccess : hipErrorInvalidHandle;
    if (stream_is_capturing(stream))
        return capture_free(stream, pointer);
    hipError_t error = stream_join(stream);
    if (error != hipSuccess || pool_free(pointer, stream))
        return error;
    error = arena_free(pointer, stream);
    if (error == hipErrorNotFound)
        error = managed_free_to_pool(pointer, stream);
    if (error != hipErrorNotFound)
        return error;
    /* Memory that belongs to no pool or graph cannot be freed in stream order, so wait for the stream first. */
    error = stream_synchronize(stream);
    return error == hipSuccess ? api_hipFree(pointer) : error;
}

static hipError_t give_pool(hipMemPool_t *handle, int ordinal, hipError_t (*find)(struct device *, struct pool **))
{
    if (!handle)
        return error_report(hipErrorInvalidValue, "the place for a pool's handle is NULL");
    struct device *device = device_from_ordinal(ordinal);
    struct pool *pool = NULL;
    hipError_t error = device ? find(device, &pool) : hipErrorInvalidDevice;
    if (error == hipSuccess)
        *handle = handle_of(&pool->slot);
    return error;
}

hipError_t api_hipDeviceGetDefaultMemPool(hipMemPool_t *handle, int device)
{
    return give_pool(handle, device, pool_default);
}

hipError_t api_hipDeviceGetMemPool(hipMemPool_t *handle, int device)
{
    return device_from_ordinal(device) ? give_pool(handle, device, pool_current) : hipErrorInvalidValue;
}

hipError_t api_hipDeviceSetMemPool(int ordinal, hipMemPool_t handle)
{
    struct device *device = device_from_ordinal(ordinal);
    const struct pool *pool = pool_from_handle(handle);
    if (!device || !pool)
        return hipErrorInvalidValue;
    if (pool->device != device || pool->imported || pool->managed)
        return error_report(hipErrorInvalidValue, "that pool gives no memory of device %d", ordinal);
    device->current_pool = handle;
    return hipSuccess;
}

/* The device that a location names. NULL, with a message, if it names none or no pool has that type. */
static struct device *device_of_pools(const hipMemLocation *location, hipMemAllocationType type)
{
    if (location && (type == hipMemAllocationTypePinned || type == hipMemAllocationTypeManaged))
        return device_from_location(location);
    error_log("a pool has a location, and its type is pinned or managed");
    return NULL;
}

static hipError_t find_pool(hipMemPool_t *handle, const hipMemLocation *location, hipMemAllocationType type,
                            bool current)
{
    if (!handle)
        return error_report(hipErrorInvalidValue, "the place for a pool's handle is NULL");
    struct device *device = device_of_pools(location, type);
    if (!device)
        return hipErrorInvalidValue;
    if (type == hipMemAllocationTypeManaged)
        return managed_pool_find(device, current, handle);
    return (current ? api_hipDeviceGetMemPool : api_hipDeviceGetDefaultMemPool)(handle, device->ordinal);
}

hipError_t api_hipMemGetDefaultMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type)
{
    return find_pool(pool, location, type, false);
}

hipError_t api_hipMemGetMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type)
{
    return find_pool(pool, location, type, true);
}

hipError_t api_hipMemSetMemPool(hipMemLocation *location, hipMemAllocationType type, hipMemPool_t handle)
{
    struct device *device = device_of_pools(location, type);
    const struct pool *pool = device ? pool_from_handle(handle) : NULL;
    if (!pool)
        return hipErrorInvalidValue;
    return type == hipMemAllocationTypePinned ? api_hipDeviceSetMemPool(device->ordinal, handle)
                                              : managed_pool_set_current(device, pool);
}

hipError_t api_hipMemPoolCreate(hipMemPool_t *handle, const hipMemPoolProps *properties)
{
    if (!handle || !properties)
        return handle ? error_null(properties) : error_null(handle);
    struct device *device = device_from_location(&properties->location);
    if (!device)
        return hipErrorInvalidValue;
    bool pinned = properties->allocType == hipMemAllocationTypePinned;
    if ((!pinned && properties->allocType != hipMemAllocationTypeManaged) ||
        properties->handleTypes > (pinned ? hipMemHandleTypePosixFileDescriptor : hipMemHandleTypeNone))
        return error_report(hipErrorInvalidValue,
                            "a pool's memory is managed, or it is pinned and shared by file descriptor or not at all");
    struct pool *pool = NULL;
    hipError_t error = pool_create(device, properties, &pool);
    if (error == hipSuccess)
        *handle = handle_of(&pool->slot);
    return error;
}

hipError_t api_hipMemPoolDestroy(hipMemPool_t handle)
{
    struct pool *pool = pool_from_handle(handle);
    if (pool && managed_pool_is_default(pool))
        return error_report(hipErrorInvalidValue, "a default pool cannot be destroyed");
    return pool ? pool_destroy(pool) : hipErrorInvalidValue;
}

hipError_t api_hipMemPoolTrimTo(hipMemPool_t handle, size_t keep)
{
    struct pool *pool = pool_from_handle(handle);
    if (!pool)
        return hipErrorInvalidValue;
    deferred_collect();
    pool_trim(pool, keep);
    return hipSuccess;
}

static struct pool *pool_with_attribute(hipMemPool_t handle, hipMemPoolAttr attribute, const void *value)
{
    if (value && attribute >= hipMemPoolReuseFollowEventDependencies && attribute <= hipMemPoolAttrUsedMemHigh)
        return pool_from_handle(handle);
    error_log("%d is not a hipMemPoolAttr, or the place for its value is NULL", (int)attribute);
    return NULL;
}

hipError_t api_hipMemPoolSetAttribute(hipMemPool_t handle, hipMemPoolAttr attribute, void *value)
{
    struct pool *pool = pool_with_attribute(handle, attribute, value);
    if (!pool)
        return hipErrorInvalidValue;
    uint64_t number = attribute < hipMemPoolAttrReleaseThreshold ? *(int *)value != 0 : *(uint64_t *)value;
    bool is_high = attribute == hipMemPoolAttrReservedMemHigh || attribute == hipMemPoolAttrUsedMemHigh;
    if (attribute > hipMemPoolAttrReleaseThreshold && (!is_high || number))
        return error_report(hipErrorInvalidValue,
                            "of a pool's statistics only the High ones can be set, and only to 0");
    pool_set_attribute(pool, attribute, number);
    return hipSuccess;
}

hipError_t api_hipMemPoolGetAttribute(hipMemPool_t handle, hipMemPoolAttr attribute, void *value)
{
    struct pool *pool = pool_with_attribute(handle, attribute, value);
    if (!pool)
        return hipErrorInvalidValue;
    if (attribute < hipMemPoolAttrReleaseThreshold)
        *(int *)value = (int)pool_attribute(pool, attribute);
    else
        *(uint64_t *)value = pool_attribute(pool, attribute);
    return hipSuccess;
}

static hipError_t check_access(const struct pool *pool, const hipMemAccessDesc *access)
{
    const struct device *device = device_from_location(&access->location);
    if (!device)
        return access->location.type == hipMemLocationTypeDevice ? hipErrorInvalidDevice : hipErrorInvalidValue;
    if (access->flags != hipMemAccessFlagsProtNone && access->flags != hipMemAccessFlagsProtReadWrite)
        return error_report(hipErrorInvalidValue, "access to a pool is none or read-write, not %d", (int)access->flags);
    if (device == pool->device ? !access->flags
                               : access->flags && !hb_agent_can_reach(device->agent, pool->device->agent))
        return error_report(hipErrorInvalidDevice, "the access of device %d to a pool of device %d cannot be changed",
                            device->ordinal, pool->device->ordinal);
    return hipSuccess;
}

hipError_t api_hipMemPoolSetAccess(hipMemPool_t handle, const hipMemAccessDesc *access, size_t count)
{
    struct pool *pool = pool_from_handle(handle);
    if (!pool || (count && !access))
        return pool ? error_null(access) : hipErrorInvalidValue;
    if (count > (size_t)device_count)
        return error_report(hipErrorInvalidDevice, "%zu settings of access are too many for %d devices", count,
                            device_count);
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = check_access(pool, &access[i]);
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = pool_map_to(pool, &devices[access[i].location.id], access[i].flags != hipMemAccessFlagsProtNone);
    return error;
}

hipError_t api_hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t handle, hipMemLocation *location)
{
    if (!flags || !location)
        return flags ? error_null(location) : error_null(flags);
    struct pool *pool = pool_from_handle(handle);
    const struct device *device = device_from_location(location);
    if (!pool || !device)
        return hipErrorInvalidValue;
    *flags = pool->users & hb_agent_bit(device->agent) ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtNone;
    return hipSuccess;
}

static hipError_t check_sharing(hipMemAllocationHandleType type, unsigned flags)
{
    if (type != hipMemHandleTypePosixFileDescriptor || flags)
        return error_report(hipErrorInvalidValue, "a pool is shared by file descriptor, with no flags");
    return hipSuccess;
}

hipError_t api_hipMemPoolExportToShareableHandle(void *shareable, hipMemPool_t handle, hipMemAllocationHandleType type,
                                                 unsigned flags)
{
    const struct pool *pool = pool_from_handle(handle);
    if (!pool || !shareable)
        return pool ? error_null(shareable) : hipErrorInvalidValue;
    hipError_t error = check_sharing(pool->handle_types & type, flags);
    return error == hipSuccess ? pool_file_export(pool, shareable) : error;
}

hipError_t api_hipMemPoolImportFromShareableHandle(hipMemPool_t *handle, void *shareable,
                                                   hipMemAllocationHandleType type, unsigned flags)
{
    hipError_t error = handle ? check_sharing(type, flags) : error_null(handle);
    if (error == hipSuccess)
        error = check_descriptor(shareable);
    return error == hipSuccess ? pool_file_import((int)(intptr_t)shareable, handle) : error;
}

_Static_assert(sizeof(hipMemPoolPtrExportData) == sizeof(hipIpcMemHandle_t), "one travels as the other");

hipError_t api_hipMemPoolExportPointer(hipMemPoolPtrExportData *data, void *pointer)
{
    if (!data)
        return error_null(data);
    struct allocation block;
    struct allocation chunk;
    if (!pointer_map_find(pointer, &block) || block.kind != ALLOCATION_POOL ||
        !pool_of_block(&block, &chunk)->handle_types)
        return memory_report(hipErrorInvalidValue, pointer, "memory from a pool that can be shared");
    return shared_memory_export_from(&chunk, pointer, (hipIpcMemHandle_t *)data);
}

hipError_t api_hipMemPoolImportPointer(void **pointer, hipMemPool_t handle, hipMemPoolPtrExportData *data)
{
    if (!pointer || !data)
        return pointer ? error_null(data) : error_null(pointer);
    const struct pool *pool = pool_from_handle(handle);
    if (pool && !pool->imported)
        return error_report(hipErrorInvalidValue, "that pool is not an imported one");
    return pool ? shared_memory_open(pool->device, (hipIpcMemHandle_t *)data, true, pointer) : hipErrorInvalidValue;
}
