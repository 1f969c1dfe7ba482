/* Arrays and their copies. */
#include "arrays.h"

static const hipChannelFormatDesc one_word = {32, 0, 0, 0, hipChannelFormatKindUnsigned};

void need_images(void)
{
    if (!device_attribute(hipDeviceAttributeMaxTexture1DWidth))
        case_skip("the device has no images");
}

static void free_array(void *array)
{
    (void)hipFreeArray(array);
}

hipArray_t new_array(hipChannelFormatDesc format, hipExtent extent, unsigned flags, const void *contents)
{
    hipArray_t array = NULL;
    need_images();
    OK(hipMalloc3DArray(&array, &format, extent, flags));
    at_case_end(free_array, array);
    size_t row = extent.width * (size_t)(format.x + format.y + format.z + format.w) / 8;
    hipExtent whole = {extent.width, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1};
    if (contents)
        OK(hipMemcpy3D(&(hipMemcpy3DParms){.srcPtr = make_hipPitchedPtr((void *)contents, row, row, whole.height),
                                           .dstArray = array,
                                           .extent = whole,
                                           .kind = hipMemcpyHostToDevice}));
    return array;
}

/* 0, 1, 2 and so on. */
static uint32_t *counting(size_t count)
{
    uint32_t *words = pinned_buffer(count * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        words[i] = i;
    return words;
}

#define CHECK_WORDS(words, ...)                                                                                        \
    CHECK_BYTES(words, ((const uint32_t[]){__VA_ARGS__}), sizeof((const uint32_t[]){__VA_ARGS__}))

CASE(array_tells_what_it_was_made_with,
     "hipMallocArray hipArrayGetInfo hipGetChannelDesc hipArrayGetDescriptor hipFreeArray", ANYWHERE)
{
    need_images();
    hipChannelFormatDesc format = {16, 16, 0, 0, hipChannelFormatKindSigned};
    hipArray_t array = NULL;
    OK(hipMallocArray(&array, &format, 70, 5, hipArraySurfaceLoadStore));
    hipChannelFormatDesc read[2] = {{0}};
    hipExtent extent = {0};
    unsigned flags = 0;
    HIP_ARRAY_DESCRIPTOR description = {0};
    OK(hipArrayGetInfo(read, &extent, &flags, array));
    OK(hipGetChannelDesc(read + 1, array));
    OK(hipArrayGetDescriptor(&description, array));
    CHECK_BYTES(read, &format, sizeof(format));
    CHECK_BYTES(read + 1, &format, sizeof(format));
    CHECK(extent.width == 70 && extent.height == 5 && extent.depth == 0 && flags == hipArraySurfaceLoadStore);
    CHECK(description.Width == 70 && description.Format == HIP_AD_FORMAT_SIGNED_INT16 && description.NumChannels == 2);
    OK(hipFreeArray(array));

    FAILS(hipMallocArray(&array, &format, 0, 5, 0), hipErrorInvalidValue);
    FAILS(hipMallocArray(&array, &format, (size_t)1 << 30, 5, 0), hipErrorInvalidValue);
    format.y = 8;
    REFUSED(hipMallocArray(&array, &format, 70, 5, 0));
}

CASE(driver_style_arrays, "hipArrayCreate hipArray3DCreate hipArray3DGetDescriptor hipArrayDestroy", ANYWHERE)
{
    need_images();
    hipArray_t arrays[2] = {0};
    HIP_ARRAY3D_DESCRIPTOR read = {0};
    OK(hipArrayCreate(arrays, &(HIP_ARRAY_DESCRIPTOR){9, 0, HIP_AD_FORMAT_HALF, 4}));
    OK(hipArray3DCreate(arrays + 1, &(HIP_ARRAY3D_DESCRIPTOR){9, 3, 2, HIP_AD_FORMAT_FLOAT, 1, hipArrayLayered}));
    OK(hipArray3DGetDescriptor(&read, arrays[0]));
    CHECK(read.Width == 9 && read.Height == 0 && read.Format == HIP_AD_FORMAT_HALF && read.NumChannels == 4);
    OK(hipArray3DGetDescriptor(&read, arrays[1]));
    CHECK(read.Depth == 2 && read.Flags == hipArrayLayered);
    OK(hipArrayDestroy(arrays[0]));
    OK(hipArrayDestroy(arrays[1]));
    FAILS(hipArrayCreate(arrays, &(HIP_ARRAY_DESCRIPTOR){9, 0, HIP_AD_FORMAT_HALF, 3}), hipErrorInvalidValue);
}

CASE(freed_arrays_are_refused, "hipFreeArray hipArrayDestroy hipFreeMipmappedArray hipMipmappedArrayDestroy",
     LIBHIP_ONLY)
{
    need_images();
    hipArray_t array = NULL;
    hipMipmappedArray_t mipmap = NULL;
    OK(hipMallocArray(&array, &one_word, 4, 4, 0));
    OK(hipFreeArray(array));
    REFUSED(hipArrayDestroy(array));
    REFUSED(hipMemcpy2DToArray(array, 0, 0, counting(1), 4, 4, 1, hipMemcpyHostToDevice));
    CHECK_MESSAGE("is not an array");
    OK(hipMallocMipmappedArray(&mipmap, &one_word, make_hipExtent(4, 4, 0), 2, 0));
    OK(hipGetMipmappedArrayLevel(&array, mipmap, 1));
    REFUSED(hipFreeArray(array));
    OK(hipFreeMipmappedArray(mipmap));
    REFUSED(hipMipmappedArrayDestroy(mipmap));
    REFUSED(hipGetChannelDesc(&(hipChannelFormatDesc){0}, array));
}

CASE(
    rectangles_go_into_and_out_of_arrays,
    "hipMemcpy2DToArray hipMemcpy2DFromArray hipMemcpy2DToArrayAsync hipMemcpy2DFromArrayAsync hipMemcpy2DArrayToArray",
    ANYWHERE)
{
    hipArray_t array = new_array(one_word, make_hipExtent(5, 4, 0), 0, counting(20));
    hipArray_t other = new_array(one_word, make_hipExtent(3, 3, 0), 0, counting(9));
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *out = pinned_buffer(6 * sizeof(uint32_t));
    const uint32_t *source = counting(200) + 100;
    OK(hipMemcpy2DToArray(array, 4, 1, source, 40, 8, 2, hipMemcpyHostToDevice));
    OK(hipMemcpy2DFromArray(out, 12, array, 0, 1, 12, 2, hipMemcpyDeviceToHost));
    CHECK_WORDS(out, 5, 100, 101, 10, 110, 111);

    OK(hipMemcpy2DArrayToArray(other, 4, 0, array, 8, 1, 8, 2, hipMemcpyDeviceToDevice));
    OK(hipMemcpy2DToArrayAsync(other, 0, 1, source + 50, 4, 4, 1, hipMemcpyHostToDevice, stream));
    OK(hipMemcpy2DFromArrayAsync(out, 12, other, 0, 0, 12, 2, hipMemcpyDeviceToHost, stream));
    OK(hipStreamSynchronize(stream));
    CHECK_WORDS(out, 0, 101, 8, 150, 111, 13);
    FAILS(hipMemcpy2DToArray(array, 16, 0, source, 8, 8, 1, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemcpy2DFromArray(out, 4, array, 0, 0, 8, 2, hipMemcpyDeviceToHost), hipErrorInvalidPitchValue);
}

CASE(runs_of_bytes_wrap_round_an_arrays_rows, "hipMemcpyToArray hipMemcpyFromArray", ANYWHERE)
{
    hipArray_t array = new_array(one_word, make_hipExtent(2, 4, 0), 0, counting(8));
    uint32_t *out = host_buffer(8 * sizeof(uint32_t));
    OK(hipMemcpyToArray(array, 4, 0, counting(20) + 10, 24, hipMemcpyHostToDevice));
    OK(hipMemcpyFromArray(out, array, 0, 0, 32, hipMemcpyDeviceToHost));
    CHECK_WORDS(out, 0, 10, 11, 12, 13, 14, 15, 7);
}

CASE(copies_with_arrays_of_one_dimension,
     "hipMemcpyHtoA hipMemcpyAtoH hipMemcpyDtoA hipMemcpyAtoD hipMemcpyAtoA hipMemcpyHtoAAsync hipMemcpyAtoHAsync",
     ANYWHERE)
{
    hipArray_t array = new_array(one_word, make_hipExtent(6, 0, 0), 0, counting(6));
    const uint32_t *source = counting(20) + 10;
    hipArray_t other = new_array(one_word, make_hipExtent(6, 0, 0), 0, source);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *out = pinned_buffer(7 * sizeof(uint32_t));
    OK(hipMemcpyHtoA(array, 0, source + 9, 4));
    OK(hipMemcpyAtoD(word, other, 8, 4));
    OK(hipMemcpyDtoA(array, 4, word, 4));
    OK(hipMemcpyAtoA(array, 8, other, 20, 4));
    OK(hipMemcpyHtoAAsync(array, 12, source + 8, 4, NULL));
    OK(hipMemcpyAtoHAsync(out + 6, other, 4, 4, NULL));
    OK(hipMemcpyAtoH(out, array, 0, 24));
    CHECK_WORDS(out, 19, 12, 15, 18, 4, 5, 11);
}

CASE(boxes_come_out_of_volumes_and_layers, "hipMalloc3DArray", ANYWHERE)
{
    for (unsigned flags = 0; flags <= hipArrayLayered; flags++) {
        hipArray_t array = new_array(one_word, make_hipExtent(5, 4, 3), flags, counting(60));
        uint32_t *out = host_buffer(4 * sizeof(uint32_t));
        OK(hipMemcpy3D(&(hipMemcpy3DParms){.srcArray = array,
                                           .srcPos = {3, 2, 1},
                                           .dstPtr = make_hipPitchedPtr(out, 8, 8, 1),
                                           .extent = {2, 1, 2},
                                           .kind = hipMemcpyDeviceToHost}));
        CHECK_WORDS(out, 33, 34, 53, 54);
    }
}

static void check_level(hipArray_t level, size_t width, size_t height)
{
    hipChannelFormatDesc format;
    hipExtent extent = {0};
    unsigned flags = 0;
    OK(hipArrayGetInfo(&format, &extent, &flags, level));
    CHECK(extent.width == width && extent.height == height);
}

CASE(each_level_of_a_mipmap_is_an_array,
     "hipMallocMipmappedArray hipGetMipmappedArrayLevel hipMipmappedArrayCreate hipMipmappedArrayGetLevel", ANYWHERE)
{
    need_images();
    hipMipmappedArray_t mipmap = NULL;
    hipArray_t levels[2] = {0};
    uint32_t word = 0;
    OK(hipMallocMipmappedArray(&mipmap, &one_word, make_hipExtent(9, 2, 0), 3, 0));
    for (unsigned i = 0; i < 2; i++) {
        OK(hipGetMipmappedArrayLevel(&levels[i], mipmap, i + 1));
        OK(hipMemcpy2DToArray(levels[i], 0, 0, &(uint32_t){i + 7}, 4, 4, 1, hipMemcpyHostToDevice));
        check_level(levels[i], 4 >> i, 1);
    }
    OK(hipMemcpy2DFromArray(&word, 4, levels[0], 0, 0, 4, 1, hipMemcpyDeviceToHost));
    CHECK_EQUAL(word, 7);
    FAILS(hipGetMipmappedArrayLevel(levels, mipmap, 3), hipErrorInvalidValue);
    OK(hipFreeMipmappedArray(mipmap));

    OK(hipMipmappedArrayCreate(&mipmap, &(HIP_ARRAY3D_DESCRIPTOR){16, 8, 0, HIP_AD_FORMAT_FLOAT, 1, 0}, 2));
    levels[0] = NULL;
    OK(hipMipmappedArrayGetLevel(levels, mipmap, 1));
    check_level(levels[0], 8, 4);
    OK(hipMipmappedArrayDestroy(mipmap));
}

/* It runs no kernel, so that it can try ROCr's layouts for families that the virtual GPU does not execute. */
CASE(volumes_and_layers_of_any_size_become_textures, "hipMalloc3DArray hipCreateTextureObject", ANYWHERE)
{
    static const size_t sides[] = {3, 32, 33, 64};
    hipChannelFormatDesc format = {.x = 32, .f = hipChannelFormatKindFloat};
    need_images();
    for (size_t i = 0; i < 2 * COUNT_OF(sides); i++) {
        hipResourceDesc resource = {.resType = hipResourceTypeArray};
        hipTextureObject_t texture = 0;
        size_t side = sides[i / 2];
        OK(hipMalloc3DArray(&resource.res.array.array, &format, make_hipExtent(side, side, side),
                            i % 2 ? hipArrayLayered : hipArrayDefault));
        OK(hipCreateTextureObject(&texture, &resource, &(hipTextureDesc){0}, NULL));
        CHECK(texture != 0);
        OK(hipDestroyTextureObject(texture));
        OK(hipFreeArray(resource.res.array.array));
    }
}
