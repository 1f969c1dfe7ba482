/* Looks for a GPU in folders that are made to look like /dev and /sys. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/probe.h"

#define NODES "/sys/devices/virtual/kfd/kfd/topology/nodes/"

static char root[] = "/tmp/libhip-probe-XXXXXX";

static void write_file(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void expect_no_gpu(const char *part_of_reason)
{
    struct probe_reason reason;
    assert_false(probe_amd_gpu(root, &reason));
    assert_non_null(strstr(reason.text, part_of_reason));
}

static void each_missing_piece_is_named(void **state)
{
    (void)state;
    expect_no_gpu("/dev/kfd: No such file");
    write_file("/dev/kfd", "");
    expect_no_gpu("lists no GPU");
    write_file(NODES "0/properties", "cpu_cores_count 16\nsimd_count 0\ndrm_render_minor 0\n");
    expect_no_gpu("lists no GPU");
    write_file(NODES "1/properties", "simd_count 416\ndrm_render_minor 128\n");
    expect_no_gpu("/dev/dri/renderD128: No such file");

    /* A container may be given the second GPU only. */
    struct probe_reason reason;
    write_file(NODES "2/properties", "simd_count 416\ndrm_render_minor 129\n");
    write_file("/dev/dri/renderD129", "");
    assert_true(probe_amd_gpu(root, &reason));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_missing_piece_is_named)};
    if (!mkdtemp(root))
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures;
}
