#include "memory/buffer.h"

#include "base/report.h"
#include "gpu/doorbell.h"
#include "memory/usage.h"
#include "memory/vm.h"
#include "strict/packet_log.h"
#include "strict/rules.h"
#include "strict/trap.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* An mmap offset is the handle, shifted. ROCt 5.2 needs the doorbells' to be a multiple of 4 GiB. */
#define OFFSET_SHIFT 32
#define POISONED_BYTES (UINT64_C(16) << 20)

static void *buffers;
static uint64_t last_handle;

static int compare_handles(const void *a, const void *b)
{
    return compare_numbers(((const struct buffer *)a)->handle, ((const struct buffer *)b)->handle);
}

static struct buffer *find_buffer(uint64_t handle)
{
    struct buffer **found = (struct buffer **)tfind(&(struct buffer){.handle = handle}, &buffers, compare_handles);
    return found ? *found : NULL;
}

struct buffer *buffer_from_handle(uint64_t handle)
{
    struct buffer *buffer = find_buffer(handle);
    return buffer && buffer->has_kfd_handle ? buffer : NULL;
}

/* `sign` is 1 for a new buffer, and -1 for one that goes. An import counts where it was allocated. */
static void count_memory(const struct buffer *buffer, int64_t sign)
{
    bool is_vram = buffer->flags & KFD_MEMORY_VRAM;
    int64_t bytes = sign * (int64_t)buffer->size;

    if (buffer->extent.is_imported || !(is_vram || (buffer->flags & KFD_MEMORY_GTT)))
        return;
    buffer->gpu->vram_used += is_vram ? bytes : 0;
    usage_add(buffer->gpu, is_vram ? DOMAIN_VRAM : DOMAIN_GTT, bytes);
}

static struct buffer *enlist(const struct buffer *description)
{
    struct buffer *buffer = allocate(sizeof(*buffer));
    *buffer = *description;
    buffer->handle = ++last_handle;
    buffer->references = 1;
    require_memory(tsearch(buffer, &buffers, compare_handles));
    count_memory(buffer, 1);
    return buffer;
}

static struct buffer *enlist_extent(const struct extent *extent, struct gpu *gpu, uint32_t flags)
{
    return enlist(
        &(struct buffer){.size = extent->size, .flags = flags, .gpu = gpu, .host = extent->host, .extent = *extent});
}

struct buffer *buffer_create(struct gpu *gpu, uint64_t size, uint32_t flags)
{
    struct extent extent;
    return arena_allocate(size, &extent) ? enlist_extent(&extent, gpu, flags) : NULL;
}

struct buffer *buffer_import(int descriptor)
{
    struct arena_label label;
    struct extent extent;
    struct gpu *gpu = arena_read_label(descriptor, &label) ? gpu_from_id(label.gpu_id) : NULL;
    return gpu && arena_import(descriptor, &extent) ? enlist_extent(&extent, gpu, label.flags) : NULL;
}

uint64_t buffer_publish(struct buffer *buffer, uint64_t address)
{
    buffer->address = address;
    buffer->has_kfd_handle = true;
    packet_log_buffer("allocate", buffer);
    return buffer->handle;
}

struct buffer *buffer_hold(struct buffer *buffer)
{
    buffer->references++;
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer || --buffer->references > 0)
        return;
    tdelete(buffer, &buffers, compare_handles);
    trap_drop(buffer);
    count_memory(buffer, -1);
    if (buffer->extent.arena)
        arena_release(&buffer->extent);
    free(buffer);
}

uint64_t buffer_mmap_offset(const struct buffer *buffer)
{
    return buffer->handle << OFFSET_SHIFT;
}

bool buffer_host_can_reach(const struct buffer *buffer)
{
    return !(buffer->flags & KFD_MEMORY_VRAM) || !gpu_has_small_bar(buffer->gpu);
}

const char *memory_kind_name(uint32_t flags)
{
    static const char *const names[2][4] = {
        {"host-coarse", "host-fine", "host-extended", "host-uncached"},
        {"vram-coarse", "vram-fine", "vram-extended", "vram-uncached"},
    };
    const char *const *row = names[(flags & KFD_MEMORY_VRAM) != 0];

    if (flags & (KFD_MEMORY_DOORBELL | KFD_MEMORY_MMIO))
        return flags & KFD_MEMORY_MMIO ? "registers" : "doorbells";
    if (flags & KFD_MEMORY_UNCACHED)
        return row[3];
    if (flags & KFD_MEMORY_EXTENDED_COHERENT)
        return row[2];
    return row[(flags & KFD_MEMORY_COHERENT) != 0];
}

void *buffer_map_for_host(void *address, size_t size, int protection, int flags, off_t offset)
{
    void *mapped = MAP_FAILED;
    int error = EINVAL;

    device_lock();
    struct buffer *buffer = find_buffer((uint64_t)offset >> OFFSET_SHIFT);
    if (buffer && buffer->extent.arena && (uint32_t)offset + size <= buffer->size) {
        /* Rule 13. */
        protection = buffer_host_can_reach(buffer) ? protection : PROT_NONE;
        mapped = arena_map(&buffer->extent, address, size, protection, flags, (uint32_t)offset);
        error = errno;
    }
    if (mapped != MAP_FAILED && buffer == buffer->gpu->doorbells)
        doorbell_watch(buffer->gpu, mapped, size);
    else if (mapped != MAP_FAILED && (protection & PROT_WRITE))
        trap_host_mapping(buffer, mapped, size);
    device_unlock();
    errno = error;
    return mapped;
}

/* Rule 19. A large buffer gets noise only at its start, and stays sparse. */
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
    /* Fails when part of the range is not mapped, and does nothing else. */
    if (msync(pages, request->size, MS_ASYNC) != 0)
        return -EFAULT;
    struct buffer description = {.size = request->size, .flags = request->flags, .gpu = gpu, .host = pages};
    request->handle = buffer_publish(enlist(&description), request->address);
    return 0;
}

int buffer_allocate(const struct ioctl_call *call)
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
    request->handle = buffer_publish(buffer, request->address);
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

int buffer_free(const struct ioctl_call *call)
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

int buffer_map(const struct ioctl_call *call)
{
    return for_each_listed_gpu(call->arguments, map_to);
}

int buffer_unmap(const struct ioctl_call *call)
{
    return for_each_listed_gpu(call->arguments, unmap_from);
}

int buffer_available(const struct ioctl_call *call)
{
    struct kfd_available_memory *request = call->arguments;
    const struct gpu *gpu = gpu_from_id(request->gpu_id);
    if (!gpu)
        return -EINVAL;
    request->bytes = gpu->settings->vram_bytes - gpu->vram_used;
    return 0;
}

void buffer_forget_all(void)
{
    tdestroy(buffers, free);
    buffers = NULL;
}
