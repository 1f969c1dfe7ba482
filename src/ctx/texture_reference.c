#include <stdlib.h>
#include <string.h>

#include "ctx/copy.h"
#include "ctx/fatbin.h"
#include "ctx/texture.h"

struct module_reference {
    textureReference reference;
    struct registered registered;
    struct module_reference *next;
    void *twin;
};

static struct registry module_references;

hipError_t reference_of_module(struct module *module, const char *name, textureReference **out)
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

void references_free(struct module *module)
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

static hipError_t find_twin(const textureReference *reference, struct device **device, void **twin)
{
    const struct registered *entry = registry_find(&module_references, reference);
    *device = entry ? entry->device : thread_device();
    if (entry) {
        *twin = ((const struct module_reference *)reference)->twin;
        return hipSuccess;
    }
    if (!pointer_table_get(&fatbin_symbols, reference))
        return error_report(hipErrorInvalidSymbol, "%p is not a texture reference", (const void *)reference);
    return fatbin_variable_range(reference, *device, 0, sizeof(*reference), twin);
}

static hipTextureDesc sampling_of(const textureReference *reference)
{
    return (hipTextureDesc){
        .addressMode = {reference->addressMode[0], reference->addressMode[1], reference->addressMode[2]},
        .filterMode = reference->filterMode,
        .readMode = reference->readMode,
        .sRGB = reference->sRGB,
        .normalizedCoords = reference->normalized,
    };
}

hipError_t reference_bind(textureReference *reference, const hipResourceDesc *resource, size_t offset)
{
    struct device *device = NULL;
    void *twin = NULL;
    struct texture *texture = NULL;
    hipError_t error = find_twin(reference, &device, &twin);
    if (error == hipSuccess && resource) {
        hipTextureDesc sampling = sampling_of(reference);
        error = texture_create(device, resource, &sampling, NULL, &texture);
    }
    if (error != hipSuccess)
        return error;

    textureReference bound = *reference;
    bound.textureObject = texture ? texture->descriptors : NULL;
    error = copy_range(device->null_stream, twin, &bound, sizeof(bound), hipMemcpyHostToDevice, COPY_SYNC);
    if (error != hipSuccess) {
        texture_destroy(bound.textureObject);
        return error;
    }
    if (texture)
        texture->offset = offset;

    /* The twin on another device may still hold the last one. */
    hipTextureObject_t last = reference->textureObject;
    reference->textureObject = bound.textureObject;
    return last != bound.textureObject && texture_is_of(last, device) ? texture_destroy(last) : hipSuccess;
}

struct texture *reference_texture(const textureReference *reference)
{
    if (reference && reference->textureObject)
        return texture_from_handle(reference->textureObject);
    error_log("that texture reference is NULL, or is not bound");
    return NULL;
}
