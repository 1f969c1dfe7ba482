#include "memory/buffer.h"

#include "base/report.h"
#include "memory/usage.h"

#include <search.h>
#include <stdlib.h>

/* An mmap offset is the handle, shifted. ROCt 5.2 needs the doorbells' to be a multiple of 4 GiB. */
#define OFFSET_SHIFT 32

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

struct buffer *buffer_wrap(struct gpu *gpu, void *pages, uint64_t size, uint32_t flags)
{
    return enlist(&(struct buffer){.size = size, .flags = flags, .gpu = gpu, .host = pages});
}

struct buffer *buffer_import(int descriptor)
{
    struct arena_label label;
    struct extent extent;
    struct gpu *gpu = arena_read_label(descriptor, &label) ? gpu_from_id(label.gpu_id) : NULL;
    return gpu && arena_import(descriptor, &extent) ? enlist_extent(&extent, gpu, label.flags) : NULL;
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
    if (buffer->before_release)
        buffer->before_release(buffer);
    count_memory(buffer, -1);
    if (buffer->extent.arena)
        arena_release(&buffer->extent);
    free(buffer);
}

uint64_t buffer_mmap_offset(const struct buffer *buffer)
{
    return buffer->handle << OFFSET_SHIFT;
}

struct buffer *buffer_from_mmap_offset(uint64_t offset)
{
    return find_buffer(offset >> OFFSET_SHIFT);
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

void buffer_forget_all(void)
{
    tdestroy(buffers, free);
    buffers = NULL;
}
