/* Built with Debian 12's own headers, and run on our libamdhip64.so.5 and on AMD's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <hip/hip_runtime_api.h>

#if defined(LIBHIP_HEADERS) || HIP_VERSION_MAJOR != 5
#error "these are not AMD's headers of HIP 5"
#endif

#define OK(call) assert_int_equal(call, hipSuccess)

static void flags_have_their_old_numbers(void **state)
{
    (void)state;
    OK(hipSetDeviceFlags(hipDeviceLmemResizeToMax));
    OK(hipSetDeviceFlags(hipDeviceScheduleAuto));
}

/* Covers: hipGetDevicePropertiesR0000 hipChooseDeviceR0000 */
static void properties_fill_the_old_struct_and_no_more(void **state)
{
    struct {
        hipDeviceProp_t properties;
        unsigned char after[1024];
    } room;
    int wave = 0, device = -1;

    (void)state;
    memset(&room, 0xee, sizeof(room));
    OK(hipGetDeviceProperties(&room.properties, 0));
    OK(hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, 0));
    assert_int_equal(room.properties.warpSize, wave);
    assert_memory_equal(room.properties.gcnArchName, "gfx", 3);
    for (size_t i = 0; i < sizeof(room.after); i++)
        assert_int_equal(room.after[i], 0xee);
    OK(hipChooseDevice(&device, &room.properties));
    assert_true(device >= 0);
}

static void pointers_have_the_old_types(void **state)
{
    hipPointerAttribute_t attributes;
    hipPointer_attribute which = HIP_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 99;
    void *device, *host, *values[] = {&type};

    (void)state;
    OK(hipMalloc(&device, 64));
    OK(hipHostMalloc(&host, 64, 0));
    OK(hipPointerGetAttributes(&attributes, device));
    assert_int_equal(attributes.memoryType, hipMemoryTypeDevice);
    OK(hipPointerGetAttributes(&attributes, host));
    assert_int_equal(attributes.memoryType, hipMemoryTypeHost);
    assert_int_equal(hipPointerGetAttributes(&attributes, &type), hipErrorInvalidValue);
    OK(hipPointerGetAttribute(&type, which, device));
    assert_int_equal(type, hipMemoryTypeDevice);
    OK(hipDrvPointerGetAttributes(1, &which, values, host));
    assert_int_equal(type, hipMemoryTypeHost);
    OK(hipFree(device));
    OK(hipHostFree(host));
}

/* A box goes from the middle of a host block to the device, and its second slice comes back as a rectangle. */
static void driver_copies_take_the_old_structs(void **state)
{
    unsigned char block[4][8][16], rectangle[3][4] = {{0}};
    void *device;

    (void)state;
    for (size_t i = 0; i < sizeof(block); i++)
        ((unsigned char *)block)[i] = (unsigned char)(i % 251);
    OK(hipMalloc(&device, 1024));
    OK(hipDrvMemcpy3D(&(HIP_MEMCPY3D){
        .srcXInBytes = 4,
        .srcY = 2,
        .srcZ = 1,
        .srcMemoryType = hipMemoryTypeHost,
        .srcHost = block,
        .srcPitch = 16,
        .srcHeight = 8,
        .dstMemoryType = hipMemoryTypeDevice,
        .dstDevice = device,
        .dstPitch = 32,
        .dstHeight = 5,
        .WidthInBytes = 4,
        .Height = 3,
        .Depth = 2,
    }));
    OK(hipMemcpyParam2D(&(hip_Memcpy2D){
        .srcY = 5,
        .srcMemoryType = hipMemoryTypeDevice,
        .srcDevice = device,
        .srcPitch = 32,
        .dstMemoryType = hipMemoryTypeHost,
        .dstHost = rectangle,
        .dstPitch = 4,
        .WidthInBytes = 4,
        .Height = 3,
    }));
    for (int y = 0; y < 3; y++)
        assert_memory_equal(rectangle[y], &block[2][2 + y][4], 4);
    OK(hipFree(device));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_have_their_old_numbers),
        cmocka_unit_test(properties_fill_the_old_struct_and_no_more),
        cmocka_unit_test(pointers_have_the_old_types),
        cmocka_unit_test(driver_copies_take_the_old_structs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
