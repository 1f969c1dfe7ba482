/* When the runtime reads the code that it is given. What it must not read here is not readable. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hip/hip_runtime_api.h"

#include "hip/api/hooks.h"

#define OK(call) assert_int_equal(call, hipSuccess)

/* As ggml with rocBLAS has them. */
enum {
    BINARIES = 200,
    FUNCTIONS_EACH = 80,
    BUNDLE_BYTES = 11 << 20,
    HEAP_BYTES_PER_FUNCTION = 256,
};

struct wrapper {
    uint32_t magic;
    uint32_t version;
    const void *bundle;
    const void *unused;
};

struct saxpy {
    float a;
    float *x;
    float *y;
    unsigned count;
    void *arguments[4];
};

/* The example's kernel, in a plain bundle first. */
static char **code_files;

static void *map_file(const char *path, size_t *size)
{
    int file = open(path, O_RDONLY);
    assert_true(file >= 0);
    *size = lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
    assert_true(bytes != MAP_FAILED);
    close(file);
    return bytes;
}

static void prepare_saxpy(struct saxpy *call)
{
    *call = (struct saxpy){.a = 3, .count = 1, .arguments = {&call->a, &call->x, &call->y, &call->count}};
    OK(hipHostMalloc((void **)&call->x, 2 * sizeof(float), 0));
    call->y = call->x + 1;
    *call->x = 5;
    *call->y = 2;
}

static void check_saxpy(struct saxpy *call)
{
    OK(hipDeviceSynchronize());
    assert_true(*call->y == 17);
    OK(hipHostFree(call->x));
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void launch_reads_one_bundle_of_many(void **state)
{
    (void)state;
    static struct wrapper wrappers[BINARIES];
    static char keys[BINARIES][FUNCTIONS_EACH];
    void **binaries[BINARIES];
    size_t size = 0;
    const size_t used = BINARIES / 2;
    const size_t sealed_bytes = (size_t)BINARIES * BUNDLE_BYTES;
    char *sealed = mmap(NULL, sealed_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(sealed != MAP_FAILED);

    size_t heap_before = heap_bytes();
    for (size_t i = 0; i < BINARIES; i++) {
        char *bundle = i == used ? map_file(code_files[0], &size) : sealed + (i * BUNDLE_BYTES);
        wrappers[i] = (struct wrapper){0x48495046, 1, bundle, NULL};
        binaries[i] = __hipRegisterFatBinary(&wrappers[i]);
        for (size_t j = 0; j < FUNCTIONS_EACH; j++) {
            char *name = i == used ? "saxpy" : bundle + j;
            __hipRegisterFunction(binaries[i], &keys[i][j], name, name, -1, NULL, NULL, NULL, NULL, NULL);
        }
    }
    uint16_t version = 0;
    assert_int_equal(hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &version), HSA_STATUS_ERROR_NOT_INITIALIZED);
    assert_true(heap_bytes() - heap_before <= (size_t)BINARIES * FUNCTIONS_EACH * HEAP_BYTES_PER_FUNCTION);

    struct saxpy call;
    prepare_saxpy(&call);
    OK(hipLaunchKernel(&keys[used][7], (dim3){1, 1, 1}, (dim3){1, 1, 1}, call.arguments, 0, NULL));
    check_saxpy(&call);
    for (size_t i = 0; i < BINARIES; i++)
        __hipUnregisterFatBinary(binaries[i]);
}

static void image_may_go_once_it_is_loaded(void **state)
{
    (void)state;
    for (char **path = code_files; *path; path++) {
        size_t size = 0;
        void *image = map_file(*path, &size);
        hipModule_t module = NULL;
        OK(hipModuleLoadData(&module, image));
        /* Unlike unmapping, this keeps anything else from taking the addresses. */
        assert_int_equal(mprotect(image, size, PROT_NONE), 0);

        hipFunction_t function = NULL;
        struct saxpy call;
        prepare_saxpy(&call);
        OK(hipModuleGetFunction(&function, module, "saxpy"));
        OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, call.arguments, NULL));
        check_saxpy(&call);
        OK(hipModuleUnload(module));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launch_reads_one_bundle_of_many),
        cmocka_unit_test(image_may_go_once_it_is_loaded),
    };
    code_files = argv + 1;
    return argc < 2 ? 2 : cmocka_run_group_tests(tests, NULL, NULL);
}
