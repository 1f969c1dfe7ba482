#include "kfd/ioctls.h"

#include "base/kfd_abi.h"
#include "base/report.h"
#include "gpu/scheduler.h"
#include "kfd/allocation.h"
#include "kfd/drm.h"
#include "kfd/event.h"
#include "kfd/queue_calls.h"
#include "kfd/share.h"
#include "kfd/smi_events.h"
#include "kfd/svm.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/ioctl.h>
#include <string.h>
#include <strings.h>

#define MAX_ARGUMENT_BYTES 1024
#define APERTURE_BYTES (UINT64_C(1) << 32)

enum ioctl_flag {
    PAUSES = 1,    /* Changes what running workgroups read. */
    BY_TIMING = 2, /* How often it is called depends on timing, so it is left out when the Nth ioctl is counted. */
};

struct ioctl {
    char type;
    uint8_t number;
    uint8_t since_minor;
    unsigned flags;
    const char *name;
    int (*handler)(const struct ioctl_call *call);
};

static uint64_t counted_calls;

static int accept_call(const struct ioctl_call *call)
{
    (void)call;
    return 0;
}

static int get_version(const struct ioctl_call *call)
{
    *(struct kfd_version *)call->arguments = (struct kfd_version){1, vgpu.settings.kfd_minor};
    return 0;
}

static int get_clock_counters(const struct ioctl_call *call)
{
    struct kfd_clock_counters *counters = call->arguments;
    const struct gpu *gpu = gpu_from_id(counters->gpu_id);
    uint64_t now = now_nanoseconds();

    counters->gpu = gpu ? gpu_ticks(gpu, now) : 0;
    counters->cpu = now;
    counters->system = now;
    counters->system_frequency = NANOSECONDS_PER_SECOND;
    return 0;
}

static int get_apertures(const struct ioctl_call *call)
{
    struct kfd_get_apertures *request = call->arguments;
    struct kfd_apertures *apertures = pointer_from(request->apertures);
    uint32_t filled = minimum(request->count, vgpu.settings.gpu_count);

    for (uint32_t i = 0; i < filled; i++) {
        apertures[i] = (struct kfd_apertures){
            .lds_base = UINT64_C(1) << 48,
            .lds_limit = (UINT64_C(1) << 48) + APERTURE_BYTES - 1,
            .scratch_base = UINT64_C(2) << 48,
            .scratch_limit = (UINT64_C(2) << 48) + APERTURE_BYTES - 1,
            .gpuvm_base = 0x10000,
            .gpuvm_limit = USER_ADDRESS_END - 1,
            .gpu_id = vgpu.gpus[i].id,
        };
    }
    request->count = filled ? filled : vgpu.settings.gpu_count;
    return 0;
}

static int get_tile_config(const struct ioctl_call *call)
{
    struct kfd_tile_config *config = call->arguments;
    *config = (struct kfd_tile_config){config->tiles, config->macro_tiles, .gpu_id = config->gpu_id};
    return 0;
}

/* With a negative mode, the caller only asks for the current one. */
static int set_xnack_mode(const struct ioctl_call *call)
{
    int32_t *enabled = call->arguments;
    bool can_retry = has_profile(PROFILE_XNACK);

    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++)
        can_retry = can_retry && chip_generation(vgpu.gpus[i].chip) == 9;
    if (*enabled > 0 && !can_retry)
        return -EPERM;
    if (*enabled >= 0)
        vgpu.retries_faults = *enabled;
    *enabled = vgpu.retries_faults;
    return 0;
}

/*
 * Tells ROCr that the driver writes core dumps itself. ROCr would otherwise try to, with the debugger's ioctls, which
 * the virtual driver lacks.
 */
static int enable_runtime(const struct ioctl_call *call)
{
    ((struct kfd_runtime_enable *)call->arguments)->capabilities = 1U << 31;
    return 0;
}

/* clang-format off */
static const struct ioctl ioctls[] = {
    {'K', 0x01,  0, 0,         "GET_VERSION",               get_version},
    {'K', 0x02,  0, PAUSES,    "CREATE_QUEUE",              queue_create},
    {'K', 0x03,  0, PAUSES,    "DESTROY_QUEUE",             queue_destroy},
    {'K', 0x04,  0, 0,         "SET_MEMORY_POLICY",         accept_call},
    {'K', 0x05,  0, BY_TIMING, "GET_CLOCK_COUNTERS",        get_clock_counters},
    {'K', 0x07,  0, 0,         "UPDATE_QUEUE",              queue_update},
    {'K', 0x08,  0, 0,         "CREATE_EVENT",              event_create},
    {'K', 0x09,  0, 0,         "DESTROY_EVENT",             event_destroy},
    {'K', 0x0a,  0, BY_TIMING, "SET_EVENT",                 event_set},
    {'K', 0x0b,  0, BY_TIMING, "RESET_EVENT",               event_reset},
    {'K', 0x0c,  0, BY_TIMING, "WAIT_EVENTS",               event_wait},
    {'K', 0x11,  0, 0,         "SET_SCRATCH_BACKING_VA",    accept_call},
    {'K', 0x12,  0, 0,         "GET_TILE_CONFIG",           get_tile_config},
    {'K', 0x13,  0, 0,         "SET_TRAP_HANDLER",          accept_call},
    {'K', 0x14,  0, 0,         "GET_PROCESS_APERTURES_NEW", get_apertures},
    {'K', 0x15,  0, 0,         "ACQUIRE_VM",                accept_call},
    {'K', 0x16,  0, 0,         "ALLOC_MEMORY_OF_GPU",       allocation_create},
    {'K', 0x17,  0, PAUSES,    "FREE_MEMORY_OF_GPU",        allocation_free},
    {'K', 0x18,  0, PAUSES,    "MAP_MEMORY_TO_GPU",         allocation_map},
    {'K', 0x19,  0, PAUSES,    "UNMAP_MEMORY_FROM_GPU",     allocation_unmap},
    {'K', 0x1a,  0, 0,         "SET_CU_MASK",               queue_set_cu_mask},
    {'K', 0x1c,  0, 0,         "GET_DMABUF_INFO",           share_describe_dmabuf},
    {'K', 0x1d,  0, 0,         "IMPORT_DMABUF",             share_import_dmabuf},
    {'K', 0x1e,  0, 0,         "ALLOC_QUEUE_GWS",           queue_allocate_gws},
    {'K', 0x1f,  3, 0,         "SMI_EVENTS",                smi_events_open},
    {'K', 0x20,  5, PAUSES,    "SVM",                       svm_attributes},
    {'K', 0x21,  5, PAUSES,    "SET_XNACK_MODE",            set_xnack_mode},
    {'K', 0x23,  9, 0,         "AVAILABLE_MEMORY",          allocation_available},
    {'K', 0x24, 12, 0,         "EXPORT_DMABUF",             share_export_dmabuf},
    {'K', 0x25, 13, 0,         "RUNTIME_ENABLE",            enable_runtime},
    {'K', 0x80,  0, 0,         "IPC_IMPORT_HANDLE",         share_import_handle},
    {'K', 0x81,  0, 0,         "IPC_EXPORT_HANDLE",         share_export_handle},
    {'d', 0x00,  0, 0,         "DRM_VERSION",               drm_version},
    {'d', 0x05,  0, 0,         "DRM_GET_CLIENT",            accept_call},
    {'d', 0x09,  0, PAUSES,    "DRM_GEM_CLOSE",             drm_close_object},
    {'d', 0x2d,  0, 0,         "DRM_PRIME_HANDLE_TO_FD",    drm_export_object},
    {'d', 0x2e,  0, 0,         "DRM_PRIME_FD_TO_HANDLE",    drm_import_object},
    {'d', 0x41,  0, 0,         "DRM_GEM_MMAP",              drm_object_offset},
    {'d', 0x45,  0, 0,         "DRM_INFO",                  drm_information},
    {'d', 0x46,  0, 0,         "DRM_GEM_METADATA",          drm_object_metadata},
    {'d', 0x48,  0, PAUSES,    "DRM_GEM_VA",                drm_map_object},
    {'d', 0x50,  0, 0,         "DRM_GEM_OP",                drm_describe_object},
};
/* clang-format on */

static const struct ioctl *find_ioctl(const struct gpu *gpu, unsigned long request)
{
    char type = gpu ? 'd' : 'K';
    for (const struct ioctl *row = ioctls; row < ioctls + COUNT_OF(ioctls); row++) {
        if (row->type == type && _IOC_TYPE(request) == (unsigned)type && row->number == _IOC_NR(request))
            return row->since_minor <= vgpu.settings.kfd_minor ? row : NULL;
    }
    return NULL;
}

void ioctl_check_settings(void)
{
    const char *name = vgpu.settings.fail_ioctl_name;
    bool known = !*name;
    for (size_t i = 0; i < COUNT_OF(ioctls); i++)
        known |= strcasecmp(name, ioctls[i].name) == 0;
    if (!known)
        report_and_exit(EXIT_BAD_SETTING, "VGPU_FAIL_IOCTL names \"%s\": expected an ioctl, such as CREATE_QUEUE",
                        name);
}

/* Rule 24: whether this is the call that VGPU_FAIL_IOCTL asks to fail. */
static bool is_chosen_to_fail(const struct ioctl *row)
{
    const char *name = vgpu.settings.fail_ioctl_name;
    if (!vgpu.settings.fail_at_ioctl || (*name ? strcasecmp(name, row->name) != 0 : (row->flags & BY_TIMING) != 0))
        return false;
    if (++counted_calls != vgpu.settings.fail_at_ioctl)
        return false;
    report("failing ioctl %" PRIu64 ", %s, as VGPU_FAIL_IOCTL asks", counted_calls, row->name);
    return true;
}

static int run_locked(const struct ioctl *row, const struct ioctl_call *call)
{
    if (is_chosen_to_fail(row))
        return -ENOMEM;
    if (row->flags & PAUSES)
        sched_pause();
    int result = row->handler(call);
    if (row->flags & PAUSES)
        sched_resume();
    return result;
}

int ioctl_run(struct gpu *gpu, unsigned long request, void *arguments)
{
    const struct ioctl *row = find_ioctl(gpu, request);
    uint64_t copy[MAX_ARGUMENT_BYTES / sizeof(uint64_t)] = {0};
    struct ioctl_call call = {copy, _IOC_SIZE(request), gpu};

    if (!row || call.size > sizeof(copy))
        return -EINVAL;
    if (!arguments)
        return -EFAULT;
    if (_IOC_DIR(request) & _IOC_WRITE)
        memcpy(copy, arguments, call.size);

    int saved_errno = errno;
    device_lock();
    int result = run_locked(row, &call);
    device_unlock();
    errno = saved_errno;

    if (_IOC_DIR(request) & _IOC_READ)
        memcpy(arguments, copy, call.size);
    return result;
}

void ioctl_forget_counts(void)
{
    counted_calls = 0;
}
