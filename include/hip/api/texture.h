/* Textures and surfaces. A device without hipDeviceAttributeImageSupport gives hipErrorNotSupported. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Make a texture that kernels take as an argument. `view` may be NULL. The memory must outlive it. */
hipError_t hipCreateTextureObject(hipTextureObject_t *object, const hipResourceDesc *resource,
                                  const hipTextureDesc *sampling, const hipResourceViewDesc *view);
hipError_t hipTexObjectCreate(hipTextureObject_t *object, const HIP_RESOURCE_DESC *resource,
                              const HIP_TEXTURE_DESC *sampling, const HIP_RESOURCE_VIEW_DESC *view);

/* Destroy a texture. NULL is accepted. */
hipError_t hipDestroyTextureObject(hipTextureObject_t object);
hipError_t hipTexObjectDestroy(hipTextureObject_t object);

/* Read back the descriptions that a texture was made with. */
hipError_t hipGetTextureObjectResourceDesc(hipResourceDesc *resource, hipTextureObject_t object);
hipError_t hipGetTextureObjectTextureDesc(hipTextureDesc *sampling, hipTextureObject_t object);
hipError_t hipGetTextureObjectResourceViewDesc(hipResourceViewDesc *view, hipTextureObject_t object);
hipError_t hipTexObjectGetResourceDesc(HIP_RESOURCE_DESC *resource, hipTextureObject_t object);
hipError_t hipTexObjectGetTextureDesc(HIP_TEXTURE_DESC *sampling, hipTextureObject_t object);
hipError_t hipTexObjectGetResourceViewDesc(HIP_RESOURCE_VIEW_DESC *view, hipTextureObject_t object);

/* Make and destroy a surface, through which kernels read and write an array. */
hipError_t hipCreateSurfaceObject(hipSurfaceObject_t *object, const hipResourceDesc *resource);
hipError_t hipDestroySurfaceObject(hipSurfaceObject_t object);

/* Find a texture reference: of the program (hipErrorInvalidSymbol), or of a module (hipErrorNotFound). */
hipError_t hipGetTextureReference(const textureReference **reference, const void *symbol);
hipError_t hipModuleGetTexRef(textureReference **reference, hipModule_t module, const char *name);

/* Bind a reference to memory, replacing its binding. `offset` gets the bytes that fetches must add; it may be NULL for
 * aligned memory. */
hipError_t hipBindTexture(size_t *offset, const textureReference *reference, const void *pointer,
                          const hipChannelFormatDesc *format, size_t size LIBHIP_DEFAULT(UINT32_MAX));
hipError_t hipBindTexture2D(size_t *offset, const textureReference *reference, const void *pointer,
                            const hipChannelFormatDesc *format, size_t width, size_t height, size_t pitch);
hipError_t hipBindTextureToArray(const textureReference *reference, hipArray_const_t array,
                                 const hipChannelFormatDesc *format);
hipError_t hipBindTextureToMipmappedArray(const textureReference *reference, hipMipmappedArray_const_t mipmap,
                                          const hipChannelFormatDesc *format);

/* The same, in the driver style. `flags` is HIP_TRSA_OVERRIDE_FORMAT. */
hipError_t hipTexRefSetAddress(size_t *offset, textureReference *reference, hipDeviceptr_t pointer, size_t size);
hipError_t hipTexRefSetAddress2D(textureReference *reference, const HIP_ARRAY_DESCRIPTOR *description,
                                 hipDeviceptr_t pointer, size_t pitch);
hipError_t hipTexRefSetArray(textureReference *reference, hipArray_const_t array, unsigned flags);
hipError_t hipTexRefSetMipmappedArray(textureReference *reference, hipMipmappedArray_t mipmap, unsigned flags);

/* Undoes a binding. */
hipError_t hipUnbindTexture(const textureReference *reference);

/* What a reference is bound to. hipErrorInvalidValue if it is unbound, or bound to another kind of memory. */
hipError_t hipGetTextureAlignmentOffset(size_t *offset, const textureReference *reference);
hipError_t hipTexRefGetAddress(hipDeviceptr_t *pointer, const textureReference *reference);
hipError_t hipTexRefGetArray(hipArray_t *array, const textureReference *reference);
hipError_t hipTexRefGetMipMappedArray(hipMipmappedArray_t *mipmap, const textureReference *reference);

/* Set how a reference samples, from its next binding on. `flags` are HIP_TRSF_* bits, and a color is four floats. */
hipError_t hipTexRefSetAddressMode(textureReference *reference, int dimension, hipTextureAddressMode mode);
hipError_t hipTexRefSetBorderColor(textureReference *reference, float *color);
hipError_t hipTexRefSetFilterMode(textureReference *reference, hipTextureFilterMode mode);
hipError_t hipTexRefSetFlags(textureReference *reference, unsigned flags);
hipError_t hipTexRefSetFormat(textureReference *reference, hipArray_Format format, int channels);
hipError_t hipTexRefSetMaxAnisotropy(textureReference *reference, unsigned anisotropy);
hipError_t hipTexRefSetMipmapFilterMode(textureReference *reference, hipTextureFilterMode mode);
hipError_t hipTexRefSetMipmapLevelBias(textureReference *reference, float bias);
hipError_t hipTexRefSetMipmapLevelClamp(textureReference *reference, float lowest, float highest);

/* Read back how a reference samples. */
hipError_t hipTexRefGetAddressMode(hipTextureAddressMode *mode, const textureReference *reference, int dimension);
hipError_t hipTexRefGetBorderColor(float *color, const textureReference *reference);
hipError_t hipTexRefGetFilterMode(hipTextureFilterMode *mode, const textureReference *reference);
hipError_t hipTexRefGetFlags(unsigned *flags, const textureReference *reference);
hipError_t hipTexRefGetFormat(hipArray_Format *format, int *channels, const textureReference *reference);
hipError_t hipTexRefGetMaxAnisotropy(int *anisotropy, const textureReference *reference);
hipError_t hipTexRefGetMipmapFilterMode(hipTextureFilterMode *mode, const textureReference *reference);
hipError_t hipTexRefGetMipmapLevelBias(float *bias, const textureReference *reference);
hipError_t hipTexRefGetMipmapLevelClamp(float *lowest, float *highest, const textureReference *reference);

LIBHIP_END_DECLS
