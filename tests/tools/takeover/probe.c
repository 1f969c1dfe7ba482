/*
 * probe LIBRARY [ACTION]...: uses HIP, and prints what it finds inside its own process as lines of "key value".
 * LIBRARY goes to dlopen(). It is "linked" for a build with -DLINKED, which needs HIP from its start.
 */
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LINKED
int hipMalloc(void **pointer, size_t size);
int (*volatile imported)(void **, size_t) = hipMalloc;
#endif

enum {
    DEVICE_TO_HOST = 2,
    OUT_OF_MEMORY = 2,
};

static void *hip;

static void *need(void *result)
{
    if (!result) {
        fprintf(stderr, "probe: %s\n", dlerror());
        exit(3);
    }
    return result;
}

#define CALL(name, ...) ((int (*)(__VA_ARGS__))need(dlsym(hip, #name)))

static const char *runtime_file(void)
{
    Dl_info info = {0};
    dladdr(need(dlsym(hip, "hipRuntimeGetVersion")), &info);
    return info.dli_fname;
}

static void use_gpu(void)
{
    const char *(*error_string)(int) = (const char *(*)(int))need(dlsym(hip, "hipGetErrorString"));
    void *memory = NULL;
    unsigned word = 0;

    printf("error-string %s\n", error_string(OUT_OF_MEMORY));
    if (CALL(hipMalloc, void **, size_t)(&memory, sizeof(word)) == 0 &&
        CALL(hipMemset, void *, int, size_t)(memory, 0x5a, sizeof(word)) == 0 &&
        CALL(hipMemcpy, void *, void *, size_t, int)(&word, memory, sizeof(word), DEVICE_TO_HOST) == 0 &&
        CALL(hipFree, void *)(memory) == 0)
        printf("word %x\n", word);
}

/* The test's hiprtc prints its own lines. */
static void use_linker(void)
{
    void *state = NULL;
    CALL(hipLinkCreate, unsigned, void *, void *, void **)(0, NULL, NULL, &state);
}

static void open_neighbour(void)
{
    char *file = strdup(runtime_file());
    char path[4096];
    snprintf(path, sizeof(path), "%s/../lib/libneighbour.so", dirname(file));
    need(dlopen(path, RTLD_NOW));
    free(file);
}

/* Allocates through a function from hipGetProcAddress() and another from dlsym(), and frees neither. */
static void leak(void)
{
    int (*allocate)(void **, size_t) = NULL;
    void *memory;

    CALL(hipGetProcAddress, const char *, void *, int, unsigned long, void *)("hipMalloc", &allocate, 600, 0, NULL);
    allocate(&memory, 111);
    CALL(hipMalloc, void **, size_t)(&memory, 222);
}

static void print_libraries(void)
{
    FILE *maps = need(fopen("/proc/self/maps", "re"));
    for (char line[4096]; fgets(line, sizeof(line), maps);)
        if (strstr(line, " r-xp ") && strchr(line, '/'))
            printf("mapped %s", strchr(line, '/'));
    fclose(maps);
}

int main(int argc, char **argv)
{
    int version = 0;

    if (argc < 2)
        return 2;
    if (getenv("PROBE_FIRST"))
        need(dlopen(getenv("PROBE_FIRST"), RTLD_NOW));
    if (getenv("PROBE_NEW_NAMESPACE"))
        hip = need(dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW));
    else
        hip = need(dlopen(strcmp(argv[1], "linked") == 0 ? NULL : argv[1], RTLD_NOW));
    CALL(hipRuntimeGetVersion, int *)(&version);
    printf("version %d\nruntime %s\n", version, runtime_file());

    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "gpu") == 0)
            use_gpu();
        else if (strcmp(argv[i], "link") == 0)
            use_linker();
        else if (strcmp(argv[i], "neighbour") == 0)
            open_neighbour();
        else if (strcmp(argv[i], "leak") == 0)
            leak();
    }
    print_libraries();
    return 0;
}
