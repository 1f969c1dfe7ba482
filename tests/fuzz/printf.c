/*
 * What a kernel sends for printf, as the records of a buffer and as the pieces of hostcalls. The input has no byte to
 * spare on either side, so a format that reads past its arguments is a finding.
 *
 * fuzz-sources: src/ctx/launch/printf.c src/ctx/launch/printf_format.c
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/codeobj.h"
#include "ctx/launch/printf.h"
#include "ctx/launch/printf_format.h"
#include "fuzz.h"
#include "util/log.h"

#define MAX_OUTPUT (1 << 20)

static const char *const formats[] = {"0:0:1,%s %n %5.*f|%-*s|%lld\n", "0:0:2", "1:1:4:%d", "0:0:3,%"};
static size_t printed;

size_t co_object_printf_count(const struct co_object *object)
{
    (void)object;
    return ARRAY_SIZE(formats);
}

const char *co_object_printf(const struct co_object *object, size_t index)
{
    (void)object;
    return formats[index];
}

void log_error(const char *format, ...)
{
    (void)format;
}

/* Fails in the end, as a full disk does. */
static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
    (void)cookie;
    (void)bytes;
    printed += size;
    return printed > MAX_OUTPUT ? 0 : (ssize_t)size;
}

static void drain(const uint8_t *data, size_t size)
{
    struct printf_buffer *buffer = malloc(size);

    memcpy(buffer, data, size);
    printf_buffer_drain(buffer, size, NULL);
    assert(buffer->used == 0 && buffer->capacity == size - sizeof(*buffer));
    free(buffer);
}

static void serve(const uint8_t *data, size_t size)
{
    struct printf_messages messages = {0};
    uint64_t words[8];

    for (size_t at = 0; size - at >= sizeof(words); at += sizeof(words))
        printf_serve(&messages, memcpy(words, data + at, sizeof(words)));
    printf_messages_clear(&messages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    FILE *output = stdout;
    FILE *errors = stderr;

    if (!sink)
        sink = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard});
    printed = 0;
    stdout = stderr = sink;
    printf_format_message(sink, data, size);
    if (size >= sizeof(struct printf_buffer))
        drain(data, size);
    serve(data, size);
    stdout = output;
    stderr = errors;
    return 0;
}
