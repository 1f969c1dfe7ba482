/* One process, four libraries: what is made through one works through the others. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"

static void a_stream_and_memory_cross_libraries(void **state)
{
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    void *memory = NULL;
    unsigned flags = 0;
    unsigned char bytes[300] = {0};

    (void)state;
    assert_int_equal(FUNCTION(LIBHIP, hipStreamCreateWithFlags)(&stream, hipStreamNonBlocking), hipSuccess);
    assert_int_equal(FUNCTION(HIP_6, hipStreamGetFlags)(stream, &flags), hipSuccess);
    assert_int_equal(flags, hipStreamNonBlocking);

    assert_int_equal(FUNCTION(HIP_5, hipMalloc)(&memory, sizeof(bytes)), hipSuccess);
    assert_int_equal(FUNCTION(HIP_7, hipEventCreate)(&event), hipSuccess);
    assert_int_equal(FUNCTION(HIP_6, hipMemsetAsync)(memory, 0x5a, sizeof(bytes), stream), hipSuccess);
    assert_int_equal(FUNCTION(HIP_7, hipMemcpyAsync)(bytes, memory, sizeof(bytes), hipMemcpyDefault, stream),
                     hipSuccess);
    assert_int_equal(FUNCTION(HIP_5, hipEventRecord)(event, stream), hipSuccess);
    assert_int_equal(FUNCTION(LIBHIP, hipEventSynchronize)(event), hipSuccess);
    for (size_t i = 0; i < sizeof(bytes); i++)
        assert_int_equal(bytes[i], 0x5a);

    assert_int_equal(FUNCTION(HIP_6, hipEventDestroy)(event), hipSuccess);
    assert_int_equal(FUNCTION(LIBHIP, hipFree)(memory), hipSuccess);
    assert_int_equal(FUNCTION(HIP_6, hipStreamDestroy)(stream), hipSuccess);
    assert_int_equal(FUNCTION(LIBHIP, hipStreamQuery)(stream), hipErrorContextIsDestroyed);
}

static void each_library_describes_a_pointer_in_its_own_numbers(void **state)
{
    hipPointerAttribute_t attributes;
    void *memory = NULL;

    (void)state;
    assert_int_equal(FUNCTION(LIBHIP, hipMalloc)(&memory, 16), hipSuccess);
    assert_int_equal(FUNCTION(HIP_5, hipPointerGetAttributes)(&attributes, memory), hipSuccess);
    assert_int_equal(attributes.type, 1);
    assert_int_equal(FUNCTION(HIP_7, hipPointerGetAttributes)(&attributes, memory), hipSuccess);
    assert_int_equal(attributes.type, 2);
    assert_int_equal(FUNCTION(HIP_7, hipPointerGetAttributes)(&attributes, NULL), hipSuccess);
    assert_int_equal(attributes.type, hipMemoryTypeUnregistered);
    assert_int_equal(FUNCTION(LIBHIP, hipFree)(memory), hipSuccess);
}

/* As "HIP API 7.0 changes" in HIP's documentation says. */
static void null_pointers_are_accepted_from_hip_7_on(void **state)
{
    hipPointerAttribute_t attributes;

    (void)state;
    assert_int_equal(FUNCTION(HIP_5, hipPointerGetAttributes)(&attributes, NULL), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(HIP_6, hipPointerGetAttributes)(&attributes, NULL), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(LIBHIP, hipPointerGetAttributes)(&attributes, NULL), hipSuccess);
    assert_int_equal(FUNCTION(HIP_5, hipFreeAsync)(NULL, NULL), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(HIP_6, hipFreeAsync)(NULL, NULL), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(LIBHIP, hipFreeAsync)(NULL, NULL), hipSuccess);
}

/* AMD's 5.2.3, 6.3.3 and 7.2.4 all write 32 bits. */
static void only_our_own_library_writes_a_whole_size(void **state)
{
    const hipPointer_attribute size = HIP_POINTER_ATTRIBUTE_RANGE_SIZE;
    uint64_t values[7];
    void *memory = NULL;

    (void)state;
    memset(values, 0xff, sizeof(values));
    assert_int_equal(FUNCTION(LIBHIP, hipMalloc)(&memory, 0x300), hipSuccess);
    FUNCTION(LIBHIP, hipPointerGetAttribute)(&values[0], size, memory);
    FUNCTION(HIP_5, hipPointerGetAttribute)(&values[1], size, memory);
    FUNCTION(HIP_6, hipPointerGetAttribute)(&values[2], size, memory);
    FUNCTION(HIP_7, hipPointerGetAttribute)(&values[3], size, memory);
    FUNCTION(HIP_5, hipDrvPointerGetAttributes)(1, &(hipPointer_attribute){size}, &(void *){&values[4]}, memory);
    FUNCTION(HIP_6, hipDrvPointerGetAttributes)(1, &(hipPointer_attribute){size}, &(void *){&values[5]}, memory);
    FUNCTION(HIP_7, hipDrvPointerGetAttributes)(1, &(hipPointer_attribute){size}, &(void *){&values[6]}, memory);
    for (size_t i = 0; i < 7; i++)
        assert_int_equal(values[i], i == 0 ? 0x300 : 0xffffffff00000300);
    assert_int_equal(FUNCTION(LIBHIP, hipFree)(memory), hipSuccess);
}

static void no_compiler_is_mapped(void **state)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4400];
    int rocr = 0;

    (void)state;
    assert_non_null(maps);
    while (fgets(line, sizeof(line), maps)) {
        if (strstr(line, "/libLLVM") || strstr(line, "/libclang") || strstr(line, "/libamd_comgr"))
            fail_msg("%s", line);
        if (strstr(line, "[stack]"))
            assert_non_null(strstr(line, " rw-p "));
        rocr += strstr(line, "/libhsa-runtime64") != NULL;
    }
    fclose(maps);
    assert_true(rocr > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_and_memory_cross_libraries),
        cmocka_unit_test(each_library_describes_a_pointer_in_its_own_numbers),
        cmocka_unit_test(null_pointers_are_accepted_from_hip_7_on),
        cmocka_unit_test(only_our_own_library_writes_a_whole_size),
        cmocka_unit_test(no_compiler_is_mapped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
