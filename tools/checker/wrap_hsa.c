/* The calls of the HIP runtime to ROCr that tell us its queues, its code and the memory that it keeps for itself. */
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>

#include "checker/call.h"
#include "checker/code.h"
#include "checker/launch.h"
#include "checker/report/status.h"
#include "isa/isa.h"

/* Each HIP runtime calls this as it starts. A program that uses ROCr alone gives the checker nothing to follow. */
EXPORT hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void *data), void *data)
{
    if (RUNTIME(hipMalloc))
        status_record_seen();
    return RUNTIME(hsa_iterate_agents)(callback, data);
}

EXPORT hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                     void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data), void *data,
                                     uint32_t private_segment_size, uint32_t group_segment_size, hsa_queue_t **queue)
{
    hsa_status_t status =
        RUNTIME(hsa_queue_create)(agent, size, type, callback, data, private_segment_size, group_segment_size, queue);

    if (status == HSA_STATUS_SUCCESS) {
        checker_lock();
        launch_queue_created(*queue);
        checker_unlock();
    }
    return status;
}

EXPORT hsa_status_t hsa_queue_destroy(hsa_queue_t *queue)
{
    checker_lock();
    launch_queue_destroyed(queue);
    checker_unlock();
    return RUNTIME(hsa_queue_destroy)(queue);
}

static hsa_status_t add_code(hsa_executable_t executable, hsa_loaded_code_object_t object, void *context)
{
    const hsa_ven_amd_loader_1_01_pfn_t *loader = context;
    struct loaded_code code = {.executable = executable.handle};
    const struct {
        hsa_ven_amd_loader_loaded_code_object_info_t attribute;
        void *value;
    } queries[] = {
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE, &code.image},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, &code.image_size},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &code.delta},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE, &code.base},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE, &code.size},
    };

    for (size_t i = 0; i < sizeof(queries) / sizeof(*queries); i++) {
        hsa_status_t status =
            loader->hsa_ven_amd_loader_loaded_code_object_get_info(object, queries[i].attribute, queries[i].value);
        if (status != HSA_STATUS_SUCCESS)
            return status;
    }
    checker_lock();
    code_add(&code);
    checker_unlock();
    return HSA_STATUS_SUCCESS;
}

EXPORT hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    hsa_ven_amd_loader_1_01_pfn_t loader;

    hsa_status_t status = RUNTIME(hsa_executable_freeze)(executable, options);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    if (RUNTIME(hsa_system_get_major_extension_table)(HSA_EXTENSION_AMD_LOADER, 1, sizeof(loader), &loader) !=
            HSA_STATUS_SUCCESS ||
        loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, add_code, &loader) !=
            HSA_STATUS_SUCCESS) {
        checker_lock();
        report_limit("ROCr does not describe a code object that it has loaded, so its kernels are not checked");
        checker_unlock();
    }
    return status;
}

EXPORT hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    checker_lock();
    code_remove(executable.handle);
    checker_unlock();
    return RUNTIME(hsa_executable_destroy)(executable);
}

/* Addresses that a pool has given back may come again as the runtime's own, which kernels are free to use. */
EXPORT hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size, uint32_t flags,
                                                 void **ptr)
{
    /* Without its fragment allocator, which hip-run turns off, ROCr 6.4 can export only whole pages. */
    size_t whole = size > SIZE_MAX / 2 ? size : (size + ISA_PAGE_SIZE - 1) / ISA_PAGE_SIZE * ISA_PAGE_SIZE;
    hsa_status_t status = RUNTIME(hsa_amd_memory_pool_allocate)(memory_pool, whole, flags, ptr);

    if (status == HSA_STATUS_SUCCESS) {
        checker_lock();
        allocations_forget((uintptr_t)*ptr, size);
        checker_unlock();
    }
    return status;
}
