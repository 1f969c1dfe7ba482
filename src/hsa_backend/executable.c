#include "hsa_backend/executable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hsa_backend/rocr.h"

static enum hb_status from_codeobj(enum co_status status)
{
    static const enum hb_status statuses[] = {
        [CO_OK] = HB_OK, [CO_NO_MEMORY] = HB_NO_MEMORY, [CO_DAMAGED] = HB_BAD_IMAGE, [CO_NO_TARGET] = HB_NO_CODE};
    return statuses[status];
}

static enum hb_status fail(struct co_error *error, enum hb_status status, const char *cause)
{
    snprintf(error->text, sizeof(error->text), "%s", cause);
    return status;
}

static bool make_private(struct co_image *image)
{
    if (image->owned)
        return true;
    image->owned = malloc(image->size);
    if (image->owned)
        image->data = memcpy(image->owned, image->data, image->size);
    return image->owned != NULL;
}

static enum hb_status read_image(struct hb_executable *executable, const void *data, size_t size, bool copy,
                                 struct co_error *error)
{
    struct co_image *image = &executable->image;
    enum co_status status = co_select(data, size, executable->agent->info.isa, true, image, error);
    if (status != CO_OK)
        return from_codeobj(status);
    if (copy && !make_private(image))
        return fail(error, HB_NO_MEMORY, "out of host memory");
    status = co_object_open(image, &executable->object, error);
    if (status == CO_OK && co_object_is_stripped(executable->object))
        status = co_restore_symbol_table(image, error);
    if (status != CO_OK || !co_object_keeps_relocations(executable->object))
        return from_codeobj(status);
    if (!make_private(image))
        return fail(error, HB_NO_MEMORY, "out of host memory");
    co_hide_kept_relocations(image->owned);
    return HB_OK;
}

static void unload(struct hb_executable *executable)
{
    if (executable->handle)
        hsa_executable_destroy((hsa_executable_t){executable->handle});
    if (executable->reader)
        hsa_code_object_reader_destroy((hsa_code_object_reader_t){executable->reader});
    executable->handle = 0;
    executable->reader = 0;
}

static hsa_status_t load_and_freeze(struct hb_executable *executable)
{
    hsa_code_object_reader_t reader;
    hsa_status_t status =
        hsa_code_object_reader_create_from_memory(executable->image.data, executable->image.size, &reader);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    executable->reader = reader.handle;

    hsa_executable_t handle;
    status = hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &handle);
    if (status != HSA_STATUS_SUCCESS)
        return status;
    executable->handle = handle.handle;

    status = hsa_executable_load_agent_code_object(handle, rocr_agent(executable->agent), reader, NULL, NULL);
    return status == HSA_STATUS_SUCCESS ? hsa_executable_freeze(handle, NULL) : status;
}

/* ROCr 5.2.3 refuses version 6, and 6.3.3 its generic targets. Both run the same code under an older label. */
static hsa_status_t load(struct hb_executable *executable)
{
    struct co_image *image = &executable->image;
    hsa_status_t status = load_and_freeze(executable);
    if (status == HSA_STATUS_SUCCESS || co_object_version(executable->object) != 6)
        return status;
    unload(executable);
    if (!make_private(image) || !co_relabel_as_version_5((void *)image->data, executable->agent->info.isa))
        return status;
    return load_and_freeze(executable);
}

enum hb_status hb_executable_load(struct hb_agent *agent, const void *data, size_t size, bool copy,
                                  struct hb_executable **out, struct co_error *error)
{
    /* Freezing an executable waits for the GPU inside ROCr, and would never return on a lost one. */
    if (hb_agent_fault(agent) != HB_OK)
        return fail(error, hb_agent_fault(agent), "the GPU is lost to an earlier fault");
    struct hb_executable *executable = calloc(1, sizeof(*executable));
    if (!executable)
        return fail(error, HB_NO_MEMORY, "out of host memory");
    executable->agent = agent;

    enum hb_status status = read_image(executable, data, size, copy, error);
    hsa_status_t loaded = status == HB_OK ? load(executable) : HSA_STATUS_SUCCESS;
    if (loaded != HSA_STATUS_SUCCESS) {
        snprintf(error->text, sizeof(error->text), "ROCr refuses this version %u code object: %s",
                 co_object_version(executable->object), rocr_status_text(loaded));
        status = loaded == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? HB_NO_MEMORY : HB_BAD_IMAGE;
    }
    if (status != HB_OK) {
        hb_executable_destroy(executable);
        return status;
    }
    *out = executable;
    return HB_OK;
}

void hb_executable_destroy(struct hb_executable *executable)
{
    if (!executable)
        return;
    unload(executable);
    co_object_close(executable->object);
    free(executable->image.owned);
    free(executable);
}

static bool symbol_is(hsa_executable_symbol_t symbol, hsa_symbol_kind_t wanted)
{
    hsa_symbol_kind_t kind;
    return hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind) == HSA_STATUS_SUCCESS &&
           kind == wanted;
}

static bool find_symbol(const struct hb_executable *executable, const char *name, hsa_executable_symbol_t *symbol)
{
    hsa_agent_t agent = rocr_agent(executable->agent);
    return hsa_executable_get_symbol_by_name((hsa_executable_t){executable->handle}, name, &agent, symbol) ==
           HSA_STATUS_SUCCESS;
}

static bool read_variable(hsa_executable_symbol_t symbol, void **address, size_t *size)
{
    uint32_t bytes = 0;
    if (!symbol_is(symbol, HSA_SYMBOL_KIND_VARIABLE) ||
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, (void *)address) ||
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE, &bytes))
        return false;
    *size = bytes;
    return true;
}

enum hb_status hb_executable_kernel(const struct hb_executable *executable, const struct co_kernel *kernel,
                                    uint64_t *kernel_object)
{
    hsa_executable_symbol_t symbol;
    if (!find_symbol(executable, kernel->symbol, &symbol) || !symbol_is(symbol, HSA_SYMBOL_KIND_KERNEL) ||
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, kernel_object))
        return HB_NOT_FOUND;
    return HB_OK;
}

enum hb_status hb_executable_variable(const struct hb_executable *executable, const char *name, void **address,
                                      size_t *size)
{
    hsa_executable_symbol_t symbol;
    return find_symbol(executable, name, &symbol) && read_variable(symbol, address, size) ? HB_OK : HB_NOT_FOUND;
}

struct visitor {
    hb_variable_visitor *visit;
    void *data;
};

static hsa_status_t visit_symbol(hsa_executable_t executable, hsa_agent_t agent, hsa_executable_symbol_t symbol,
                                 void *data)
{
    const struct visitor *visitor = data;
    void *address = NULL;
    size_t size = 0;
    (void)executable;
    (void)agent;
    if (!read_variable(symbol, &address, &size) || !size)
        return HSA_STATUS_SUCCESS;

    char name[4096];
    uint32_t length = 0;
    if (hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length) ||
        length >= sizeof(name) || hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name))
        length = 0;
    name[length] = '\0';
    return visitor->visit(name, address, size, visitor->data) ? HSA_STATUS_SUCCESS : HSA_STATUS_INFO_BREAK;
}

void hb_executable_each_variable(const struct hb_executable *executable, hb_variable_visitor *visit, void *data)
{
    struct visitor visitor = {visit, data};
    hsa_executable_iterate_agent_symbols((hsa_executable_t){executable->handle}, rocr_agent(executable->agent),
                                         visit_symbol, &visitor);
}
