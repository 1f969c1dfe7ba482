#include "ctx/launch/texture_reference.h"

#include "ctx/copy/copy.h"
#include "ctx/launch/fatbin.h"
#include "ctx/texture/texture.h"

static hipError_t find_twin(const textureReference *reference, struct device **device, void **twin)
{
    *device = thread_device();
    *twin = module_reference_twin(reference, device);
    if (*twin)
        return hipSuccess;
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

    /* Free the previous texture only if it is this device's: the twin on another device may still hold it. */
    hipTextureObject_t last = reference->textureObject;
    reference->textureObject = bound.textureObject;
    return last != bound.textureObject && texture_is_of(last, device) ? texture_destroy(last) : hipSuccess;
}
