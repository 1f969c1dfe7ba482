/* What the texture and surface functions share: the descriptors behind a handle, and the formats of texels. */
#pragma once

#include "../hip_runtime_api.h"
#include "../hip_vector_types.h"
#include "base.h"
#include "features.h"

namespace libhip
{
namespace image
{

typedef float Texel __attribute__((ext_vector_type(4)));
typedef int Words4 __attribute__((ext_vector_type(4)));
typedef int Words8 __attribute__((ext_vector_type(8)));

/* What the handle of a texture or surface points to. */
struct Descriptors {
    int image[HIP_IMAGE_OBJECT_SIZE_DWORD];
    int sampler[HIP_SAMPLER_OBJECT_SIZE_DWORD];
};

#define LIBHIP_SPREAD(...) __VA_ARGS__

enum {
    ALL_CHANNELS = 15
};

#ifdef __HIP_NO_IMAGE_SUPPORT
#define LIBHIP_IMAGE(type, instruction) (__builtin_trap(), (void)sizeof(decltype(instruction) *), type())
#else
#define LIBHIP_IMAGE(type, instruction) (instruction)
#endif

template <class Words> LIBHIP_DEVICE Words words_at(const void *handle, size_t offset)
{
    typedef Words Unaligned __attribute__((aligned(16)));
    return *(const __attribute__((address_space(4))) Unaligned *)((uintptr_t)handle + offset);
}

LIBHIP_DEVICE Words8 image_of(const void *handle)
{
    return words_at<Words8>(handle, offsetof(Descriptors, image));
}

LIBHIP_DEVICE Words4 sampler_of(const void *handle)
{
    return words_at<Words4>(handle, offsetof(Descriptors, sampler));
}

/*
 * The hardware rounds a coordinate to 1/256 before it picks the nearest element, so 0.999 would read element 1. This
 * adjusts the coordinate to prevent that. A normalized one moves to the centre of its element, which is known for
 * level 0 only. The runtime puts the width into word 10 of the image, since each family packs it differently.
 */
LIBHIP_DEVICE float settle(const void *handle, int axis, float coordinate, float level)
{
    Words4 sampler = sampler_of(handle);
    bool counts_elements = sampler.x >> 15 & 1;
    bool filters = sampler.z >> 20 & 3;
    if (filters || (!counts_elements && level != 0))
        return coordinate;
    if (counts_elements)
        return __builtin_floorf(coordinate);
    Words8 image = image_of(handle);
    float size = static_cast<float>(axis == 0   ? words_at<Words4>(handle, sizeof(image))[2]
                                    : axis == 1 ? (image[2] >> 14 & 0x3fff) + 1
                                                : (image[4] & 0x1fff) + 1);
    return (__builtin_floorf(coordinate * size) + 0.5F) / size;
}

/* A channel arrives as 32 bits: a float, or an integer that has been widened. */
template <class Channel> struct Wide {
    typedef int type;
};
template <> struct Wide<float> {
    typedef float type;
};

/* The first overload is chosen for vector types, which are recognized by their member x. */
template <class T, class Channel = decltype(T::x)> Channel channel_of(int);
template <class T> T channel_of(long);

template <class T> struct Channels {
    typedef decltype(channel_of<T>(0)) Channel;
    static_assert(IsBuiltinNumber<Channel>::value && sizeof(Channel) <= 4,
                  "a channel is a float or an integer of up to 32 bits: read halves as floats");
    Channel values[sizeof(T) / sizeof(Channel)];
};

template <class T> LIBHIP_DEVICE T from_texel(Texel texel)
{
    typedef typename Channels<T>::Channel Channel;
    Channels<T> channels;
    for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
        channels.values[i] = static_cast<Channel>(bit_cast<typename Wide<Channel>::type, float>(texel[i]));
    return bit_cast<T>(channels);
}

template <class T> LIBHIP_DEVICE Texel to_texel(T value)
{
    typedef typename Channels<T>::Channel Channel;
    Channels<T> channels = bit_cast<Channels<T>>(value);
    Texel texel = {};
    for (unsigned i = 0; i < sizeof(T) / sizeof(Channel); i++)
        texel[i] = bit_cast<float>(static_cast<typename Wide<Channel>::type>(channels.values[i]));
    return texel;
}

/* The type that a texture reference gives: its element's type, or as many floats as that has channels. */
template <class T, hipTextureReadMode Mode, size_t Count = sizeof(T) / sizeof(typename Channels<T>::Channel)>
struct Read {
    typedef T type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 1> {
    typedef float type;
};
template <class T> struct Read<HIP_vector_type<T, 1>, hipReadModeNormalizedFloat, 1> {
    typedef float1 type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 2> {
    typedef float2 type;
};
template <class T> struct Read<T, hipReadModeNormalizedFloat, 4> {
    typedef float4 type;
};

} // namespace image
} // namespace libhip
