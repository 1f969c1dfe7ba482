/*
 * Fills and copies on a GPU for which the library has no kernels. This program stands between libhip and ROCr in two
 * functions: it gives the GPU a name that no compiler knows, and counts what is sent to it.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hsa/hsa_ext_amd.h>
#include <string.h>

#define SIZE ((size_t)6 << 20)
#define BACKGROUND 0x11

static size_t copies;
static size_t bytes_from_host;
static unsigned char expected[SIZE];

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    hsa_status_t status = ((__typeof__(&hsa_isa_get_info_alt))dlsym(RTLD_NEXT, __func__))(isa, attribute, value);

    if (status == HSA_STATUS_SUCCESS && attribute == HSA_ISA_INFO_NAME)
        strstr(value, "gfx")[strlen("gfx")] = '2';
    return status;
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src, hsa_agent_t src_agent,
                                       size_t size, uint32_t num_dep_signals, const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal)
{
    hsa_device_type_t source = HSA_DEVICE_TYPE_GPU;

    ((__typeof__(&hsa_agent_get_info))dlsym(RTLD_NEXT, "hsa_agent_get_info"))(src_agent, HSA_AGENT_INFO_DEVICE,
                                                                              &source);
    copies++;
    bytes_from_host += source == HSA_DEVICE_TYPE_CPU ? size : 0;
    return ((__typeof__(&hsa_amd_memory_async_copy))dlsym(RTLD_NEXT, __func__))(
        dst, dst_agent, src, src_agent, size, num_dep_signals, dep_signals, completion_signal);
}

static unsigned char *with_background(bool pinned)
{
    void *memory = NULL;

    assert_int_equal(pinned ? hipHostMalloc(&memory, SIZE, 0) : hipMalloc(&memory, SIZE), hipSuccess);
    assert_int_equal(hipMemcpy(memory, memset(expected, BACKGROUND, SIZE), SIZE, hipMemcpyDefault), hipSuccess);
    copies = bytes_from_host = 0;
    return memory;
}

static void expect(size_t offset, const void *element, size_t element_size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(expected + offset + i * element_size, element, element_size);
}

static void check_and_free(void *memory, bool pinned)
{
    static unsigned char found[SIZE];

    assert_int_equal(hipMemcpy(found, memory, SIZE, hipMemcpyDefault), hipSuccess);
    assert_int_equal(memcmp(found, expected, SIZE), 0);
    assert_int_equal(pinned ? hipHostFree(memory) : hipFree(memory), hipSuccess);
}

static void the_gpu_does_the_work_of_a_large_fill(void **state)
{
    unsigned char *memory = with_background(false);
    const int word = 0x01020304;

    (void)state;
    assert_int_equal(hipMemsetD32(memory + 4, word, SIZE / 4 - 3), hipSuccess);
    assert_in_range(copies, 1, 16);
    assert_in_range(bytes_from_host, 1, 64 << 10);
    expect(4, &word, sizeof(word), SIZE / 4 - 3);
    check_and_free(memory, false);
}

static void fills_of_any_size_and_shape(void **state)
{
    const unsigned short half = 0xa1b2;

    (void)state;
    for (int pinned = 0; pinned < 2; pinned++) {
        unsigned char *memory = with_background(pinned);
        size_t at = 2;
        for (size_t count = 1; count < 100000; at += 2 * count + 2, count = 3 * count + 2) {
            assert_int_equal(hipMemsetD16(memory + at, half, count), hipSuccess);
            expect(at, &half, sizeof(half), count);
        }

        assert_int_equal(hipMemset2D(memory + at, 33, 7, 33, 999), hipSuccess);
        memset(expected + at, 7, (size_t)33 * 999);
        at += 40001;
        assert_int_equal(hipMemset3D((hipPitchedPtr){memory + at, 5003, 5003, 4}, 9, (hipExtent){5001, 3, 2}),
                         hipSuccess);
        for (size_t row = 0; row < 7; row++)
            memset(expected + at + row * 5003, 9, row == 3 ? 0 : 5001);
        check_and_free(memory, pinned);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_does_the_work_of_a_large_fill),
        cmocka_unit_test(fills_of_any_size_and_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
