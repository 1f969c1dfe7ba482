#include "kfd/allocation.h"

#include "base/rules.h"
#include "gpu/doorbell.h"
#include "memory/vm.h"
#include "strict/packet_log.h"
#include "strict/trap.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define POISONED_BYTES (UINT64_C(16) << 20)

uint64_t allocation_publish(struct buffer *buffer, uint64_t address)
{
    buffer->address = address;
    buffer->has_kfd_handle = true;
    packet_log_buffer("allocate", buffer);
    return buffer->handle;
}

void *allocation_map_for_host(void *address, size_t size, int protection, int flags, off_t offset)
{
    void *mapped = MAP_FAILED;
    int error = EINVAL;

    device_lock();
    struct buffer *buffer = buffer_from_mmap_offset(offset);
    if (buffer && buffer->extent.arena && (uint32_t)offset + size <= buffer->size) {
        /* Rule 13: behind a small BAR, the host faults on any access to VRAM. */
        protection = buffer_host_can_reach(buffer) ? protection : PROT_NONE;
        mapped = arena_map(&buffer->extent, address, size, protection, flags, (uint32_t)offset);
        error = errno;
    }
    if (mapped != MAP_FAILED && buffer == buffer->gpu->doorbells)
        doorbell_watch(buffer->gpu, mapped, size);
    if (mapped != MAP_FAILED && (protection & PROT_WRITE))
        trap_host_mapping(buffer, mapped, size);
    device_unlock();
    errno = error;
    return mapped;
}

/* Rule 19: fills fresh VRAM with noise. A large buffer gets it only at its start, so that the rest costs no pages. */
static void poison(struct buffer *buffer)
{
    uint64_t *words = (uint64_t *)buffer->host;
    uint64_t count = minimum(buffer->size, POISONED_BYTES) / sizeof(*words);
    uint64_t state = vgpu.settings.seed ^ buffer->handle;
    for (uint64_t i = 0; i < count; i++)
        words[i] = random_next(&state);
}

static int allocate_user_pages(struct gpu *gpu, struct kfd_allocate *request)
{
    uint8_t *pages = pointer_from(request->mmap_offset);
    /* With MS_ASYNC, msync() does nothing but fail if part of the range is not mapped. */
    if (msync(pages, request->size, MS_ASYNC) != 0)
        return -EFAULT;
    request->handle = allocation_publish(buffer_wrap(gpu, pages, request->size, request->flags), request->address);
    return 0;
}

int allocation_create(const struct ioctl_call *call)
{
    struct kfd_allocate *request = call->arguments;
    struct gpu *gpu = gpu_from_id(request->gpu_id);
    uint32_t kind = request->flags & KFD_MEMORY_KINDS;

    if (!gpu || !request->size || __builtin_popcount(kind) != 1 || request->address % PAGE_BYTES)
        return -EINVAL;
    if (request->size >= USER_ADDRESS_END)
        return -ENOMEM;
    request->size = round_up(request->size, PAGE_BYTES);
    if (kind == KFD_MEMORY_USERPTR)
        return allocate_user_pages(gpu, request);
    if (kind == KFD_MEMORY_VRAM && (request->flags & KFD_MEMORY_PUBLIC) && gpu_has_small_bar(gpu))
        return -EINVAL;
    if (kind == KFD_MEMORY_VRAM && request->size > gpu->settings->vram_bytes - gpu->vram_used)
        return -ENOMEM;
    if (kind == KFD_MEMORY_GTT && request->size > sysconf(_SC_PHYS_PAGES) * PAGE_BYTES)
        return -ENOMEM;

    struct buffer *buffer = buffer_create(gpu, request->size, request->flags);
    if (!buffer)
        return -ENOMEM;
    if (kind == KFD_MEMORY_VRAM && rule_is_strict(RULE_POISON))
        poison(buffer);
    request->handle = allocation_publish(buffer, request->address);
    request->mmap_offset = buffer_mmap_offset(buffer);
    return 0;
}

static bool is_mapped(const struct gpu *gpu, const struct buffer *buffer)
{
    const struct mapping *mapping = vm_find(gpu, buffer->address);
    return mapping && mapping->buffer == buffer;
}

static int unmap_from(struct gpu *gpu, struct buffer *buffer)
{
    if (is_mapped(gpu, buffer))
        vm_unmap(gpu, buffer->address, buffer->size);
    return 0;
}

static int map_to(struct gpu *gpu, struct buffer *buffer)
{
    if (is_mapped(gpu, buffer))
        return 0;
    bool reaches = buffer_host_can_reach(buffer) || gpus_share_xgmi(gpu, buffer->gpu);
    if (!buffer->address || !reaches)
        return -EINVAL;
    struct mapping mapping = {buffer->address, buffer->size, buffer->host, buffer->flags, buffer};
    return vm_map(gpu, &mapping) ? 0 : -EINVAL;
}

int allocation_free(const struct ioctl_call *call)
{
    struct buffer *buffer = buffer_from_handle(*(uint64_t *)call->arguments);
    if (!buffer)
        return -EINVAL;
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++)
        unmap_from(&vgpu.gpus[i], buffer);
    packet_log_buffer("free", buffer);
    buffer->has_kfd_handle = false;
    trap_drop(buffer);
    buffer_release(buffer);
    return 0;
}

static int for_each_listed_gpu(struct kfd_map *request, int (*action)(struct gpu *gpu, struct buffer *buffer))
{
    struct buffer *buffer = buffer_from_handle(request->handle);
    const uint32_t *ids = pointer_from(request->gpu_ids);

    if (!buffer || !ids || !request->count)
        return -EINVAL;
    for (; request->done < request->count; request->done++) {
        struct gpu *gpu = gpu_from_id(ids[request->done]);
        int result = gpu ? action(gpu, buffer) : -EINVAL;
        if (result != 0)
            return result;
    }
    return 0;
}

int allocation_map(const struct ioctl_call *call)
{
    return for_each_listed_gpu(call->arguments, map_to);
}

int allocation_unmap(const struct ioctl_call *call)
{
    return for_each_listed_gpu(call->arguments, unmap_from);
}

int allocation_available(const struct ioctl_call *call)
{
    struct kfd_available_memory *request = call->arguments;
    const struct gpu *gpu = gpu_from_id(request->gpu_id);
    if (!gpu)
        return -EINVAL;
    request->bytes = gpu->settings->vram_bytes - gpu->vram_used;
    return 0;
}
