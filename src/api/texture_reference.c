/* Texture references. Their settings are fields of the program's own struct, which a binding reads. */
#include "ctx/launch/texture_reference.h"
#include "api/check.h"
#include "api/shims.h"
#include "ctx/launch/fatbin.h"
#include "ctx/memory/memory.h"
#include "ctx/texture/texture.h"

static hipError_t no_argument(void)
{
    return error_report(hipErrorInvalidValue, "a texture reference, or another pointer given with it, is NULL");
}

hipError_t api_hipGetTextureReference(const textureReference **reference, const void *symbol)
{
    if (!reference)
        return no_argument();
    const struct symbol *found = symbol ? pointer_table_get(&fatbin_symbols, symbol) : NULL;
    if (!found || !found->variable)
        return error_report(hipErrorInvalidSymbol, "%p is not a texture reference", symbol);
    *reference = symbol;
    return hipSuccess;
}

hipError_t api_hipModuleGetTexRef(textureReference **reference, hipModule_t handle, const char *name)
{
    if (!reference || !name || !*name)
        return no_argument();
    struct module *module = module_from_handle(handle);
    return module ? module_reference(module, name, reference) : hipErrorInvalidHandle;
}

/* Finds how far `pointer` lies past an aligned address. That must be 0 unless the program takes it through `offset`. */
static hipError_t align_start(size_t *offset, const void *pointer, size_t *misalignment)
{
    *misalignment = (uintptr_t)pointer % HB_IMAGE_ALIGNMENT;
    if (offset)
        *offset = *misalignment;
    else if (*misalignment)
        return error_report(hipErrorInvalidValue, "%p is not aligned to %d bytes, and there is no place for an offset",
                            pointer, HB_IMAGE_ALIGNMENT);
    return hipSuccess;
}

hipError_t api_hipBindTexture(size_t *offset, const textureReference *reference, const void *pointer,
                              const hipChannelFormatDesc *format, size_t size)
{
    size_t skipped = 0;
    struct allocation allocation;
    hipError_t error = reference && format ? align_start(offset, pointer, &skipped) : no_argument();
    if (error != hipSuccess)
        return error;
    /* UINT32_MAX is the C++ default for the size, and means the rest of the allocation. */
    if (size == UINT32_MAX && pointer_map_find(pointer, &allocation))
        size = min_u64(size, allocation.range.size - allocation_offset(&allocation, pointer));
    hipResourceDesc resource = {hipResourceTypeLinear,
                                .res.linear = {(char *)pointer - skipped, *format, size + skipped}};
    return reference_bind((textureReference *)reference, &resource, skipped);
}

hipError_t api_hipBindTexture2D(size_t *offset, const textureReference *reference, const void *pointer,
                                const hipChannelFormatDesc *format, size_t width, size_t height, size_t pitch)
{
    size_t skipped = 0;
    struct hb_format element;
    hipError_t error = reference ? format_from_channels(format, &element) : no_argument();
    if (error == hipSuccess)
        error = align_start(offset, pointer, &skipped);
    if (error != hipSuccess)
        return error;
    hipResourceDesc resource = {
        hipResourceTypePitch2D,
        .res.pitch2D = {(char *)pointer - skipped, *format, width + skipped / format_size(element), height, pitch}};
    return reference_bind((textureReference *)reference, &resource, skipped);
}

/* An array is read in its own format, so `format` is only checked for NULL. */
hipError_t api_hipBindTextureToArray(const textureReference *reference, hipArray_const_t array,
                                     const hipChannelFormatDesc *format)
{
    hipResourceDesc resource = {hipResourceTypeArray, .res.array = {(hipArray_t)array}};
    return reference && format ? reference_bind((textureReference *)reference, &resource, 0) : no_argument();
}

hipError_t api_hipBindTextureToMipmappedArray(const textureReference *reference, hipMipmappedArray_const_t mipmap,
                                              const hipChannelFormatDesc *format)
{
    hipResourceDesc resource = {hipResourceTypeMipmappedArray, .res.mipmap = {(hipMipmappedArray_t)mipmap}};
    return reference && format ? reference_bind((textureReference *)reference, &resource, 0) : no_argument();
}

hipError_t api_hipTexRefSetAddress(size_t *offset, textureReference *reference, hipDeviceptr_t pointer, size_t size)
{
    struct hb_format format;
    hipError_t error =
        reference ? format_from_driver(reference->format, (unsigned)reference->numChannels, &format) : no_argument();
    if (error != hipSuccess)
        return error;
    hipChannelFormatDesc channels = format_channels(format);
    return api_hipBindTexture(offset, reference, pointer, &channels, size);
}

hipError_t api_hipTexRefSetAddress2D(textureReference *reference, const HIP_ARRAY_DESCRIPTOR *rows,
                                     hipDeviceptr_t pointer, size_t pitch)
{
    struct hb_format format;
    hipError_t error = rows ? format_from_driver(rows->Format, rows->NumChannels, &format) : no_argument();
    if (error != hipSuccess)
        return error;
    hipChannelFormatDesc channels = format_channels(format);
    return api_hipBindTexture2D(NULL, reference, pointer, &channels, rows->Width, rows->Height, pitch);
}

static hipError_t check_override(unsigned flags)
{
    if (flags != HIP_TRSA_OVERRIDE_FORMAT)
        return error_report(hipErrorInvalidValue, "an array is bound with the flag HIP_TRSA_OVERRIDE_FORMAT, not 0x%x",
                            flags);
    return hipSuccess;
}

hipError_t api_hipTexRefSetArray(textureReference *reference, hipArray_const_t array, unsigned flags)
{
    hipError_t error = check_override(flags);
    return error == hipSuccess ? api_hipBindTextureToArray(reference, array, &(hipChannelFormatDesc){0}) : error;
}

hipError_t api_hipTexRefSetMipmappedArray(textureReference *reference, hipMipmappedArray_t mipmap, unsigned flags)
{
    hipError_t error = check_override(flags);
    return error == hipSuccess ? api_hipBindTextureToMipmappedArray(reference, mipmap, &(hipChannelFormatDesc){0})
                               : error;
}

hipError_t api_hipUnbindTexture(const textureReference *reference)
{
    return reference ? reference_bind((textureReference *)reference, NULL, 0) : no_argument();
}

/*
 * The texture that a reference is bound to. NULL, with a message, if `output` is NULL or the texture's hipResourceType
 * has no bit in `types`.
 */
static const struct texture *bound_to(const void *output, const textureReference *reference, unsigned types)
{
    bool bound = reference && reference->textureObject;
    const struct texture *texture = bound ? texture_from_handle(reference->textureObject) : NULL;
    if (texture && output && (types & 1U << texture->resource.resType))
        return texture;
    if (texture)
        error_log("that texture reference is bound to another kind of memory, or the place for the answer is NULL");
    else if (!bound)
        error_log("that texture reference is NULL, or is not bound");
    return NULL;
}

hipError_t api_hipGetTextureAlignmentOffset(size_t *offset, const textureReference *reference)
{
    const struct texture *texture = bound_to(offset, reference, ~0U);
    return texture ? answer(offset, texture->offset) : hipErrorInvalidValue;
}

hipError_t api_hipTexRefGetAddress(hipDeviceptr_t *pointer, const textureReference *reference)
{
    /* The members `linear` and `pitch2D` both begin with the address, so either can be read as `linear`. */
    const struct texture *texture =
        bound_to(pointer, reference, 1U << hipResourceTypeLinear | 1U << hipResourceTypePitch2D);
    return texture ? answer(pointer, (char *)texture->resource.res.linear.devPtr + texture->offset)
                   : hipErrorInvalidValue;
}

hipError_t api_hipTexRefGetArray(hipArray_t *array, const textureReference *reference)
{
    const struct texture *texture = bound_to(array, reference, 1U << hipResourceTypeArray);
    return texture ? answer(array, texture->resource.res.array.array) : hipErrorInvalidValue;
}

hipError_t api_hipTexRefGetMipMappedArray(hipMipmappedArray_t *mipmap, const textureReference *reference)
{
    const struct texture *texture = bound_to(mipmap, reference, 1U << hipResourceTypeMipmappedArray);
    return texture ? answer(mipmap, texture->resource.res.mipmap.mipmap) : hipErrorInvalidValue;
}

static hipError_t check_setting(const textureReference *reference, const char *name, unsigned value, unsigned most)
{
    if (value > most)
        return error_report(hipErrorInvalidValue, "a texture's %s is from 0 to %u, not %d", name, most, (int)value);
    return reference ? hipSuccess : no_argument();
}

hipError_t api_hipTexRefSetAddressMode(textureReference *reference, int dimension, hipTextureAddressMode mode)
{
    hipError_t error = check_setting(reference, "dimension", (unsigned)dimension, 2);
    if (error == hipSuccess)
        error = check_setting(reference, "address mode", mode, hipAddressModeBorder);
    if (error == hipSuccess)
        reference->addressMode[dimension] = mode;
    return error;
}

hipError_t api_hipTexRefGetAddressMode(hipTextureAddressMode *mode, const textureReference *reference, int dimension)
{
    hipError_t error = mode ? check_setting(reference, "dimension", (unsigned)dimension, 2) : no_argument();
    if (error == hipSuccess)
        *mode = reference->addressMode[dimension];
    return error;
}

hipError_t api_hipTexRefSetFilterMode(textureReference *reference, hipTextureFilterMode mode)
{
    hipError_t error = check_setting(reference, "filter mode", mode, hipFilterModeLinear);
    if (error == hipSuccess)
        reference->filterMode = mode;
    return error;
}

hipError_t api_hipTexRefSetMipmapFilterMode(textureReference *reference, hipTextureFilterMode mode)
{
    hipError_t error = check_setting(reference, "filter mode", mode, hipFilterModeLinear);
    if (error == hipSuccess)
        reference->mipmapFilterMode = mode;
    return error;
}

hipError_t api_hipTexRefSetFlags(textureReference *reference, unsigned flags)
{
    if (!reference)
        return no_argument();
    reference->readMode = flags & HIP_TRSF_READ_AS_INTEGER ? hipReadModeElementType : hipReadModeNormalizedFloat;
    reference->normalized = (flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0;
    reference->sRGB = (flags & HIP_TRSF_SRGB) != 0;
    return hipSuccess;
}

hipError_t api_hipTexRefSetFormat(textureReference *reference, hipArray_Format kind, int channels)
{
    hipError_t error = reference ? format_from_driver(kind, (unsigned)channels, &(struct hb_format){0}) : no_argument();
    if (error != hipSuccess)
        return error;
    reference->format = kind;
    reference->numChannels = channels;
    return hipSuccess;
}

hipError_t api_hipTexRefGetFormat(hipArray_Format *kind, int *channels, const textureReference *reference)
{
    if (!reference || (!kind && !channels))
        return no_argument();
    if (kind)
        *kind = reference->format;
    if (channels)
        *channels = reference->numChannels;
    return hipSuccess;
}

hipError_t api_hipTexRefSetMipmapLevelClamp(textureReference *reference, float lowest, float highest)
{
    if (!reference)
        return no_argument();
    reference->minMipmapLevelClamp = lowest;
    reference->maxMipmapLevelClamp = highest;
    return hipSuccess;
}

hipError_t api_hipTexRefGetMipmapLevelClamp(float *lowest, float *highest, const textureReference *reference)
{
    if (!reference || !lowest || !highest)
        return no_argument();
    *lowest = reference->minMipmapLevelClamp;
    *highest = reference->maxMipmapLevelClamp;
    return hipSuccess;
}

hipError_t api_hipTexRefSetMaxAnisotropy(textureReference *reference, unsigned anisotropy)
{
    if (!reference)
        return no_argument();
    reference->maxAnisotropy = anisotropy;
    return hipSuccess;
}

hipError_t api_hipTexRefSetMipmapLevelBias(textureReference *reference, float bias)
{
    if (!reference)
        return no_argument();
    reference->mipmapLevelBias = bias;
    return hipSuccess;
}

hipError_t api_hipTexRefGetFilterMode(hipTextureFilterMode *mode, const textureReference *reference)
{
    return reference && mode ? answer(mode, reference->filterMode) : no_argument();
}

hipError_t api_hipTexRefGetMipmapFilterMode(hipTextureFilterMode *mode, const textureReference *reference)
{
    return reference && mode ? answer(mode, reference->mipmapFilterMode) : no_argument();
}

hipError_t api_hipTexRefGetFlags(unsigned *flags, const textureReference *reference)
{
    return reference && flags
               ? answer(flags, texture_flags(reference->readMode, reference->normalized, reference->sRGB))
               : no_argument();
}

hipError_t api_hipTexRefGetMaxAnisotropy(int *anisotropy, const textureReference *reference)
{
    return reference && anisotropy ? answer(anisotropy, (int)reference->maxAnisotropy) : no_argument();
}

hipError_t api_hipTexRefGetMipmapLevelBias(float *bias, const textureReference *reference)
{
    return reference && bias ? answer(bias, reference->mipmapLevelBias) : no_argument();
}
