/* Texture and surface objects, as kernels see them. */
#include <hip/hip_runtime.h>

#include "arrays.h"

namespace
{

enum Shape {
    FETCH,
    LINE,
    PLANE,
    VOLUME,
    LINES,
    PLANES
};

template <Shape shape, class T>
__global__ void sample_once(T *out, hipTextureObject_t texture, float x, float y, float z)
{
    *out = shape == FETCH    ? tex1Dfetch<T>(texture, int(x))
           : shape == LINE   ? tex1D<T>(texture, x)
           : shape == PLANE  ? tex2D<T>(texture, x, y)
           : shape == VOLUME ? tex3D<T>(texture, x, y, z)
           : shape == LINES  ? tex1DLayered<T>(texture, x, int(y))
                             : tex2DLayered<T>(texture, x, y, int(z));
}

template <Shape shape, class T = float> T sample(hipTextureObject_t texture, float x, float y = 0, float z = 0)
{
    T *out = static_cast<T *>(pinned_buffer(sizeof(T)));
    sample_once<shape, T><<<1, 1>>>(out, texture, x, y, z);
    OK(hipDeviceSynchronize());
    return *out;
}

/* 0, 1, 2 and so on. */
template <class T = float> T *counting(size_t count)
{
    T *values = static_cast<T *>(host_buffer(count * sizeof(T)));
    for (size_t i = 0; i < count; i++)
        values[i] = T(i);
    return values;
}

hipResourceDesc resource_of(hipArray_t array)
{
    hipResourceDesc resource = {};
    resource.resType = hipResourceTypeArray;
    resource.res.array.array = array;
    return resource;
}

hipResourceDesc counting_array(size_t width, size_t height, size_t depth, unsigned flags = 0)
{
    return resource_of(
        new_array(hipCreateChannelDesc<float>(), make_hipExtent(width, height, depth), flags, counting(1000)));
}

hipTextureDesc sampling(hipTextureAddressMode mode = hipAddressModeClamp, bool normalized = false)
{
    hipTextureDesc how = {};
    how.addressMode[0] = how.addressMode[1] = how.addressMode[2] = mode;
    how.normalizedCoords = normalized;
    return how;
}

hipTextureObject_t new_texture(const hipResourceDesc &resource, const hipTextureDesc &how = sampling(),
                               const hipResourceViewDesc *view = nullptr)
{
    hipTextureObject_t texture = {};
    OK(hipCreateTextureObject(&texture, &resource, &how, view));
    REQUIRE(texture != hipTextureObject_t());
    at_case_end([](void *handle) { (void)hipDestroyTextureObject(reinterpret_cast<hipTextureObject_t>(handle)); },
                reinterpret_cast<void *>(texture));
    return texture;
}

__global__ void transpose_surface(hipSurfaceObject_t to, hipSurfaceObject_t from)
{
    short2 value = {};
    surf2Dread(&value, from, threadIdx.x * sizeof(value), threadIdx.y);
    surf2Dwrite(make_short2(value.y, -value.x), to, threadIdx.y * sizeof(value), threadIdx.x);
}

} // namespace

CASE(textures_of_every_shape_give_their_elements, "hipCreateTextureObject", ANYWHERE)
{
    CHECK_EQUAL(sample<LINE>(new_texture(counting_array(70, 0, 0)), 68.9F), 68);
    CHECK_EQUAL(sample<PLANE>(new_texture(counting_array(70, 5, 0)), 3.5F, 4.1F), 283);
    CHECK_EQUAL(sample<VOLUME>(new_texture(counting_array(7, 5, 3)), 3.5F, 4.5F, 2.5F), 101);
    CHECK_EQUAL(sample<LINES>(new_texture(counting_array(7, 0, 3, hipArrayLayered)), 3.5F, 2), 17);
    CHECK_EQUAL(sample<PLANES>(new_texture(counting_array(7, 5, 3, hipArrayLayered)), 3.5F, 4.5F, 1), 66);
}

CASE(textures_read_plain_memory, "hipCreateTextureObject", ANYWHERE)
{
    need_images();
    void *memory = device_copy_of(counting(1000), 1000 * sizeof(float));
    hipResourceDesc resource = {};
    resource.resType = hipResourceTypeLinear;
    resource.res.linear = {memory, hipCreateChannelDesc<float>(), 100 * sizeof(float)};
    hipTextureObject_t texture = new_texture(resource);
    CHECK_EQUAL(sample<FETCH>(texture, 99), 99);

    resource.resType = hipResourceTypePitch2D;
    resource.res.pitch2D = {memory, hipCreateChannelDesc<float>(), 100, 3, 512};
    CHECK_EQUAL(sample<PLANE>(new_texture(resource), 5.5F, 2.5F), 261);
    resource.res.pitch2D.pitchInBytes = 404;
    hipTextureDesc how = sampling();
    FAILS(hipCreateTextureObject(&texture, &resource, &how, nullptr), hipErrorInvalidValue);
}

CASE(pitch_that_no_descriptor_holds_is_refused, "hipCreateTextureObject", LIBHIP_ONLY)
{
    need_images();
    hipResourceDesc resource = {};
    hipTextureDesc how = sampling();
    hipTextureObject_t texture = {};
    resource.resType = hipResourceTypePitch2D;
    resource.res.pitch2D = {device_buffer(MIB), hipCreateChannelDesc<float>(), 100, 2, MIB / 2};
    FAILS(hipCreateTextureObject(&texture, &resource, &how, nullptr), hipErrorInvalidValue);
    CHECK_MESSAGE("a pitch of at most");
}

CASE(textures_address_and_filter_as_told, "hipCreateTextureObject", ANYWHERE)
{
    hipResourceDesc plane = counting_array(8, 4, 0);
    CHECK_EQUAL(sample<PLANE>(new_texture(plane), 20, -3), 7);
    CHECK_EQUAL(sample<PLANE>(new_texture(plane, sampling(hipAddressModeBorder)), 8.5F, 1.5F), 0);
    CHECK_EQUAL(sample<PLANE>(new_texture(plane, sampling(hipAddressModeWrap, true)), 1.3F, 1.3F), 10);
    CHECK_EQUAL(sample<PLANE>(new_texture(plane, sampling(hipAddressModeMirror, true)), 1.3F, 1.3F), 21);

    hipTextureDesc how = sampling();
    how.filterMode = hipFilterModeLinear;
    CHECK(sample<PLANE>(new_texture(plane, how), 2.75F, 2.0F) == 14.25F);
}

CASE(each_axis_of_a_texture_has_its_own_address_mode, "hipCreateTextureObject", ANYWHERE)
{
    hipTextureDesc how = sampling(hipAddressModeWrap, true);
    how.addressMode[1] = hipAddressModeClamp;
    CHECK_EQUAL(sample<PLANE>(new_texture(counting_array(8, 4, 0), how), 1.3F, 1.3F), 26);
}

CASE(integer_textures_are_read_whole_or_as_fractions,
     "hipGetTextureObjectResourceDesc hipGetTextureObjectTextureDesc hipGetTextureObjectResourceViewDesc", ANYWHERE)
{
    hipResourceDesc bytes =
        resource_of(new_array(hipCreateChannelDesc<uchar4>(), make_hipExtent(64, 0, 0), 0, counting<uint8_t>(256)));
    uchar4 whole = sample<LINE, uchar4>(new_texture(bytes), 50.5F);
    CHECK(whole.x == 200 && whole.y == 201 && whole.z == 202 && whole.w == 203);
    hipTextureDesc how = sampling();
    how.readMode = hipReadModeNormalizedFloat;
    hipTextureObject_t texture = new_texture(bytes, how);
    CHECK((sample<LINE, float4>(texture, 63.5F).w == 1.0F));

    hipResourceDesc read_resource = {};
    hipTextureDesc read_sampling = {};
    OK(hipGetTextureObjectResourceDesc(&read_resource, texture));
    OK(hipGetTextureObjectTextureDesc(&read_sampling, texture));
    CHECK(read_resource.res.array.array == bytes.res.array.array &&
          read_sampling.readMode == hipReadModeNormalizedFloat);

    hipResourceViewDesc view = {};
    view.format = hipResViewFormatSignedChar4;
    view.width = 64;
    texture = new_texture(bytes, sampling(), &view);
    CHECK_EQUAL((sample<LINE, int4>(texture, 63.5F).w), -1);
    view = {};
    OK(hipGetTextureObjectResourceViewDesc(&view, texture));
    CHECK_EQUAL(view.format, hipResViewFormatSignedChar4);
}

CASE(driver_style_textures,
     "hipTexObjectCreate hipTexObjectGetResourceDesc hipTexObjectGetTextureDesc hipTexObjectGetResourceViewDesc",
     ANYWHERE)
{
    HIP_RESOURCE_DESC resource = {};
    HIP_TEXTURE_DESC how = {};
    HIP_RESOURCE_VIEW_DESC view = {};
    hipTextureObject_t texture = {};
    hipArray_t array = counting_array(8, 0, 0).res.array.array;
    resource.resType = HIP_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array;
    how.flags = HIP_TRSF_NORMALIZED_COORDINATES;
    view.format = HIP_RES_VIEW_FORMAT_FLOAT_1X32;
    view.width = 8;
    OK(hipTexObjectCreate(&texture, &resource, &how, &view));
    REQUIRE(texture != hipTextureObject_t());
    CHECK_EQUAL(sample<LINE>(texture, 1.3F), 2);

    resource = {};
    how = {};
    view = {};
    OK(hipTexObjectGetResourceDesc(&resource, texture));
    OK(hipTexObjectGetTextureDesc(&how, texture));
    OK(hipTexObjectGetResourceViewDesc(&view, texture));
    CHECK(resource.res.array.hArray == array && (how.flags & HIP_TRSF_NORMALIZED_COORDINATES) && view.width == 8);
    OK(hipTexObjectDestroy(texture));
}

CASE(kernels_read_and_write_surfaces, "hipCreateSurfaceObject", ANYWHERE)
{
    hipChannelFormatDesc format = hipCreateChannelDesc<short2>();
    hipResourceDesc from =
        resource_of(new_array(format, make_hipExtent(3, 2, 0), hipArraySurfaceLoadStore, counting<short>(12)));
    hipResourceDesc to = resource_of(new_array(format, make_hipExtent(2, 3, 0), hipArraySurfaceLoadStore, nullptr));
    hipSurfaceObject_t surfaces[2] = {};
    OK(hipCreateSurfaceObject(&surfaces[0], &to));
    OK(hipCreateSurfaceObject(&surfaces[1], &from));
    REQUIRE(surfaces[0] != hipSurfaceObject_t());
    transpose_surface<<<1, dim3(3, 2)>>>(surfaces[0], surfaces[1]);

    static const short expected[] = {1, 0, 7, -6, 3, -2, 9, -8, 5, -4, 11, -10};
    short result[COUNT_OF(expected)];
    OK(hipMemcpy2DFromArray(result, 8, to.res.array.array, 0, 0, 8, 3, hipMemcpyDeviceToHost));
    CHECK_BYTES(result, expected, sizeof(expected));
    OK(hipDestroySurfaceObject(surfaces[0]));
    OK(hipDestroySurfaceObject(surfaces[1]));
}

CASE(destroyed_textures_are_refused, "hipDestroyTextureObject hipTexObjectDestroy hipDestroySurfaceObject", LIBHIP_ONLY)
{
    hipResourceDesc resource = counting_array(8, 0, 0);
    hipTextureDesc how = sampling();
    hipTextureObject_t texture = {};
    OK(hipCreateTextureObject(&texture, &resource, &how, nullptr));
    OK(hipDestroyTextureObject(texture));
    FAILS(hipTexObjectDestroy(texture), hipErrorInvalidValue);
    FAILS(hipDestroySurfaceObject(reinterpret_cast<hipSurfaceObject_t>(texture)), hipErrorInvalidValue);
    FAILS(hipGetTextureObjectTextureDesc(&how, texture), hipErrorInvalidValue);
}

#ifdef __HIP_PLATFORM_AMD__
/*
 * CUDA 12 dropped references.
 * Covers: __hipRegisterTexture __hipRegisterSurface
 */
texture<float, hipTextureType2D> plane_reference;
texture<float> line_reference;

__global__ void read_references(float *out, bool plane, float x, float y)
{
    *out = plane ? tex2D(plane_reference, x, y) : tex1Dfetch(line_reference, int(x));
}

static float read_reference(bool plane, float x, float y = 0)
{
    float *out = static_cast<float *>(pinned_buffer(sizeof(float)));
    read_references<<<1, 1>>>(out, plane, x, y);
    OK(hipDeviceSynchronize());
    return *out;
}

CASE(references_are_bound_to_memory,
     "hipBindTexture hipBindTexture2D hipGetTextureAlignmentOffset hipGetTextureReference hipUnbindTexture", AMD_ONLY)
{
    need_images();
    float *memory = static_cast<float *>(device_copy_of(counting(1000), 1000 * sizeof(float)));
    const textureReference *found = nullptr;
    size_t offsets[2] = {1, 2};
    OK(hipGetTextureReference(&found, &line_reference));
    CHECK(found == &line_reference);
    OK(hipBindTexture(offsets, line_reference, memory + 64, 400));
    OK(hipGetTextureAlignmentOffset(offsets + 1, &line_reference));
    REQUIRE(offsets[0] == 0 && offsets[1] == 0);
    CHECK_EQUAL(read_reference(false, 3), 67);
    OK(hipBindTexture2D(offsets, plane_reference, memory, 50, 3, 256));
    REQUIRE(plane_reference.textureObject != nullptr);
    CHECK_EQUAL(read_reference(true, 3.5F, 2.5F), 131);
    OK(hipUnbindTexture(line_reference));
    OK(hipUnbindTexture(plane_reference));
    CHECK(plane_reference.textureObject == nullptr);
}

template <class T, int Type> struct __attribute__((device_builtin_surface_type)) surface : surfaceReference {
};
surface<void, 2> surface_reference;

__global__ void read_surface_reference(hipSurfaceObject_t *out)
{
    *out = surface_reference.surfaceObject;
}

CASE(surface_reference_is_a_device_variable, "hipGetSymbolSize", LIBHIP_ONLY)
{
    size_t size = 0;
    OK(hipGetSymbolSize(&size, static_cast<const void *>(&surface_reference)));
    CHECK_EQUAL(size, sizeof(surfaceReference));
}

CASE(references_are_bound_to_arrays, "hipBindTextureToArray hipTexRefGetArray", AMD_ONLY)
{
    hipArray_t array = counting_array(8, 4, 0).res.array.array;
    hipArray_t read = nullptr;
    OK(hipBindTextureToArray(plane_reference, array));
    OK(hipTexRefGetArray(&read, &plane_reference));
    REQUIRE(read == array);
    CHECK_EQUAL(read_reference(true, 3.5F, 2.5F), 19);
    OK(hipUnbindTexture(plane_reference));
}

CASE(mipmap_of_one_level_is_sampled,
     "hipBindTextureToMipmappedArray hipTexRefSetMipmappedArray hipTexRefGetMipMappedArray", LIBHIP_ONLY)
{
    need_images();
    hipChannelFormatDesc format = hipCreateChannelDesc<float>();
    hipMipmappedArray_t mipmaps[2] = {};
    hipMipmappedArray_t read = nullptr;
    hipArray_t level = nullptr;
    for (unsigned i = 0; i < 2; i++)
        OK(hipMallocMipmappedArray(&mipmaps[i], &format, make_hipExtent(8, 4, 0), i + 1, 0));
    OK(hipGetMipmappedArrayLevel(&level, mipmaps[0], 0));
    OK(hipMemcpy2DToArray(level, 0, 0, counting(32), 32, 32, 4, hipMemcpyHostToDevice));
    OK(hipBindTextureToMipmappedArray(&plane_reference, mipmaps[0], &format));
    FAILS(hipTexRefSetMipmappedArray(&plane_reference, mipmaps[1], HIP_TRSA_OVERRIDE_FORMAT), hipErrorNotSupported);
    OK(hipTexRefGetMipMappedArray(&read, &plane_reference));
    REQUIRE(read == mipmaps[0]);
    CHECK_EQUAL(read_reference(true, 3.5F, 2.5F), 19);
    OK(hipUnbindTexture(plane_reference));
    for (hipMipmappedArray_t mipmap : mipmaps)
        OK(hipFreeMipmappedArray(mipmap));
}

template <class T, class... Coordinates>
static T run_reader(hipModule_t module, const char *name, Coordinates... coordinates)
{
    hipFunction_t function = nullptr;
    T *out = static_cast<T *>(pinned_buffer(sizeof(T)));
    void *arguments[] = {static_cast<void *>(&out), &coordinates...};
    OK(hipModuleGetFunction(&function, module, name));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(hipDeviceSynchronize());
    return *out;
}

CASE(references_of_a_module_are_bound,
     "hipModuleGetTexRef hipTexRefSetArray hipTexRefSetAddress hipTexRefSetAddress2D hipTexRefGetAddress", AMD_ONLY)
{
    hipArray_t array = counting_array(8, 4, 0).res.array.array;
    hipModule_t module = nullptr;
    textureReference *image = nullptr;
    textureReference *words = nullptr;
    OK(hipModuleLoad(&module, built_file_path("features.bundle")));
    FAILS(hipModuleGetTexRef(&image, module, "missing"), hipErrorNotFound);
    OK(hipModuleGetTexRef(&image, module, "module_image"));
    OK(hipModuleGetTexRef(&words, module, "module_words"));
    OK(hipTexRefSetFlags(image, 0));
    OK(hipTexRefSetFormat(image, HIP_AD_FORMAT_FLOAT, 1));
    OK(hipTexRefSetArray(image, array, HIP_TRSA_OVERRIDE_FORMAT));
    REQUIRE(image->textureObject != nullptr);
    CHECK_EQUAL(run_reader<float>(module, "read_image", 3.5F, 2.5F), 19);
    HIP_ARRAY_DESCRIPTOR rows = {50, 3, HIP_AD_FORMAT_FLOAT, 1};
    OK(hipTexRefSetAddress2D(image, &rows, device_copy_of(counting(200), 800), 256));
    CHECK_EQUAL(run_reader<float>(module, "read_image", 3.5F, 2.5F), 131);

    void *memory = device_copy_of(counting<int>(100), 400);
    hipDeviceptr_t bound = nullptr;
    size_t offset = 0;
    OK(hipTexRefSetFormat(words, HIP_AD_FORMAT_SIGNED_INT32, 1));
    OK(hipTexRefSetFlags(words, HIP_TRSF_READ_AS_INTEGER));
    OK(hipTexRefSetAddress(&offset, words, memory, 400));
    OK(hipTexRefGetAddress(&bound, words));
    REQUIRE(bound == memory);
    CHECK_EQUAL(run_reader<int>(module, "read_word", 77), 77);
    OK(hipModuleUnload(module));
}

CASE(references_keep_their_settings,
     "hipTexRefSetAddressMode hipTexRefGetAddressMode hipTexRefSetFilterMode hipTexRefGetFilterMode hipTexRefSetFlags "
     "hipTexRefGetFlags hipTexRefSetFormat hipTexRefGetFormat hipTexRefSetMaxAnisotropy hipTexRefGetMaxAnisotropy "
     "hipTexRefSetMipmapFilterMode hipTexRefGetMipmapFilterMode hipTexRefSetMipmapLevelBias "
     "hipTexRefGetMipmapLevelBias hipTexRefSetMipmapLevelClamp hipTexRefGetMipmapLevelClamp",
     AMD_ONLY)
{
    need_images();
    textureReference reference = {};
    OK(hipTexRefSetAddressMode(&reference, 1, hipAddressModeMirror));
    OK(hipTexRefSetFilterMode(&reference, hipFilterModeLinear));
    OK(hipTexRefSetFlags(&reference, HIP_TRSF_NORMALIZED_COORDINATES));
    OK(hipTexRefSetFormat(&reference, HIP_AD_FORMAT_HALF, 2));
    OK(hipTexRefSetMaxAnisotropy(&reference, 4));
    OK(hipTexRefSetMipmapFilterMode(&reference, hipFilterModeLinear));
    OK(hipTexRefSetMipmapLevelBias(&reference, 2));
    OK(hipTexRefSetMipmapLevelClamp(&reference, 3, 5));

    hipTextureAddressMode mode = hipAddressModeWrap;
    hipTextureFilterMode filters[2] = {};
    hipArray_Format format = HIP_AD_FORMAT_FLOAT;
    unsigned flags = 0;
    int channels = 0;
    int anisotropy = 0;
    float levels[3] = {};
    SUCCEEDS(hipTexRefGetAddressMode(&mode, &reference, 1));
    SUCCEEDS(hipTexRefGetFilterMode(filters, &reference));
    SUCCEEDS(hipTexRefGetFlags(&flags, &reference));
    SUCCEEDS(hipTexRefGetFormat(&format, &channels, &reference));
    SUCCEEDS(hipTexRefGetMaxAnisotropy(&anisotropy, &reference));
    SUCCEEDS(hipTexRefGetMipmapFilterMode(filters + 1, &reference));
    SUCCEEDS(hipTexRefGetMipmapLevelBias(levels, &reference));
    SUCCEEDS(hipTexRefGetMipmapLevelClamp(levels + 1, levels + 2, &reference));
    CHECK(mode == hipAddressModeMirror && filters[0] == hipFilterModeLinear &&
          flags == HIP_TRSF_NORMALIZED_COORDINATES);
    CHECK(format == HIP_AD_FORMAT_HALF && channels == 2 && anisotropy == 4);
    CHECK(filters[1] == hipFilterModeLinear && levels[0] == 2 && levels[1] == 3 && levels[2] == 5);
}
#endif
