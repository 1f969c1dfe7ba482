/*
 * Two functions took other parameters in 2016. Both forms compile, in C and C++, and call today's binary interface.
 *
 * Today's programs also declare these functions, take their addresses and types, and call them through members of the
 * same names. Each compiler and language gets the way of adding the old form that disturbs the fewest of those uses.
 */
#pragma once

/* The form without a kernel sets the preference of all kernels. */
static inline hipError_t libhip_set_cache_config_2016(hipFuncCache_t config)
{
    return hipDeviceSetCacheConfig(config);
}

#define LIBHIP_PCI_ADDRESS_BYTES 32

/*
 * The address of the first device on the PCI bus with this number. If no device is on that bus the address is empty,
 * and the library refuses it.
 */
static inline const char *libhip_address_on_bus(char *address, const int *bus)
{
    int count = 0;

    for (int device = 0; bus && hipGetDeviceCount(&count) == hipSuccess && device < count; device++) {
        int own_bus = 0;
        if (hipDeviceGetAttribute(&own_bus, hipDeviceAttributePciBusId, device) == hipSuccess && own_bus == *bus &&
            hipDeviceGetPCIBusId(address, LIBHIP_PCI_ADDRESS_BYTES, device) == hipSuccess)
            return address;
    }
    return "";
}

static inline hipError_t libhip_device_on_bus_2016(int *device, const int *bus)
{
    char address[LIBHIP_PCI_ADDRESS_BYTES];
    return hipDeviceGetByPCIBusId(device, libhip_address_on_bus(address, bus));
}

#if defined(__cplusplus) && defined(__clang__) && !defined(__NVCC__)

/* A function with a parameter of pass_object_size has no address, so the name alone still means today's function. */
static inline hipError_t hipFuncSetCacheConfig(hipFuncCache_t config,
                                               const void *const __attribute__((pass_object_size(0))) = nullptr)
{
    return libhip_set_cache_config_2016(config);
}

static inline hipError_t hipDeviceGetByPCIBusId(int *const device __attribute__((pass_object_size(0))), const int *bus)
{
    return libhip_device_on_bus_2016(device, bus);
}

#elif defined(__cplusplus)

/*
 * A name with :: in front does not see into this namespace, and so still means today's function. The old forms are
 * templates, so a call with a null argument also chooses today's function.
 */
namespace libhip_2016
{
template <class = void> static inline hipError_t hipFuncSetCacheConfig(hipFuncCache_t config)
{
    return libhip_set_cache_config_2016(config);
}

template <class = void> static inline hipError_t hipDeviceGetByPCIBusId(int *device, const int *bus)
{
    return libhip_device_on_bus_2016(device, bus);
}
} // namespace libhip_2016
using namespace libhip_2016;

#else

/* With today's two arguments this expands to what was written. */
#define LIBHIP_BY_ARGUMENT_COUNT(first, second, function, ...) function
#define hipFuncSetCacheConfig(...)                                                                                     \
    LIBHIP_BY_ARGUMENT_COUNT(__VA_ARGS__, hipFuncSetCacheConfig, libhip_set_cache_config_2016, )(__VA_ARGS__)

static inline const char *libhip_address_as_given(char *unused, const char *address)
{
    (void)unused;
    return address;
}

/* Only the argument changes, so a call through a member of this name works too. */
#define hipDeviceGetByPCIBusId(device, address)                                                                        \
    hipDeviceGetByPCIBusId(device, __extension__ _Generic((address),                                                   \
                               int *: libhip_address_on_bus,                                                           \
                               const int *: libhip_address_on_bus,                                                     \
                               default: libhip_address_as_given)((char[LIBHIP_PCI_ADDRESS_BYTES]){0}, address))

#endif
