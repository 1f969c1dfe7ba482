/* Two functions took other parameters in 2016. Both forms compile, in C and C++, and call today's binary interface. */
#pragma once

/* The form without a kernel sets the preference of all kernels. */
static inline hipError_t libhip_set_cache_config_2016(hipFuncCache_t config)
{
    return hipDeviceSetCacheConfig(config);
}

/* The first device on the PCI bus with this number. hipErrorInvalidValue if there is none. */
static inline hipError_t libhip_device_on_bus_2016(int *device, const int *bus)
{
    int count = 0;
    hipError_t error = hipGetDeviceCount(&count);

    for (int candidate = 0; device && bus && error == hipSuccess && candidate < count; candidate++) {
        int candidate_bus = 0;

        error = hipDeviceGetAttribute(&candidate_bus, hipDeviceAttributePciBusId, candidate);
        if (error == hipSuccess && candidate_bus == *bus) {
            *device = candidate;
            return hipSuccess;
        }
    }
    /* The library refuses an empty address, and so the failure also reaches hipGetLastError(). */
    return error != hipSuccess ? error : hipDeviceGetByPCIBusId(device, "");
}

#ifdef __cplusplus

/* Templates, so that a null argument and the address of the function still mean today's form. */
template <class = void> static inline hipError_t hipFuncSetCacheConfig(hipFuncCache_t config)
{
    return libhip_set_cache_config_2016(config);
}

template <class = void> static inline hipError_t hipDeviceGetByPCIBusId(int *device, const int *bus)
{
    return libhip_device_on_bus_2016(device, bus);
}

#else

#define LIBHIP_BY_ARGUMENT_COUNT(first, second, function, ...) function
#define hipFuncSetCacheConfig(...)                                                                                     \
    LIBHIP_BY_ARGUMENT_COUNT(__VA_ARGS__, (hipFuncSetCacheConfig), libhip_set_cache_config_2016, )(__VA_ARGS__)

#define hipDeviceGetByPCIBusId(device, address)                                                                        \
    __extension__ _Generic((address),                                                                                  \
        int *: libhip_device_on_bus_2016,                                                                              \
        const int *: libhip_device_on_bus_2016,                                                                        \
        default: hipDeviceGetByPCIBusId)(device, address)

#endif
