#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_SAMPLE (1 << 20)

struct bytes sample(const char *name)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s", getenv("SAMPLES"), name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);

    struct bytes bytes = {malloc(MAX_SAMPLE), 0};
    assert_non_null(bytes.data);
    bytes.size = fread(bytes.data, 1, MAX_SAMPLE, file);
    assert_true(feof(file));
    fclose(file);
    return bytes;
}

const unsigned char *before_guard_page(const void *data, size_t size)
{
    static unsigned char *area;

    /* The guard is as long as any offset that a header can hold. */
    if (!area) {
        area = mmap(NULL, CO_MAX_BUNDLE_SIZE + MAX_SAMPLE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(area != MAP_FAILED);
        assert_int_equal(mprotect(area, MAX_SAMPLE, PROT_READ | PROT_WRITE), 0);
    }
    return memcpy(area + MAX_SAMPLE - size, data, size);
}

enum co_status try_load(const void *data, size_t size, const char *isa, char target[64], struct co_error *error)
{
    struct co_image image;
    struct co_object *object = NULL;

    error->text[0] = '\0';
    enum co_status status = co_select(data, size, isa, true, &image, error);
    if (status != CO_OK)
        return status;
    status = co_object_open(&image, &object, error);
    free(image.owned);
    if (status == CO_OK && target)
        snprintf(target, 64, "%s", co_object_target(object));
    co_object_close(object);
    return status;
}

void assert_says(const struct co_error *error, const char *words)
{
    if (!strstr(error->text, words))
        fail_msg("\"%s\" does not say \"%s\"", error->text, words);
}

void assert_refused(struct bytes input, const char *words)
{
    struct co_error error;
    enum co_status status = try_load(before_guard_page(input.data, input.size), input.size, GFX90A, NULL, &error);

    assert_says(&error, words);
    assert_int_equal(status, CO_DAMAGED);
    free(input.data);
}
