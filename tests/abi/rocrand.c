/* The system's own rocRAND, as it was built against AMD's runtime, gives the sequence of Philox4x32-10. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

/* rocRAND's header names this type, which HIP declares for C++ only. */
#define __half uint16_t
#include <rocrand/rocrand.h>

#define OK(call) assert_int_equal(call, 0)
/* Enough for each of rocRAND's threads to go round more than once. */
#define COUNT (1 << 21)

/* After Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3". The counter becomes the output.
 */
static void philox(uint32_t words[4], uint64_t seed)
{
    uint32_t key[2] = {seed, seed >> 32};
    for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
        uint64_t first = UINT64_C(0xd2511f53) * words[0];
        uint64_t second = UINT64_C(0xcd9e8d57) * words[2];
        uint32_t next[4] = {(second >> 32) ^ words[1] ^ key[0], second, (first >> 32) ^ words[3] ^ key[1], first};
        memcpy(words, next, sizeof(next));
    }
}

static const uint32_t *generate(uint64_t seed)
{
    static uint32_t numbers[COUNT];
    rocrand_generator generator;
    void *device = NULL;

    OK(hipMalloc(&device, sizeof(numbers)));
    OK(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
    OK(rocrand_set_seed(generator, seed));
    OK(rocrand_generate(generator, device, COUNT));
    OK(hipMemcpy(numbers, device, sizeof(numbers), hipMemcpyDeviceToHost));
    OK(rocrand_destroy_generator(generator));
    OK(hipFree(device));
    return numbers;
}

static void runtime_is_ours(void **state)
{
    (void)state;
    Dl_info found;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "hipMalloc"), &found));
    assert_string_equal(basename(found.dli_fname), SONAME);
    assert_non_null(dlopen("libhip-core.so", RTLD_LAZY | RTLD_NOLOAD));
}

/* The values of this case and the next are known answers of the authors' Random123. */
static void first_numbers_are_the_published_ones(void **state)
{
    (void)state;
    static const uint32_t published[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    assert_memory_equal(generate(0), published, sizeof(published));
}

static void reference_is_the_published_one(void **state)
{
    (void)state;
    static const uint32_t published[] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    uint32_t words[] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    philox(words, 0x299f31d0a4093822);
    assert_memory_equal(words, published, sizeof(published));
}

static void sequence_follows_the_counter(void **state)
{
    (void)state;
    const uint64_t seed = 0x299f31d0a4093822;
    const uint32_t *numbers = generate(seed);
    for (size_t counter = 0; counter < COUNT / 4; counter++) {
        uint32_t words[4] = {counter};
        philox(words, seed);
        assert_memory_equal(&numbers[4 * counter], words, sizeof(words));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runtime_is_ours),
        cmocka_unit_test(first_numbers_are_the_published_ones),
        cmocka_unit_test(reference_is_the_published_one),
        cmocka_unit_test(sequence_follows_the_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
