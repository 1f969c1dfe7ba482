/* The exports that need no GPU, and the rules of each library. */
#include <math.h>

#include "api/undeclared.h"
#include "load.h"

static void each_library_reports_its_release(void **state)
{
    int version = 0;

    (void)state;
    assert_int_equal(FUNCTION(HIP_5, hipRuntimeGetVersion)(&version), hipSuccess);
    assert_int_equal(version / 100000, 502);
    assert_int_equal(FUNCTION(HIP_6, hipDriverGetVersion)(&version), hipSuccess);
    assert_int_equal(version / 100000, 604);
    assert_int_equal(FUNCTION(HIP_7, hipRuntimeGetVersion)(&version), hipSuccess);
    assert_int_equal(version / 100000, 716);
    assert_int_equal(FUNCTION(LIBHIP, hipRuntimeGetVersion)(&version), hipSuccess);
    assert_int_equal(version, HIP_VERSION);
}

static void check_last_error(const char *path, hipError_t after_a_success)
{
    __typeof__(hipRuntimeGetVersion) *call = symbol_in(path, "hipRuntimeGetVersion");
    __typeof__(hipGetLastError) *get = symbol_in(path, "hipGetLastError"),
                                *peek = symbol_in(path, "hipPeekAtLastError");
    int version;

    assert_int_equal(call(NULL), hipErrorInvalidValue);
    assert_int_equal(peek(), hipErrorInvalidValue);
    assert_int_equal(get(), hipErrorInvalidValue);
    assert_int_equal(get(), hipSuccess);

    call(NULL);
    assert_int_equal(call(&version), hipSuccess);
    assert_int_equal(peek(), after_a_success);
    assert_int_equal(get(), after_a_success);
    assert_int_equal(get(), hipSuccess);
}

static void each_library_has_its_rule_for_the_last_error(void **state)
{
    (void)state;
    check_last_error(LIBRARY_FOLDER "/" HIP_5, hipSuccess);
    check_last_error(LIBRARY_FOLDER "/" HIP_6, hipSuccess);
    check_last_error(LIBRARY_FOLDER "/" HIP_7, hipErrorInvalidValue);
    check_last_error(LIBRARY_FOLDER "/" LIBHIP, hipErrorInvalidValue);
}

/* Covers: hipExtGetLastError */
static void the_older_rule_stays_within_reach(void **state)
{
    int version;

    (void)state;
    FUNCTION(HIP_7, hipRuntimeGetVersion)(NULL);
    assert_int_equal(FUNCTION(HIP_7, hipExtGetLastError)(), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(HIP_7, hipExtGetLastError)(), hipSuccess);
    FUNCTION(HIP_7, hipRuntimeGetVersion)(NULL);
    FUNCTION(HIP_7, hipRuntimeGetVersion)(&version);
    assert_int_equal(FUNCTION(HIP_7, hipExtGetLastError)(), hipSuccess);
    assert_int_equal(FUNCTION(HIP_7, hipGetLastError)(), hipErrorInvalidValue);
}

/* Covers: hipDrvGetErrorName hipDrvGetErrorString */
static void errors_have_names_and_texts(void **state)
{
    const char *words = NULL;

    (void)state;
    assert_string_equal(FUNCTION(HIP_6, hipGetErrorString)(hipErrorOutOfMemory), "out of memory");
    assert_string_equal(FUNCTION(HIP_5, hipGetErrorString)(hipErrorOutOfMemory), "hipErrorOutOfMemory");
    assert_int_equal(FUNCTION(HIP_6, hipDrvGetErrorName)(hipErrorNotReady, &words), hipSuccess);
    assert_string_equal(words, "hipErrorNotReady");
    assert_int_equal(FUNCTION(HIP_6, hipDrvGetErrorString)(hipErrorOutOfMemory, &words), hipSuccess);
    assert_string_equal(words, "out of memory");
    assert_int_equal(FUNCTION(HIP_6, hipDrvGetErrorName)((hipError_t)998, &words), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(HIP_6, hipDrvGetErrorString)((hipError_t)998, &words), hipErrorInvalidValue);
    assert_int_equal(FUNCTION(HIP_6, hipDrvGetErrorName)(hipSuccess, NULL), hipErrorInvalidValue);
}

/* Covers: hipGetProcAddress */
static void functions_are_found_by_name_in_their_own_library(void **state)
{
    __typeof__(hipGetProcAddress) *find = FUNCTION(HIP_6, hipGetProcAddress);
    hipDriverProcAddressQueryResult status = HIP_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    void *found = NULL;

    (void)state;
    assert_int_equal(find("hipMalloc", &found, 600, 0, &status), hipSuccess);
    assert_int_equal(status, HIP_GET_PROC_ADDRESS_SUCCESS);
    assert_ptr_equal(found, FUNCTION(HIP_6, hipMalloc));
    assert_int_equal(FUNCTION(HIP_7, hipGetProcAddress)("hipMalloc", &found, 700, 0, NULL), hipSuccess);
    assert_ptr_equal(found, FUNCTION(HIP_7, hipMalloc));

    assert_int_equal(find("hipGetDeviceProperties", &found, 600, 0, NULL), hipSuccess);
    assert_ptr_equal(found, FUNCTION(HIP_6, hipGetDevicePropertiesR0600));
    assert_int_equal(find("hipChooseDevice", &found, 507, 0, NULL), hipSuccess);
    assert_ptr_equal(found, symbol_in(LIBRARY_FOLDER "/" HIP_6, "hipChooseDevice"));

    const char *others[] = {"", "hipNoSuchThing", "malloc", "api_hipGetErrorName", "hip_4.2"};
    for (size_t i = 0; i < sizeof(others) / sizeof(others[0]); i++) {
        assert_int_equal(find(others[i], &found, 600, 0, &status), hipErrorInvalidValue);
        assert_int_equal(status, HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    }
    assert_int_equal(find(NULL, &found, 600, 0, NULL), hipErrorInvalidValue);
    assert_int_equal(find("hipMalloc", NULL, 600, 0, NULL), hipErrorInvalidValue);
}

static void a_function_that_is_not_built_says_so(void **state)
{
    (void)state;
    assert_int_equal(FUNCTION(LIBHIP, hipGraphicsUnregisterResource)(NULL), hipErrorNotSupported);
    assert_int_equal(FUNCTION(LIBHIP, hipGetLastError)(), hipErrorNotSupported);
}

/* The value of a finite half, by the formula of IEEE 754. 0x7c00 gives 65536, from which values round to infinity. */
static float value_of_half(unsigned half)
{
    int exponent = (int)(half >> 10);

    return exponent ? ldexpf((float)(1024 + half % 1024), exponent - 25) : ldexpf((float)half, -24);
}

/* Covers: __gnu_f2h_ieee __gnu_h2f_ieee */
static void every_half_converts_and_every_tie_goes_to_even(void **state)
{
    __typeof__(__gnu_f2h_ieee) *to_half = FUNCTION(HIP_6, __gnu_f2h_ieee);
    __typeof__(__gnu_h2f_ieee) *to_float = FUNCTION(HIP_6, __gnu_h2f_ieee);

    (void)state;
    for (unsigned half = 0; half < 0x7c00; half++) {
        float value = value_of_half(half), tie = (value + value_of_half(half + 1)) / 2;

        assert_true(to_float(half) == value && to_float(half | 0x8000) == -value);
        assert_int_equal(to_half(value), half);
        assert_int_equal(to_half(-value), half | 0x8000);
        assert_int_equal(to_half(nextafterf(tie, 0)), half);
        assert_int_equal(to_half(tie), half + half % 2);
        assert_int_equal(to_half(nextafterf(tie, INFINITY)), half + 1);
    }
    assert_true(to_float(0xfc00) == -INFINITY && isnan(to_float(0x7c01)) && isnan(to_float(to_half(NAN))));
    assert_int_equal(to_half(1e30F), 0x7c00);
    assert_int_equal(to_half(-INFINITY), 0xfc00);
    assert_int_equal(to_half(1e-40F), 0);
}

/* Covers: amd_dbgapi_get_build_id amd_dbgapi_get_build_name amd_dbgapi_get_git_hash hipCreateChannelDesc */
static void the_small_exports_answer(void **state)
{
    hipChannelFormatDesc format = FUNCTION(HIP_6, hipCreateChannelDesc)(8, 16, 24, 32, hipChannelFormatKindFloat);

    (void)state;
    assert_true(format.x == 8 && format.y == 16 && format.z == 24 && format.w == 32 &&
                format.f == hipChannelFormatKindFloat);
    assert_string_equal(FUNCTION(HIP_6, amd_dbgapi_get_build_name)(), "libhip " LIBHIP_VERSION);
    assert_string_equal(FUNCTION(HIP_6, amd_dbgapi_get_git_hash)(), HIP_VERSION_GITHASH);
    assert_int_equal(FUNCTION(HIP_6, amd_dbgapi_get_build_id)(), HIP_VERSION_BUILD_ID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_library_reports_its_release),
        cmocka_unit_test(each_library_has_its_rule_for_the_last_error),
        cmocka_unit_test(the_older_rule_stays_within_reach),
        cmocka_unit_test(errors_have_names_and_texts),
        cmocka_unit_test(functions_are_found_by_name_in_their_own_library),
        cmocka_unit_test(a_function_that_is_not_built_says_so),
        cmocka_unit_test(every_half_converts_and_every_tie_goes_to_even),
        cmocka_unit_test(the_small_exports_answer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
