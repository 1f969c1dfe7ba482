/* Learns of kernels and their source lines from the HIP runtime's calls to ROCr. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/device_code.h"
#include "checker/report/rocr.h"
#include "checker/report/support.h"
#include "counters/kernels.h"

#define EXPORT __attribute__((visibility("default")))

struct loading {
    const struct loaded_object *loaded;
    struct co_object *object;
};

static hsa_status_t add_kernel(hsa_executable_t executable, hsa_executable_symbol_t symbol, void *context)
{
    __typeof__(hsa_executable_symbol_get_info) *get_info = ROCR(hsa_executable_symbol_get_info);
    const struct loading *loading = context;
    hsa_symbol_kind_t kind = HSA_SYMBOL_KIND_VARIABLE;
    uint64_t descriptor = 0;
    uint32_t length = 0;

    (void)executable;
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind);
    if (kind != HSA_SYMBOL_KIND_KERNEL)
        return HSA_STATUS_SUCCESS;
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &descriptor);
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length);

    /* The symbol is the kernel's name with ".kd". */
    char *name = report_need(calloc(length + 1, 1));
    get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name);
    if (strrchr(name, '.'))
        *strrchr(name, '.') = '\0';
    const struct co_kernel *facts = co_object_find_kernel(loading->object, name);
    free(name);

    if (facts && descriptor - loading->loaded->base < loading->loaded->size) {
        report_lock();
        kernels_add(descriptor, facts);
        report_unlock();
    }
    return HSA_STATUS_SUCCESS;
}

static void add_object(hsa_executable_t executable, const struct loaded_object *loaded)
{
    struct co_image image = {.data = loaded->image, .size = loaded->image_size};
    struct loading loading = {.loaded = loaded};
    struct co_error error;

    device_code_add(loaded->base, loaded->size, loaded->delta, loaded->image, loaded->image_size);
    if (co_object_open(&image, &loading.object, &error) != CO_OK) {
        dprintf(STDERR_FILENO, "hip-run: the kernels of a code object are not counted, as it cannot be read\n");
        return;
    }
    ROCR(hsa_executable_iterate_symbols)(executable, add_kernel, &loading);
    co_object_close(loading.object);
}

static void remove_object(hsa_executable_t executable, const struct loaded_object *loaded)
{
    (void)executable;
    device_code_remove(loaded->base);
}

EXPORT hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = ROCR(hsa_executable_freeze)(executable, options);

    if (status == HSA_STATUS_SUCCESS && !rocr_visit_loaded_objects(executable, add_object))
        dprintf(STDERR_FILENO, "hip-run: the kernels of a code object are not counted, as ROCr does not describe it\n");
    return status;
}

EXPORT hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    /* Counts are sent while their source lines can still be found. */
    report_lock();
    kernels_send_all();
    report_unlock();
    rocr_visit_loaded_objects(executable, remove_object);
    return ROCR(hsa_executable_destroy)(executable);
}
