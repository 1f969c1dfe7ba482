/* The calls of the HIP runtime to ROCr that tell the checker its code, and the memory that it keeps for itself. */
#include <dlfcn.h>
#include <hsa/hsa_ext_amd.h>

#include "checker/device/code.h"
#include "checker/host/allocation.h"
#include "checker/report/rocr.h"
#include "checker/report/status.h"
#include "isa/isa.h"

/* Whether a runtime is loaded that the checker observes: libhip, or with the adapter AMD's. */
static bool has_hip_runtime(void)
{
    static const char *const sonames[] = {"libhip-core.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};
    bool is_adapted = dlsym(RTLD_DEFAULT, "hip_check_adapter") != NULL;
    bool found = false;

    for (size_t i = 0; !found && i < (is_adapted ? sizeof(sonames) / sizeof(*sonames) : 1); i++)
        found = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD) != NULL;
    dlerror(); /* the program must not take a failure of these for its own */
    return found;
}

/* Each HIP runtime calls this as it starts. A program that uses ROCr alone gives the checker nothing to follow. */
EXPORT hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void *data), void *data)
{
    if (has_hip_runtime())
        status_record_seen();
    return NEXT(hsa_iterate_agents)(callback, data);
}

static void add_code(hsa_executable_t executable, const struct loaded_object *object)
{
    checker_lock();
    code_add(&(struct loaded_code){executable.handle, object->image, object->image_size, object->delta, object->base,
                                   object->size});
    checker_unlock();
}

EXPORT hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = NEXT(hsa_executable_freeze)(executable, options);

    if (status == HSA_STATUS_SUCCESS && !rocr_visit_loaded_objects(executable, add_code))
        report_limit("ROCr does not describe a code object that it has loaded, so its kernels are not checked");
    return status;
}

EXPORT hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    checker_lock();
    code_remove(executable.handle);
    checker_unlock();
    return NEXT(hsa_executable_destroy)(executable);
}

/* Addresses that a pool has given back may come again as the runtime's own, which kernels are free to use. */
EXPORT hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size, uint32_t flags,
                                                 void **ptr)
{
    /* Without its fragment allocator, which hip-run turns off, ROCr 6.4 can export only whole pages. */
    size_t whole = size > SIZE_MAX / 2 ? size : (size + ISA_PAGE_SIZE - 1) / ISA_PAGE_SIZE * ISA_PAGE_SIZE;
    hsa_status_t status = NEXT(hsa_amd_memory_pool_allocate)(memory_pool, whole, flags, ptr);

    if (status == HSA_STATUS_SUCCESS) {
        checker_lock();
        allocations_forget((uintptr_t)*ptr, size);
        checker_unlock();
    }
    return status;
}
