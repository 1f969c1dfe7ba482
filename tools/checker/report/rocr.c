#include "checker/report/rocr.h"

#include <dlfcn.h>
#include <hsa/hsa_ven_amd_loader.h>

struct visit {
    hsa_ven_amd_loader_1_01_pfn_t loader;
    loaded_object_visitor *visitor;
};

void *rocr_function(const char *name)
{
    void *definition = dlsym(RTLD_NEXT, name);
    if (definition)
        return definition;

    /* RTLD_NEXT does not see a ROCr that came in with a plug-in, under RTLD_LOCAL. The handle keeps that loaded. */
    void *library = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

static hsa_status_t visit_object(hsa_executable_t executable, hsa_loaded_code_object_t handle, void *context)
{
    const struct visit *visit = context;
    struct loaded_object object = {0};
    const struct {
        hsa_ven_amd_loader_loaded_code_object_info_t attribute;
        void *value;
    } queries[] = {
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE, &object.image},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE, &object.image_size},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &object.delta},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE, &object.base},
        {HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE, &object.size},
    };

    for (size_t i = 0; i < sizeof(queries) / sizeof(*queries); i++) {
        hsa_status_t status = visit->loader.hsa_ven_amd_loader_loaded_code_object_get_info(handle, queries[i].attribute,
                                                                                           queries[i].value);
        if (status != HSA_STATUS_SUCCESS)
            return status;
    }
    visit->visitor(executable, &object);
    return HSA_STATUS_SUCCESS;
}

bool rocr_visit_loaded_objects(hsa_executable_t executable, loaded_object_visitor *visitor)
{
    struct visit visit = {.visitor = visitor};

    return ROCR(hsa_system_get_major_extension_table)(HSA_EXTENSION_AMD_LOADER, 1, sizeof(visit.loader),
                                                      &visit.loader) == HSA_STATUS_SUCCESS &&
           visit.loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, visit_object, &visit) ==
               HSA_STATUS_SUCCESS;
}
