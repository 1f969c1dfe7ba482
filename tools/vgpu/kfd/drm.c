#include "kfd/drm.h"

#include "base/report.h"
#include "kfd/share.h"
#include "memory/usage.h"
#include "memory/vm.h"

#include <errno.h>
#include <libdrm/amdgpu_drm.h>
#include <stdlib.h>
#include <string.h>

/* A buffer as one render node knows it. Importing it again gives the same handle. */
struct object {
    struct object *next;
    struct gpu *gpu;
    struct buffer *buffer;
};

static struct object *objects;

static void give_text(char *destination, __kernel_size_t *length, const char *text)
{
    /* As Linux does, this reports the text's length and writes no terminator. */
    size_t room = *length;
    *length = strlen(text);
    if (destination)
        memcpy(destination, text, minimum(room, *length));
}

int drm_version(const struct ioctl_call *call)
{
    struct drm_version *version = call->arguments;
    version->version_major = 3;
    version->version_minor = 49;
    version->version_patchlevel = 0;
    give_text(version->name, &version->name_len, "amdgpu");
    give_text(version->date, &version->date_len, "0");
    give_text(version->desc, &version->desc_len, "libhip virtual GPU");
    return 0;
}

static uint32_t memory_type(const struct chip *chip)
{
    const uint32_t lpddr5 = 12; /* Older releases of libdrm's headers have no name for this value. */

    if (chip_is_apu(chip))
        return lpddr5;
    return chip_generation(chip) == 9 ? AMDGPU_VRAM_TYPE_HBM : AMDGPU_VRAM_TYPE_GDDR6;
}

static struct drm_amdgpu_heap_info describe_heap(uint64_t total, uint64_t used)
{
    return (struct drm_amdgpu_heap_info){total, total, used, total / 4 * 3};
}

static struct drm_amdgpu_memory_info describe_memory(const struct gpu *gpu)
{
    return (struct drm_amdgpu_memory_info){
        .vram = describe_heap(usage_vram_total(gpu), usage_vram_used(gpu)),
        .cpu_accessible_vram = describe_heap(usage_visible_total(gpu), usage_visible_used(gpu)),
        .gtt = describe_heap(usage_gtt_total(gpu), usage_gtt_used(gpu)),
    };
}

static struct drm_amdgpu_info_device describe_device(const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;
    return (struct drm_amdgpu_info_device){
        .device_id = chip->device_id,
        .external_rev = chip->drm_revision,
        .pci_rev = chip->pci_revision,
        .ids_flags = chip_is_apu(chip) ? AMDGPU_IDS_FLAGS_FUSION : 0,
        .family = chip->drm_family,
        .num_shader_engines = gpu->settings->dies,
        .num_shader_arrays_per_engine = 1,
        .gpu_counter_freq = gpu_tick_rate(gpu) / 1000,
        .max_engine_clock = UINT64_C(1000) * SHADER_CLOCK_MHZ,
        .max_memory_clock = UINT64_C(1000) * chip->memory_megahertz,
        .vram_type = memory_type(chip),
        .vram_bit_width = chip->memory_bus_bits,
        .cu_active_number = gpu->settings->compute_units,
        .virtual_address_offset = 0x200000,
        .virtual_address_max = USER_ADDRESS_END,
        .virtual_address_alignment = PAGE_BYTES,
        .pte_fragment_size = 0x200000,
        .gart_page_size = PAGE_BYTES,
        .wave_front_size = chip->wave_size,
    };
}

int drm_information(const struct ioctl_call *call)
{
    const struct drm_amdgpu_info *request = call->arguments;
    union {
        uint32_t working;
        uint64_t number;
        struct drm_amdgpu_info_device device;
        struct drm_amdgpu_memory_info memory;
        struct drm_amdgpu_info_vram_gtt sizes;
        struct drm_amdgpu_info_vbios vbios;
    } answer;

    memset(&answer, 0, sizeof(answer));
    switch (request->query) {
    case AMDGPU_INFO_ACCEL_WORKING:
        answer.working = 1;
        break;
    case AMDGPU_INFO_DEV_INFO:
        answer.device = describe_device(call->gpu);
        break;
    case AMDGPU_INFO_VRAM_USAGE:
        answer.number = usage_vram_used(call->gpu);
        break;
    case AMDGPU_INFO_VIS_VRAM_USAGE:
        answer.number = usage_visible_used(call->gpu);
        break;
    case AMDGPU_INFO_GTT_USAGE:
        answer.number = usage_gtt_used(call->gpu);
        break;
    case AMDGPU_INFO_MEMORY:
        answer.memory = describe_memory(call->gpu);
        break;
    case AMDGPU_INFO_VRAM_GTT:
        answer.sizes = (struct drm_amdgpu_info_vram_gtt){usage_vram_total(call->gpu), usage_visible_total(call->gpu),
                                                         usage_gtt_total(call->gpu)};
        break;
    case AMDGPU_INFO_VBIOS:
        if (request->vbios_info.type != AMDGPU_INFO_VBIOS_INFO)
            return -EINVAL;
        memcpy(answer.vbios.name, VBIOS_NAME, sizeof(VBIOS_NAME));
        memcpy(answer.vbios.vbios_pn, VBIOS_NAME, sizeof(VBIOS_NAME));
        break;
    case AMDGPU_INFO_READ_MMR_REG:
    case AMDGPU_INFO_HW_IP_COUNT:
        break;
    default:
        return -EINVAL;
    }
    if (!request->return_pointer)
        return -EFAULT;
    memcpy(pointer_from(request->return_pointer), &answer, minimum(request->return_size, sizeof(answer)));
    return 0;
}

static struct object **find_link(const struct gpu *gpu, uint32_t handle)
{
    struct object **link = &objects;
    while (*link && ((*link)->gpu != gpu || (*link)->buffer->handle != handle))
        link = &(*link)->next;
    return link;
}

static struct buffer *find_buffer(const struct gpu *gpu, uint32_t handle)
{
    const struct object *object = *find_link(gpu, handle);
    return object ? object->buffer : NULL;
}

int drm_import_object(const struct ioctl_call *call)
{
    struct drm_prime_handle *request = call->arguments;
    struct arena_label label;
    if (!arena_read_label(request->fd, &label))
        return -EINVAL;

    struct object *object = objects;
    while (object && (object->gpu != call->gpu || object->buffer->extent.offset != label.offset ||
                      !arena_holds(&object->buffer->extent, request->fd)))
        object = object->next;
    if (!object) {
        struct buffer *buffer = buffer_import(request->fd);
        if (!buffer)
            return -ENOMEM;
        object = allocate(sizeof(*object));
        *object = (struct object){objects, call->gpu, buffer};
        objects = object;
    }
    request->handle = object->buffer->handle;
    return 0;
}

int drm_export_object(const struct ioctl_call *call)
{
    struct drm_prime_handle *request = call->arguments;
    request->fd = share_as_dmabuf(find_buffer(call->gpu, request->handle), request->flags);
    return request->fd < 0 ? request->fd : 0;
}

int drm_close_object(const struct ioctl_call *call)
{
    struct object **link = find_link(call->gpu, ((struct drm_gem_close *)call->arguments)->handle);
    struct object *object = *link;
    if (!object)
        return -EINVAL;
    *link = object->next;
    vm_unmap_buffer(call->gpu, object->buffer);
    buffer_release(object->buffer);
    free(object);
    return 0;
}

int drm_object_offset(const struct ioctl_call *call)
{
    union drm_amdgpu_gem_mmap *request = call->arguments;
    const struct buffer *buffer = find_buffer(call->gpu, request->in.handle);
    if (!buffer)
        return -ENOENT;
    request->out.addr_ptr = buffer_mmap_offset(buffer);
    return 0;
}

/* Newer ROCr marks shared memory with metadata. The buffer's label takes it to other processes. */
int drm_object_metadata(const struct ioctl_call *call)
{
    struct drm_amdgpu_gem_metadata *request = call->arguments;
    struct buffer *buffer = find_buffer(call->gpu, request->handle);
    struct arena_label label;

    _Static_assert(sizeof(request->data) <= sizeof(label.metadata), "a label holds the metadata");
    if (!share_label(buffer, &label))
        return -ENOENT;
    if (request->op == AMDGPU_GEM_METADATA_OP_SET_METADATA) {
        memcpy(label.metadata, &request->data, sizeof(request->data));
        return arena_write_label(&buffer->extent, &label) ? 0 : -ENOMEM;
    }
    if (request->op != AMDGPU_GEM_METADATA_OP_GET_METADATA)
        return -EINVAL;
    memcpy(&request->data, label.metadata, sizeof(request->data));
    return 0;
}

int drm_describe_object(const struct ioctl_call *call)
{
    const struct drm_amdgpu_gem_op *request = call->arguments;
    const struct buffer *buffer = find_buffer(call->gpu, request->handle);
    if (!buffer || request->op != AMDGPU_GEM_OP_GET_GEM_CREATE_INFO)
        return buffer ? -EINVAL : -ENOENT;
    if (!request->value)
        return -EFAULT;
    *(struct drm_amdgpu_gem_create_in *)pointer_from(request->value) = (struct drm_amdgpu_gem_create_in){
        .bo_size = buffer->size,
        .alignment = PAGE_BYTES,
        .domains = buffer->flags & KFD_MEMORY_VRAM ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT,
    };
    return 0;
}

static int map_object(struct gpu *gpu, struct buffer *buffer, const struct drm_amdgpu_gem_va *request)
{
    if (!request->map_size || (request->va_address | request->offset_in_bo | request->map_size) % PAGE_BYTES ||
        request->offset_in_bo > buffer->size || request->map_size > buffer->size - request->offset_in_bo)
        return -EINVAL;

    uint32_t flags = buffer->flags & ~(KFD_MEMORY_WRITABLE | KFD_MEMORY_EXECUTABLE);
    flags |= request->flags & AMDGPU_VM_PAGE_WRITEABLE ? KFD_MEMORY_WRITABLE : 0;
    flags |= request->flags & AMDGPU_VM_PAGE_EXECUTABLE ? KFD_MEMORY_EXECUTABLE : 0;
    struct mapping mapping = {request->va_address, request->map_size, buffer->host + request->offset_in_bo, flags,
                              buffer};
    return vm_map(gpu, &mapping) ? 0 : -EINVAL;
}

int drm_map_object(const struct ioctl_call *call)
{
    const struct drm_amdgpu_gem_va *request = call->arguments;
    struct buffer *buffer = find_buffer(call->gpu, request->handle);
    if (!buffer)
        return -ENOENT;
    if (request->operation == AMDGPU_VA_OP_MAP)
        return map_object(call->gpu, buffer, request);
    if (request->operation != AMDGPU_VA_OP_UNMAP)
        return -EINVAL;

    const struct mapping *mapping = vm_find(call->gpu, request->va_address);
    if (!mapping || mapping->buffer != buffer || mapping->address != request->va_address)
        return -ENOENT;
    vm_unmap(call->gpu, mapping->address, mapping->size);
    return 0;
}

void drm_forget_all(void)
{
    objects = NULL;
}
