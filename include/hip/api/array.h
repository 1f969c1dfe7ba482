/*
 * Arrays, and copies to and from them. A copy waits as the functions of copy.h do. In a copy, `x`, offsets and widths
 * count bytes, and `y` and heights rows. A device without hipDeviceAttributeImageSupport gives hipErrorNotSupported.
 */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Builds the description of an element from the bits of its four channels and their kind. */
hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind);

/* Make an array on the current device. Sizes count elements, and are 0 for a dimension that it does not have.
 * hipErrorOutOfMemory. */
hipError_t hipMallocArray(hipArray_t *array, const hipChannelFormatDesc *format, size_t width,
                          size_t height LIBHIP_DEFAULT(0), unsigned flags LIBHIP_DEFAULT(hipArrayDefault));
hipError_t hipMalloc3DArray(hipArray_t *array, const hipChannelFormatDesc *format, hipExtent extent, unsigned flags);
hipError_t hipArrayCreate(hipArray_t *array, const HIP_ARRAY_DESCRIPTOR *description);
hipError_t hipArray3DCreate(hipArray_t *array, const HIP_ARRAY3D_DESCRIPTOR *description);

/* Wait for the device, then free an array. */
hipError_t hipFreeArray(hipArray_t array);
hipError_t hipArrayDestroy(hipArray_t array);

/* Read back the format, sizes and flags that an array was made with. */
hipError_t hipGetChannelDesc(hipChannelFormatDesc *format, hipArray_const_t array);
hipError_t hipArrayGetInfo(hipChannelFormatDesc *format, hipExtent *extent, unsigned *flags, hipArray_t array);
hipError_t hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR *description, hipArray_t array);
hipError_t hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR *description, hipArray_t array);

/* Make an array of `levels` images, each half the size of the one before. */
hipError_t hipMallocMipmappedArray(hipMipmappedArray_t *mipmap, const hipChannelFormatDesc *format, hipExtent extent,
                                   unsigned levels, unsigned flags LIBHIP_DEFAULT(0));
hipError_t hipMipmappedArrayCreate(hipMipmappedArray_t *mipmap, HIP_ARRAY3D_DESCRIPTOR *description, unsigned levels);

/* Wait for the device, then free a mipmapped array with all its levels. */
hipError_t hipFreeMipmappedArray(hipMipmappedArray_t mipmap);
hipError_t hipMipmappedArrayDestroy(hipMipmappedArray_t mipmap);

/* Give one level of a mipmapped array as an array. The mipmapped array owns it. */
hipError_t hipGetMipmappedArrayLevel(hipArray_t *array, hipMipmappedArray_const_t mipmap, unsigned level);
hipError_t hipMipmappedArrayGetLevel(hipArray_t *array, hipMipmappedArray_t mipmap, unsigned level);

/* Copy a rectangle into, out of and between arrays. */
hipError_t hipMemcpy2DToArray(hipArray_t destination, size_t x, size_t y, const void *source, size_t source_pitch,
                              size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DToArrayAsync(hipArray_t destination, size_t x, size_t y, const void *source, size_t source_pitch,
                                   size_t width, size_t height, hipMemcpyKind kind,
                                   hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemcpy2DFromArray(void *destination, size_t destination_pitch, hipArray_const_t source, size_t x,
                                size_t y, size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DFromArrayAsync(void *destination, size_t destination_pitch, hipArray_const_t source, size_t x,
                                     size_t y, size_t width, size_t height, hipMemcpyKind kind,
                                     hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemcpy2DArrayToArray(hipArray_t destination, size_t destination_x, size_t destination_y,
                                   hipArray_const_t source, size_t source_x, size_t source_y, size_t width,
                                   size_t height, hipMemcpyKind kind);

/* Copy `size` bytes from a position on, row after row. */
hipError_t hipMemcpyToArray(hipArray_t destination, size_t x, size_t y, const void *source, size_t size,
                            hipMemcpyKind kind);
hipError_t hipMemcpyFromArray(void *destination, hipArray_const_t source, size_t x, size_t y, size_t size,
                              hipMemcpyKind kind);

/* Copy with an array of one dimension: A is the array, H the host and D a device. */
hipError_t hipMemcpyHtoA(hipArray_t destination, size_t offset, const void *source, size_t size);
hipError_t hipMemcpyAtoH(void *destination, hipArray_t source, size_t offset, size_t size);
hipError_t hipMemcpyDtoA(hipArray_t destination, size_t offset, hipDeviceptr_t source, size_t size);
hipError_t hipMemcpyAtoD(hipDeviceptr_t destination, hipArray_t source, size_t offset, size_t size);
hipError_t hipMemcpyAtoA(hipArray_t destination, size_t destination_offset, hipArray_t source, size_t source_offset,
                         size_t size);
hipError_t hipMemcpyHtoAAsync(hipArray_t destination, size_t offset, const void *source, size_t size,
                              hipStream_t stream);
hipError_t hipMemcpyAtoHAsync(void *destination, hipArray_t source, size_t offset, size_t size, hipStream_t stream);

/* The device memory that all levels of a mipmapped array take, and its alignment. */
hipError_t hipMipmappedArrayGetMemoryRequirements(hipArrayMemoryRequirements *requirements, hipMipmappedArray_t mipmap,
                                                  hipDevice_t device);

LIBHIP_END_DECLS
