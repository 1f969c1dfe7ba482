// The texture and surface functions that take a level, gradients or a layer, and gathering.
#include "fixture.hpp"

// Three layers of 4 by 4 floats, each the number of its place. With no layers, the first of them. Of another `kind`,
// the layers make a volume.
struct Counting {
    hipArray_t array = nullptr;
    hipTextureObject_t texture = {};
    hipSurfaceObject_t surface = {};

    Counting(size_t layers, bool is_normalized, unsigned kind = hipArrayLayered)
    {
        float values[48];
        for (int i = 0; i < 48; i++)
            values[i] = static_cast<float>(i);
        hipChannelFormatDesc format = hipCreateChannelDesc<float>();
        CHECK(hipMalloc3DArray(&array, &format, make_hipExtent(4, 4, layers),
                               hipArraySurfaceLoadStore | (layers ? kind : 0)));
        hipMemcpy3DParms copy = {};
        copy.srcPtr = make_hipPitchedPtr(values, 4 * sizeof(float), 4, 4);
        copy.dstArray = array;
        copy.extent = make_hipExtent(4, 4, layers ? layers : 1);
        copy.kind = hipMemcpyHostToDevice;
        CHECK(hipMemcpy3D(&copy));
        hipResourceDesc resource = {};
        resource.resType = hipResourceTypeArray;
        resource.res.array.array = array;
        hipTextureDesc sampling = {};
        sampling.addressMode[0] = sampling.addressMode[1] = sampling.addressMode[2] = hipAddressModeClamp;
        sampling.normalizedCoords = is_normalized;
        CHECK(hipCreateTextureObject(&texture, &resource, &sampling, nullptr));
        CHECK(hipCreateSurfaceObject(&surface, &resource));
    }
    ~Counting()
    {
        CHECK(hipDestroySurfaceObject(surface));
        CHECK(hipDestroyTextureObject(texture));
        CHECK(hipFreeArray(array));
    }
};

__global__ void sample_forms(float *out, hipTextureObject_t plane, hipTextureObject_t normalized,
                             hipTextureObject_t layers, hipSurfaceObject_t surface)
{
    const int zero = static_cast<int>(threadIdx.x * blockIdx.x);
    const float2 flat = make_float2(out[0], out[1]);
    *out++ = tex2DLod<float>(normalized, 0.6F, 0.3F, 0);
    *out++ = tex2DGrad<float>(normalized, 0.9F, 0.6F, flat, flat);
    *out++ = tex2DLayeredLod<float>(layers, 0.1F, 0.3F, 1, 0);
    *out++ = tex2DLayeredGrad<float>(layers, 0.3F, 0.1F, 2, flat, flat);
    *reinterpret_cast<float4 *>(out) = tex2Dgather<float4>(plane, 1.7F, 2.2F, 0);
    *reinterpret_cast<float4 *>(out + 4) = tex2Dgather<float4>(normalized, 0.95F, 0.3F, 0);
    surf2DLayeredread(&out[8], surface, 3 * sizeof(float), 1, 1 + zero);
    surf2DLayeredwrite(-1.0F, surface, 2 * sizeof(float), 3, 2 + zero);
}

__global__ void read_written(float *out, hipTextureObject_t layers)
{
    *out = tex2DLayered<float>(layers, 0.6F, 0.9F, 2);
}

static void need_textures()
{
    int has_images = 1;
#ifdef __HIP_PLATFORM_AMD__
    CHECK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, 0));
#endif
    if (!has_images)
        case_skip("this GPU has no textures");
}

TEST_CASE(texture_forms)
{
    const float expected[] = {6, 11, 20, 33, 9, 10, 6, 5, 7, 7, 3, 3, 23, -1};
    Array<float> results(14);
    need_textures();
    Counting plane(0, false), normalized(0, true), layers(3, true);
    sample_forms<<<1, 1>>>(results.upload(), plane.texture, normalized.texture, layers.texture, layers.surface);
    read_written<<<1, 1>>>(results.device() + 13, layers.texture);
    results.download();
    harness_expect_equal("texels", results.data(), expected, 14, sizeof(float));
}

// Each coordinate lies within 1/1000 of a texel below the next one.
__global__ void sample_near_edges(float *out, hipTextureObject_t plane, hipTextureObject_t layers,
                                  hipTextureObject_t volume)
{
    const float x = 1.999F / 4, y = 2.999F / 4;
    *out++ = tex2D<float>(plane, x, y);
    *out++ = tex2DLod<float>(plane, x, y, 0);
    *out++ = tex2DGrad<float>(plane, x, y, make_float2(0, 0), make_float2(0, 0));
    *out++ = tex2DLayered<float>(layers, x, y, 2);
    *out++ = tex3D<float>(volume, x, y, 1.999F / 3);
}

TEST_CASE(nearest_texel_by_normalized_coordinates)
{
    const float expected[] = {9, 9, 9, 41, 25};
    Array<float> results(5);
    need_textures();
    Counting plane(0, true), layers(3, true), volume(3, true, hipArrayDefault);
    sample_near_edges<<<1, 1>>>(results.upload(), plane.texture, layers.texture, volume.texture);
    results.download();
    harness_expect_equal("texels", results.data(), expected, 5, sizeof(float));
}
