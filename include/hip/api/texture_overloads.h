/* The C++ side of textures: formats from types, and references as typed global variables. */
#pragma once

namespace libhip
{

/* The width and kind of one channel. A type that is no number has none. */
template <class T> struct channel {
    static constexpr int bits = 0;
    static constexpr hipChannelFormatKind kind = hipChannelFormatKindNone;
};

#define LIBHIP_CHANNEL(type, its_kind)                                                                                 \
    template <> struct channel<type> {                                                                                 \
        static constexpr int bits = 8 * sizeof(type);                                                                  \
        static constexpr hipChannelFormatKind kind = hipChannelFormatKind##its_kind;                                   \
    }
LIBHIP_CHANNEL(char, Signed);
LIBHIP_CHANNEL(signed char, Signed);
LIBHIP_CHANNEL(unsigned char, Unsigned);
LIBHIP_CHANNEL(short, Signed);
LIBHIP_CHANNEL(unsigned short, Unsigned);
LIBHIP_CHANNEL(int, Signed);
LIBHIP_CHANNEL(unsigned, Unsigned);
LIBHIP_CHANNEL(float, Float);
#undef LIBHIP_CHANNEL

inline hipChannelFormatDesc channels(int count, int bits, hipChannelFormatKind kind)
{
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

/* This overload is chosen for vector types, which are recognized by their member x. */
template <class T, class Element = decltype(T::x)> inline hipChannelFormatDesc format_of(int)
{
    return channels(sizeof(T) / sizeof(Element), channel<Element>::bits, channel<Element>::kind);
}

template <class T> inline hipChannelFormatDesc format_of(long)
{
    return channels(1, channel<T>::bits, channel<T>::kind);
}

} // namespace libhip

/* The format of a number of up to 32 bits, or of a vector of them. */
template <class T> static inline hipChannelFormatDesc hipCreateChannelDesc()
{
    return libhip::format_of<T>(0);
}

static inline hipChannelFormatDesc hipCreateChannelDescHalf()
{
    return libhip::channels(1, 16, hipChannelFormatKindFloat);
}

static inline hipChannelFormatDesc hipCreateChannelDescHalf1()
{
    return hipCreateChannelDescHalf();
}

static inline hipChannelFormatDesc hipCreateChannelDescHalf2()
{
    return libhip::channels(2, 16, hipChannelFormatKindFloat);
}

static inline hipChannelFormatDesc hipCreateChannelDescHalf4()
{
    return libhip::channels(4, 16, hipChannelFormatKindFloat);
}

/*
 * With this attribute the compiler gives a global texture a copy on the device, and registers the host's variable under
 * that copy's name.
 */
#ifdef __HIP__
#define LIBHIP_TEXTURE_TYPE __attribute__((device_builtin_texture_type))
#else
#define LIBHIP_TEXTURE_TYPE
#endif

template <class T, int Type = hipTextureType1D, hipTextureReadMode Mode = hipReadModeElementType>
struct LIBHIP_TEXTURE_TYPE texture : textureReference {
    texture(int normalized_coordinates = 0, hipTextureFilterMode filter = hipFilterModePoint,
            hipTextureAddressMode address = hipAddressModeClamp,
            hipChannelFormatDesc element = hipCreateChannelDesc<T>())
        : textureReference()
    {
        normalized = normalized_coordinates;
        readMode = Mode;
        filterMode = filter;
        addressMode[0] = addressMode[1] = addressMode[2] = address;
        channelDesc = element;
    }
};

/* The functions of texture.h, taking the variable itself. Without a format they use its own, or the array's. */
static inline hipError_t hipBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                        const hipChannelFormatDesc &format, size_t size = UINT32_MAX)
{
    return hipBindTexture(offset, &reference, pointer, &format, size);
}

static inline hipError_t hipBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                        size_t size = UINT32_MAX)
{
    return hipBindTexture(offset, reference, pointer, reference.channelDesc, size);
}

static inline hipError_t hipBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer,
                                          const hipChannelFormatDesc &format, size_t width, size_t height, size_t pitch)
{
    return hipBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}

static inline hipError_t hipBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer,
                                          size_t width, size_t height, size_t pitch)
{
    return hipBindTexture2D(offset, reference, pointer, reference.channelDesc, width, height, pitch);
}

static inline hipError_t hipBindTextureToArray(const textureReference &reference, hipArray_const_t array,
                                               const hipChannelFormatDesc &format)
{
    return hipBindTextureToArray(&reference, array, &format);
}

static inline hipError_t hipBindTextureToArray(const textureReference &reference, hipArray_const_t array)
{
    hipChannelFormatDesc format;
    hipError_t error = hipGetChannelDesc(&format, array);

    return error != hipSuccess ? error : hipBindTextureToArray(reference, array, format);
}

static inline hipError_t hipBindTextureToMipmappedArray(const textureReference &reference,
                                                        hipMipmappedArray_const_t mipmap,
                                                        const hipChannelFormatDesc &format)
{
    return hipBindTextureToMipmappedArray(&reference, mipmap, &format);
}

static inline hipError_t hipBindTextureToMipmappedArray(const textureReference &reference,
                                                        hipMipmappedArray_const_t mipmap)
{
    return mipmap ? hipBindTextureToMipmappedArray(reference, mipmap, mipmap->desc) : hipErrorInvalidValue;
}

static inline hipError_t hipUnbindTexture(const textureReference &reference)
{
    return hipUnbindTexture(&reference);
}
