/* Bundles, their compressed forms, and the choice of a target. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "codeobj/target.h"
#include "samples.h"

#define ENTRY_COUNT_AT 24
#define FIRST_ENTRY_AT 32

static void put(struct bytes *bytes, uint64_t value, size_t size)
{
    memcpy(bytes->data + bytes->size, &value, size);
    bytes->size += size;
}

static struct bytes patched(struct bytes bytes, size_t offset, uint64_t value, size_t size)
{
    memcpy(bytes.data + offset, &value, size);
    return bytes;
}

/* Any one clang writes one format and method only. The layouts are those of clang's manual for its bundler. */
static struct bytes compressed(unsigned version, enum co_packing packing)
{
    struct bytes plain = sample("plain.bundle");
    struct bytes packed = {malloc(2 * plain.size), 0};
    size_t field = version == 3 ? 8 : 4;

    put(&packed, 0x424f4343, 4);
    put(&packed, version, 2);
    put(&packed, packing == CO_ZSTD, 2);
    put(&packed, 0, version == 1 ? 0 : field);
    put(&packed, plain.size, field);
    put(&packed, 0, 8);

    uLongf size = plain.size;
    if (packing == CO_ZSTD)
        size = ZSTD_compress(packed.data + packed.size, size, plain.data, plain.size, 3);
    else
        assert_int_equal(compress(packed.data + packed.size, &size, plain.data, plain.size), Z_OK);
    packed.size += size;
    free(plain.data);
    return patched(packed, 8, packed.size, version == 1 ? 0 : field);
}

static void assert_chooses(struct bytes input, const char *isa, const char *expected)
{
    const size_t sizes[] = {input.size, CO_SIZE_UNKNOWN};

    for (size_t i = 0; i < 2; i++) {
        struct co_error error;
        char target[64] = "";
        try_load(before_guard_page(input.data, input.size), sizes[i], isa, target, &error);
        assert_string_equal(error.text, "");
        assert_string_equal(target, expected);
    }
}

static void assert_chooses_by_features(struct bytes input)
{
    assert_chooses(input, GFX90A, "gfx90a:xnack-");
    assert_chooses(input, "amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+", "gfx90a:xnack+");
    assert_chooses(input, "amdgcn-amd-amdhsa--gfx1030", "gfx1030");
    free(input.data);
}

static void every_packing_gives_the_same_choice(void **state)
{
    (void)state;
    assert_chooses_by_features(sample("plain.bundle"));
    assert_chooses_by_features(sample("compressed.bundle"));
    for (unsigned version = 1; version <= 3; version++) {
        assert_chooses_by_features(compressed(version, CO_ZLIB));
        assert_chooses_by_features(compressed(version, CO_ZSTD));
    }
}

static void entries_unpack_in_any_order(void **state)
{
    (void)state;
    struct bytes plain = sample("plain.bundle");
    for (enum co_packing packing = CO_ZLIB; packing <= CO_ZSTD; packing++) {
        struct bytes packed = compressed(2, packing);
        struct co_bundle *bundles[2];
        struct co_error error;
        assert_int_equal(co_bundle_open(plain.data, plain.size, &bundles[0], &error), CO_OK);
        assert_int_equal(co_bundle_open(packed.data, packed.size, &bundles[1], &error), CO_OK);
        assert_int_equal(co_bundle_count(bundles[1]), 3);
        assert_int_equal(co_bundle_stored_size(bundles[1]), packed.size);

        for (size_t entry = 3; entry-- > 0;) {
            struct co_image images[2];
            assert_int_equal(co_bundle_extract(bundles[0], entry, &images[0], &error), CO_OK);
            assert_int_equal(co_bundle_extract(bundles[1], entry, &images[1], &error), CO_OK);
            assert_int_equal(images[0].size, images[1].size);
            assert_memory_equal(images[0].data, images[1].data, images[0].size);
            free(images[1].owned);
        }
        co_bundle_close(bundles[0]);
        co_bundle_close(bundles[1]);
        free(packed.data);
    }
    free(plain.data);
}

static void an_exact_target_wins_over_a_generic_one(void **state)
{
    (void)state;
    struct bytes input = sample("generic.bundle");
    struct co_image image;
    struct co_error error;

    assert_chooses(input, "amdgcn-amd-amdhsa--gfx1031", "gfx1031");
    assert_chooses(input, "amdgcn-amd-amdhsa--gfx1036", "gfx10-3-generic");
    assert_int_equal(co_select(input.data, input.size, "gfx1036", false, &image, &error), CO_NO_TARGET);
    assert_says(&error, "newer ROCr");
    assert_int_equal(co_select(input.data, input.size, "gfx1010", true, &image, &error), CO_NO_TARGET);
    free(input.data);
}

static void target_ids_match_as_llvm_defines(void **state)
{
    (void)state;
    assert_true(co_target_fit("gfx90a", "gfx90a:sramecc+:xnack-", false));
    assert_true(co_target_fit("gfx90a:xnack-", "gfx90a:xnack-", false) >
                co_target_fit("gfx90a", "gfx90a:xnack-", false));
    assert_false(co_target_fit("gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", false));
    assert_false(co_target_fit("gfx90", "gfx90a", true));
    assert_false(co_target_fit("gfx90a:", "gfx90a", true));
    assert_false(co_target_fit("gfx9-generic", "gfx90a", true));
    assert_false(co_target_fit("gfx9-generic:xnack+", "gfx906:xnack-", true));
    assert_true(co_target_fit("gfx9-4-generic", "gfx942:sramecc+:xnack-", true));
    assert_true(co_target_fit("gfx1999", "gfx1999", false));
    assert_string_equal(co_target_of_name("hip-amdgcn-amd-amdhsa-gfx906"), "gfx906");
    assert_string_equal(co_target_of_name("hipv4-amdgcn-amd-amdhsa-unknown-gfx11-generic"), "gfx11-generic");
}

static void no_code_names_both_sides(void **state)
{
    (void)state;
    struct bytes input = sample("plain.bundle");
    struct co_error error;

    assert_int_equal(try_load(input.data, input.size, "amdgcn-amd-amdhsa--gfx1100", NULL, &error), CO_NO_TARGET);
    assert_says(&error, "needs gfx1100");
    assert_says(&error, "gfx1030, gfx90a:xnack+, gfx90a:xnack-");

    /* An entry whose name promises what its ELF header does not. */
    memcpy(memmem(input.data, input.size, "gfx1030", 7), "gfx1100", 7);
    assert_int_equal(try_load(input.data, input.size, "gfx1100", NULL, &error), CO_NO_TARGET);
    assert_says(&error, "built for gfx1030");
    free(input.data);
}

/* Every length near the start, and then a sample. The last bytes of a stream may follow all that is needed of it. */
static void assert_cuts_are_refused(struct bytes input, size_t spare)
{
    for (size_t size = 0; size < input.size - spare; size += size < 300 || size + 100 > input.size ? 1 : 97) {
        const unsigned char *cut = before_guard_page(input.data, size);
        struct co_error error;
        assert_int_equal(try_load(cut, size, GFX90A, NULL, &error), CO_DAMAGED);
        assert_int_equal(try_load(cut, CO_SIZE_UNKNOWN, GFX90A, NULL, &error), CO_DAMAGED);
        assert_says(&error, "cut short");
    }
    free(input.data);
}

static void a_cut_image_is_an_error_even_at_an_unreadable_page(void **state)
{
    (void)state;
    assert_cuts_are_refused(sample("v5.co"), 0);
    assert_cuts_are_refused(sample("plain.bundle"), 0);
    assert_cuts_are_refused(sample("compressed.bundle"), 0);
    assert_cuts_are_refused(compressed(1, CO_ZSTD), 0);
    assert_cuts_are_refused(compressed(1, CO_ZLIB), 8);
}

static void selecting_reads_only_the_header_and_the_chosen_entry(void **state)
{
    (void)state;
    struct bytes input = sample("plain.bundle");
    struct co_image image;
    struct co_error error;
    assert_int_equal(co_select(input.data, input.size, GFX90A, true, &image, &error), CO_OK);
    size_t start = (const unsigned char *)image.data - input.data;

    unsigned char *copy = mmap(NULL, input.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, input.data, input.size);
    assert_true(start >= 3 * 4096);
    assert_int_equal(mprotect(copy + 4096, start - 4096, PROT_NONE), 0);
    assert_int_equal(try_load(copy, CO_SIZE_UNKNOWN, GFX90A, NULL, &error), CO_OK);
    munmap(copy, input.size);
    free(input.data);
}

static void headers_past_a_limit_are_refused(void **state)
{
    (void)state;
    assert_refused(patched(sample("plain.bundle"), 0, 'x', 1), "neither");
    assert_refused(patched(sample("plain.bundle"), 0, 0xdec04342, 4), "bitcode");
    assert_refused(patched(sample("plain.bundle"), ENTRY_COUNT_AT, CO_MAX_ENTRIES + 1, 8), "the limit is 1 to 1024");
    assert_refused(patched(sample("plain.bundle"), FIRST_ENTRY_AT, UINT64_MAX, 8), "outside its bundle");
    assert_refused(patched(sample("plain.bundle"), FIRST_ENTRY_AT + 16, 256, 8), "the limit is 1 to 255");
    assert_refused(patched(sample("plain.bundle"), FIRST_ENTRY_AT + 24, 0x1b, 1), "not text");
    assert_refused(patched(compressed(3, CO_ZSTD), 4, 4, 2), "format 4");
    assert_refused(patched(compressed(3, CO_ZSTD), 6, 2, 2), "method 2");
    assert_refused(patched(compressed(3, CO_ZSTD), 16, CO_MAX_BUNDLE_SIZE + 1, 8), "limit of 16 GiB");
    assert_refused(patched(compressed(3, CO_ZSTD), 16, 5000, 8), "outside its bundle");
    assert_refused(patched(compressed(3, CO_ZSTD), 32, 0, 4), "zstd");
    assert_refused(patched(compressed(3, CO_ZLIB), 32, 0, 4), "zlib");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packing_gives_the_same_choice),
        cmocka_unit_test(entries_unpack_in_any_order),
        cmocka_unit_test(an_exact_target_wins_over_a_generic_one),
        cmocka_unit_test(target_ids_match_as_llvm_defines),
        cmocka_unit_test(no_code_names_both_sides),
        cmocka_unit_test(a_cut_image_is_an_error_even_at_an_unreadable_page),
        cmocka_unit_test(selecting_reads_only_the_header_and_the_chosen_entry),
        cmocka_unit_test(headers_past_a_limit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
