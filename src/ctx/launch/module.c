#include "ctx/launch/module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctx/copy/timeline.h"
#include "ctx/launch/launch.h"
#include "ctx/launch/managed_variable.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"
#include "ctx/texture/texture.h"

HANDLE_TABLE(module_table, HANDLE_MODULE, struct module);

_Atomic uint64_t module_unloads;

static void destroy_function(void *function)
{
    function_destroy(function);
}

static hipError_t function_create(struct module *module, const struct co_kernel *kernel, struct function **out)
{
    struct function *function = handle_allocate(&function_table);
    if (!function)
        return hipErrorOutOfMemory;
    function->module = module;
    function->object = module->executable->object;
    function->device = module->device;
    function->kernel = kernel;

    hipError_t error = error_from_status(hb_executable_kernel(module->executable, kernel, &function->kernel_object));
    if (error == hipSuccess)
        error = function_plan(function);
    if (error == hipSuccess && timeline_on)
        timeline_name_kernel(function->kernel_object, kernel->name);
    if (error == hipSuccess && !pointer_table_set(&module->functions, kernel, function))
        error = hipErrorOutOfMemory;
    if (error != hipSuccess) {
        function_destroy(function);
        return error;
    }
    handle_publish(&function_table, &function->slot);
    *out = function;
    return hipSuccess;
}

static hipError_t function_of(struct module *module, const struct co_kernel *kernel, struct function **out)
{
    lock_acquire(&module->lock);
    *out = pointer_table_get(&module->functions, kernel);
    hipError_t error = *out ? hipSuccess : function_create(module, kernel, out);
    lock_release(&module->lock);
    return error;
}

hipError_t module_function(struct module *module, const char *name, struct function **out)
{
    const struct co_kernel *kernel = co_object_find_kernel(module->executable->object, name);
    return kernel ? function_of(module, kernel, out) : hipErrorNotFound;
}

hipError_t module_variable(const struct module *module, const char *name, void **address, size_t *size)
{
    if (managed_variable_find(module->managed, name, address, size))
        return hipSuccess;
    return error_from_status(hb_executable_variable(module->executable, name, address, size));
}

struct module_reference {
    textureReference reference;
    struct registered registered;
    struct module_reference *next;
    void *twin;
};

static struct registry module_references;

hipError_t module_reference(struct module *module, const char *name, textureReference **out)
{
    void *twin = NULL;
    size_t size = 0;
    if (module_variable(module, name, &twin, &size) != hipSuccess || size < sizeof(textureReference))
        return error_report(hipErrorNotFound, "the module has no texture reference \"%s\"", name);

    lock_acquire(&module->lock);
    struct module_reference *found = module->references;
    while (found && found->twin != twin)
        found = found->next;
    if (!found && (found = malloc(sizeof(*found)))) {
        /* As in CUDA's driver, integers are read as fractions until a flag says otherwise. */
        *found = (struct module_reference){
            .reference = {.readMode = hipReadModeNormalizedFloat, .format = HIP_AD_FORMAT_FLOAT, .numChannels = 1},
            .next = module->references,
            .twin = twin,
        };
        module->references = found;
        registry_add(&module_references, &found->registered, found, module->device);
    }
    lock_release(&module->lock);
    if (!found)
        return hipErrorOutOfMemory;
    *out = &found->reference;
    return hipSuccess;
}

static void references_free(struct module *module)
{
    while (module->references) {
        struct module_reference *each = module->references;
        module->references = each->next;
        if (texture_is_of(each->reference.textureObject, module->device))
            texture_destroy(each->reference.textureObject);
        registry_take(&module_references, each);
        free(each);
    }
}

void *module_reference_twin(const textureReference *reference, struct device **device)
{
    const struct registered *entry = registry_find(&module_references, reference);
    if (entry)
        *device = entry->device;
    return entry ? ((const struct module_reference *)reference)->twin : NULL;
}

static hipError_t run_alone(struct module *module, const struct co_kernel *kernel)
{
    struct launch launch = {.blocks = {1, 1, 1}, .block = {1, 1, 1}};
    struct stream *stream = NULL;
    hipError_t error = function_of(module, kernel, &launch.function);
    if (error == hipSuccess)
        error = stream_create(module->device, hipStreamNonBlocking, 0, &stream);
    if (error != hipSuccess)
        return error;
    error = stream_finish(stream, launch_submit(stream, &launch), true);
    stream_destroy(stream);
    return error;
}

/* Runs the constructors or the destructors of the module's variables. */
static hipError_t run_kernels_of_kind(struct module *module, enum co_kernel_kind kind)
{
    const struct co_object *object = module->executable->object;
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < co_object_kernel_count(object) && error == hipSuccess; i++)
        if (co_object_kernel(object, i)->kind == kind)
            error = run_alone(module, co_object_kernel(object, i));
    return error;
}

struct variable_walk {
    struct device *device;
    hipError_t error;
};

static bool add_variable(const char *name, void *address, size_t size, void *data)
{
    struct variable_walk *walk = data;
    (void)name;
    hipError_t error = pointer_map_add(&(struct allocation){
        .range = {.start = (uintptr_t)address, .size = size},
        .gpu = address,
        .device = walk->device,
        .users = hb_agent_bit(walk->device->agent),
        .kind = ALLOCATION_VARIABLE,
    });
    /* Two names may share one variable. */
    walk->error = error == hipErrorAlreadyMapped ? hipSuccess : error;
    return walk->error == hipSuccess;
}

static bool remove_variable(const char *name, void *address, size_t size, void *data)
{
    struct allocation removed;
    (void)name;
    (void)size;
    (void)data;
    pointer_map_take(address, ALLOCATION_BIT(ALLOCATION_VARIABLE), &removed);
    return true;
}

static void dismantle(struct module *module)
{
    pointer_table_destroy(&module->functions, destroy_function);
    module_unloads++;
    managed_variables_free(&module->managed);
    references_free(module);
    if (module->executable)
        hb_executable_each_variable(module->executable, remove_variable, NULL);
    hb_executable_destroy(module->executable);
    handle_free(&module_table, &module->slot);
}

static hipError_t load(struct device *device, const void *image, size_t size, bool copy, const struct symbol *symbols,
                       const char *origin, struct module **out)
{
    struct module *module = handle_allocate(&module_table);
    if (!module)
        return hipErrorOutOfMemory;
    module->device = device;

    struct co_error cause;
    enum hb_status status = HB_OK;
    do
        status = hb_executable_load(device->agent, image, size, copy, &module->executable, &cause);
    while (status == HB_NO_MEMORY && memory_make_room(device, 0));
    struct variable_walk walk = {device, error_from_status(status)};
    if (walk.error == hipSuccess)
        hb_executable_each_variable(module->executable, add_variable, &walk);
    else
        error_log("cannot load %s on device %d: %s", origin, device->ordinal, cause.text);

    hipError_t error = walk.error == hipSuccess
                           ? managed_variables_bind(&module->managed, device, module->executable, symbols)
                           : walk.error;
    if (error == hipSuccess)
        error = run_kernels_of_kind(module, CO_KERNEL_INIT);
    if (error != hipSuccess) {
        dismantle(module);
        return error;
    }
    *out = module;
    return hipSuccess;
}

hipError_t module_load(struct device *device, const void *image, size_t size, const char *origin, hipModule_t *out)
{
    struct module *module = NULL;
    hipError_t error = load(device, image, size, true, NULL, origin, &module);
    if (error == hipSuccess)
        *out = handle_publish(&module_table, &module->slot);
    return error;
}

hipError_t module_load_registered(struct device *device, const void *bundle, const struct symbol *symbols,
                                  const char *origin, struct module **out)
{
    return load(device, bundle, CO_SIZE_UNKNOWN, false, symbols, origin, out);
}

hipError_t module_load_file(struct device *device, const char *path, hipModule_t *out)
{
    /* Non-blocking, so that a pipe is refused rather than waited on. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_report(hipErrorFileNotFound, "cannot open \"%s\": %s", path, strerror(errno));

    struct stat status;
    bool plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    void *image = plain ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    int cause = errno;
    close(file);
    if (image == MAP_FAILED)
        return error_report(hipErrorInvalidImage, "cannot read \"%s\": %s", path,
                            plain ? strerror(cause) : "it is empty, or not a plain file");

    hipError_t error = module_load(device, image, (size_t)status.st_size, path, out);
    munmap(image, (size_t)status.st_size);
    return error;
}

struct module *module_from_handle(hipModule_t handle)
{
    return found_or_report(handle_find(&module_table, handle), handle, "a module, or it was unloaded");
}

void module_destroy(struct module *module)
{
    run_kernels_of_kind(module, CO_KERNEL_FINI);
    dismantle(module);
}

static void revoke_function(void *function)
{
    handle_revoke(function);
}

static bool has_destructors(const struct module *module)
{
    const struct co_object *object = module->executable->object;
    for (size_t i = 0; i < co_object_kernel_count(object); i++)
        if (co_object_kernel(object, i)->kind == CO_KERNEL_FINI)
            return true;
    return false;
}

static void destroy_unloaded(void *payload)
{
    module_destroy(*(struct module **)payload);
}

hipError_t module_unload(struct module *module)
{
    struct device *device = module->device;
    hipError_t error = device_error(device);
    if (error != hipSuccess)
        return error;
    if (!handle_revoke(&module->slot))
        return hipErrorInvalidHandle;
    pointer_table_each(&module->functions, revoke_function);
    module_unloads++;
    deferred_collect();
    struct deferral deferral = {device, hb_agent_bit(device->agent) | device->clients, destroy_unloaded,
                                .runs_kernels = has_destructors(module)};
    deferred_release(&deferral, (void *)&module, sizeof(struct module *));
    return hipSuccess;
}

void module_unload_device(struct device *device)
{
    uint32_t cursor = 0;
    for (struct module *module; (module = handle_next(&module_table, &cursor));)
        if (module->device == device && handle_revoke(&module->slot))
            module_destroy(module);
}
