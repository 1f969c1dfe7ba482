/*
 * Small inputs that ask for much, past each limit of docs/code-objects.md. The process has 64 MiB and 5 s of CPU time
 * to spare, so a reader that followed one would fail in another way, or die.
 */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "samples.h"
#include "util/macros.h"

enum {
    BLOCK = 128 * 1024, /* the most that one block of zstd holds */
    USUAL_WINDOW_LOG = 17,
};

static void put(struct bytes *bytes, const void *data, size_t size)
{
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}

static void put_number(struct bytes *bytes, uint64_t value, size_t size)
{
    put(bytes, &value, size);
}

/*
 * A bundle of format 3 whose one entry is at `offset`, and whose stream gives its table, an ELF header and then 17 GiB
 * of zeros. The frame is laid out as in RFC 8878: one raw block, and then blocks that repeat a byte.
 */
static struct bytes bomb(uint64_t stated_size, uint64_t offset, uint64_t size, unsigned window_log)
{
    static const char id[] = "hipv4-" GFX90A;
    struct bytes code = sample("v5.co");
    struct bytes bytes = {malloc(MIB), 0};

    put(&bytes, "CCOB\3\0\1\0", 8);
    put_number(&bytes, 0, 8);
    put_number(&bytes, stated_size, 8);
    put_number(&bytes, 0, 8);

    put_number(&bytes, 0xfd2fb528, 4);
    put_number(&bytes, (window_log - 10) << 11, 2);
    put_number(&bytes, (256 + sizeof(Elf64_Ehdr)) << 3, 3);
    size_t table = bytes.size;
    memset(bytes.data + table, 0, 256);
    put(&bytes, "__CLANG_OFFLOAD_BUNDLE__", 24);
    put(&bytes, (uint64_t[]){1, offset, size, strlen(id)}, 32);
    put(&bytes, id, strlen(id));
    bytes.size = table + 256;
    put(&bytes, code.data, sizeof(Elf64_Ehdr));
    for (uint64_t left = 17 * GIB / BLOCK; left > 0; left--)
        put_number(&bytes, BLOCK << 3 | 1 << 1 | (left == 1), 4);

    memcpy(bytes.data + 8, &bytes.size, 8);
    free(code.data);
    return bytes;
}

static void a_stream_that_unpacks_to_gigabytes(void **state)
{
    (void)state;
    assert_refused(bomb(17 * GIB, 256, 4096, USUAL_WINDOW_LOG), "past the limit of 16 GiB");
    assert_refused(bomb(16 * GIB, 256, 4 * GIB + 1, USUAL_WINDOW_LOG), "past the limit of 4 GiB");
    assert_refused(bomb(MIB, 16 * GIB, 4096, USUAL_WINDOW_LOG), "outside its bundle");
    assert_refused(bomb(MIB, 256, 4096, 31), "too much memory");
    /* Within the limits, and no more is unpacked than shows that it is no code object. */
    assert_refused(bomb(16 * GIB, 512, 4 * GIB, USUAL_WINDOW_LOG), "not an ELF file");
    /* The frame itself is sound. */
    assert_refused(bomb(16 * GIB, 256, 4096, USUAL_WINDOW_LOG), "the code object is cut short");
}

static void counts_in_headers(void **state)
{
    (void)state;
    struct bytes input = sample("plain.bundle");
    memcpy(input.data + 24, &(uint64_t){UINT64_C(1) << 40}, 8);
    assert_refused(input, "entries; the limit is 1 to 1024");

    input = sample("v5.co");
    ((Elf64_Ehdr *)input.data)->e_phnum = CO_MAX_SEGMENTS + 1;
    assert_refused(input, "segments; the limit is 1 to 64");

    input = sample("v5.co");
    ((Elf64_Shdr *)(input.data + ((Elf64_Ehdr *)input.data)->e_shoff))[1].sh_size = 4 * GIB;
    assert_refused(input, "past the limit of 4 GiB");
}

/* The sample, with a new note at its end whose metadata is `start` and then `count` times `filler`. */
static void assert_metadata_refused(const char *start, size_t length, int filler, size_t count, const char *words)
{
    struct bytes code = sample("v5.co");
    struct bytes bytes = {malloc(code.size + length + count + 64), 0};
    put(&bytes, code.data, code.size);
    free(code.data);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)bytes.data;
    Elf64_Shdr *note = (Elf64_Shdr *)(bytes.data + header->e_shoff);
    while (note->sh_type != SHT_NOTE)
        note++;

    note->sh_offset = bytes.size = align_up(bytes.size, 4);
    put(&bytes, &(Elf64_Nhdr){sizeof("AMDGPU"), length + count, 32}, sizeof(Elf64_Nhdr));
    put(&bytes, "AMDGPU\0", 8);
    put(&bytes, start, length);
    memset(bytes.data + bytes.size, filler, count + 4);
    bytes.size = align_up(bytes.size + count, 4);
    note->sh_size = bytes.size - note->sh_offset;

    struct co_error error;
    assert_int_equal(try_load(bytes.data, bytes.size, GFX90A, NULL, &error), CO_DAMAGED);
    assert_says(&error, words);
    free(bytes.data);
}

#define TEXT(literal) literal, sizeof(literal) - 1
#define KERNELS "\201\256amdhsa.kernels"

static void counts_and_depth_in_metadata(void **state)
{
    (void)state;
    assert_metadata_refused(TEXT("\201\241x"), 0x91, 8 * MIB, "nested past the limit");
    assert_metadata_refused(TEXT(KERNELS "\335\0\x10\0\1"), 0x80, 2 * MIB, "more kernels than the limit");
    assert_metadata_refused(TEXT("\201\255amdhsa.printf\335\0\x10\0\1"), 0xa0, 2 * MIB,
                            "more formats of printf than the limit");
    assert_metadata_refused(TEXT(KERNELS "\335\377\377\377\377"), 0x80, 16, "longer than the data");
    assert_metadata_refused(TEXT(KERNELS "\221\203\245.name\241k\247.symbol\250empty.kd"
                                         "\265.kernarg_segment_size\316\0\x10\0\1"),
                            0, 0, "past the limit of 1 MiB");
}

/* On top of what is mapped already, which under a sanitizer is terabytes. */
static int set_caps(void **state)
{
    char pages[32] = "";
    FILE *status = fopen("/proc/self/statm", "r");

    (void)state;
    before_guard_page("", 0);
    if (!status || !fgets(pages, sizeof(pages), status) || fclose(status) != 0)
        return -1;
    rlim_t bytes = strtoull(pages, NULL, 10) * 4096 + 64 * MIB;
    return setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) || setrlimit(RLIMIT_CPU, &(struct rlimit){5, 5});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_that_unpacks_to_gigabytes),
        cmocka_unit_test(counts_in_headers),
        cmocka_unit_test(counts_and_depth_in_metadata),
    };
    return cmocka_run_group_tests(tests, set_caps, NULL);
}
