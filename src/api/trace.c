/*
 * Kinds of value: b and h are unsigned numbers of 8 and 16 bits, i and u are int and unsigned, x is unsigned in hex, z
 * has 64 bits, f is a float, p a pointer or handle, c a string, d a dim3, t a hipExtent, e a hipError_t, k a
 * hipMemcpyKind, and ? anything else. A capital letter is a pointer to such a value, shown with what it points at.
 */
#include "api/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "api/shims.h"
#include "ctx/copy/timeline.h"
#include "ctx/core/observer.h"
#include "util/lock.h"
#include "util/log.h"
#include "util/options.h"

enum {
    STRING_BYTES = 256
};

struct line {
    char text[1800];
    size_t length;
};

PRINTF_LIKE(2) static void append(struct line *line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(line->text + line->length, sizeof(line->text) - line->length, format, arguments);
    va_end(arguments);
    line->length = min_u64(line->length + (size_t)length, sizeof(line->text) - 1);
}

/* Reads what it can of memory that the program named, so that tracing never turns a bad argument into a crash. */
static size_t read_untrusted(void *buffer, const void *address, size_t size)
{
    size_t first = min_u64(size, 4096 - (uintptr_t)address % 4096);
    struct iovec local = {buffer, size};
    struct iovec pages[] = {{(void *)address, first}, {(char *)address + first, size - first}};
    ssize_t length = process_vm_readv(getpid(), &local, 1, pages, ARRAY_SIZE(pages), 0);

    return length < 0 ? 0 : (size_t)length;
}

static void append_pointer(struct line *line, const void *pointer)
{
    if (pointer)
        append(line, "%p", pointer);
    else
        append(line, "NULL");
}

static void append_string(struct line *line, const char *string)
{
    unsigned char bytes[STRING_BYTES];
    size_t length = string ? read_untrusted(bytes, string, sizeof(bytes)) : 0;
    size_t i = 0;

    if (length == 0) {
        append_pointer(line, string);
        return;
    }
    append(line, "\"");
    for (; i < length && bytes[i]; i++) {
        if (bytes[i] < ' ' || bytes[i] == 0x7f)
            append(line, "\\x%02x", bytes[i]);
        else
            append(line, "%s%c", bytes[i] == '"' || bytes[i] == '\\' ? "\\" : "", bytes[i]);
    }
    append(line, "\"%s", i == length ? "..." : "");
}

static void append_copy_kind(struct line *line, unsigned kind)
{
    static const char *const names[] = {"HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"};

    if (kind < ARRAY_SIZE(names))
        append(line, "hipMemcpy%s", names[kind]);
    else
        append(line, "%u", kind);
}

static void append_value(struct line *line, int kind, const void *value)
{
    const dim3 *shape = value;
    const hipExtent *extent = value;

    switch (kind) {
    case 'b':
        append(line, "%u", *(const uint8_t *)value);
        break;
    case 'h':
        append(line, "%u", *(const uint16_t *)value);
        break;
    case 'i':
        append(line, "%d", *(const int *)value);
        break;
    case 'u':
        append(line, "%u", *(const unsigned *)value);
        break;
    case 'x':
        append(line, "%#x", *(const unsigned *)value);
        break;
    case 'z':
        append(line, "%" PRIu64, *(const uint64_t *)value);
        break;
    case 'f':
        append(line, "%g", *(const float *)value);
        break;
    case 'p':
        append_pointer(line, *(const void *const *)value);
        break;
    case 'c':
        append_string(line, *(const char *const *)value);
        break;
    case 'd':
        append(line, "%ux%ux%u", shape->x, shape->y, shape->z);
        break;
    case 't':
        append(line, "%zux%zux%zu", extent->width, extent->height, extent->depth);
        break;
    case 'e':
        append(line, "%s", api_hipGetErrorName(*(const hipError_t *)value));
        break;
    case 'k':
        append_copy_kind(line, *(const unsigned *)value);
        break;
    default:
        append(line, "{...}");
    }
}

/* After a failure an output holds nothing of interest, so only its address is shown. */
static void append_output(struct line *line, int kind, const void *address, bool succeeded)
{
    hipExtent value; /* the largest kind */
    size_t size = kind == 't' ? sizeof(hipExtent) : kind == 'd' ? sizeof(dim3) : strchr("zpc", kind) ? 8 : 4;

    if (succeeded && address && read_untrusted(&value, address, size) == size) {
        append(line, "&");
        append_value(line, kind, &value);
    } else {
        append_pointer(line, address);
    }
}

/* The word of `parameters` that follows `word`. */
static const char *next_word(const char *word)
{
    word += strcspn(word, " ");
    return word + (*word == ' ');
}

static bool is_output(const char *word)
{
    return word[0] >= 'A' && word[0] <= 'Z';
}

static void append_arguments(struct line *line, const struct observed_call *call, bool succeeded, bool only_outputs)
{
    const char *word = call->parameters;

    if (!word && !only_outputs)
        append(line, "...");
    for (size_t i = 0; word && *word; i++, word = next_word(word)) {
        if (only_outputs && !is_output(word))
            continue;
        append(line, "%s%.*s=", line->length ? ", " : "", (int)strcspn(word, " ") - 1, word + 1);
        if (is_output(word))
            append_output(line, word[0] - 'A' + 'a', *(const void *const *)call->values[i], succeeded);
        else
            append_value(line, word[0], call->values[i]);
    }
}

static bool is_success(const struct observed_call *call)
{
    return call->result_kind == 'e' && *(const hipError_t *)call->result == hipSuccess;
}

/* The arguments and the result of a call that has returned. */
struct texts {
    struct line arguments, result;
};

static void describe(const struct observed_call *call, bool only_outputs, struct texts *texts)
{
    *texts = (struct texts){0};
    if (is_success(call) || !only_outputs)
        append_arguments(&texts->arguments, call, is_success(call), only_outputs);
    append_value(&texts->result, call->result_kind, call->result);
}

static uintptr_t begin_trace(const struct observed_call *call)
{
    (void)call;
    return clock_now();
}

static void end_trace(const struct observed_call *call, uintptr_t start_ns)
{
    uint64_t elapsed_ns = clock_now() - start_ns;
    struct texts texts;
    describe(call, false, &texts);
    log_always("[%d] %s(%s) = %s (%" PRIu64 ".%u us)", gettid(), call->name, texts.arguments.text, texts.result.text,
               elapsed_ns / 1000, (unsigned)(elapsed_ns / 100 % 10));
}

static void end_timeline(const struct observed_call *call, uintptr_t outer)
{
    uint64_t end_ns = clock_now();
    struct texts texts;
    describe(call, false, &texts);
    timeline_leave(outer, end_ns, texts.arguments.text, texts.result.text, is_success(call));
}

/* The kernel that a call launches, or NULL. Each such call has it in a parameter named `kernel` or `function`. */
static const char *launched_kernel(const struct observed_call *call)
{
    const char *word = strstr(call->name, "Launch") ? call->parameters : NULL;

    for (size_t i = 0; word && *word; i++, word = next_word(word)) {
        if (strncmp(word, "pkernel", strlen("pkernel")) != 0 && strncmp(word, "pfunction", strlen("pfunction")) != 0)
            continue;
        void *kernel = *(void *const *)call->values[i];
        const char *name = api_hipKernelNameRefByPtr(kernel, NULL);
        return name ? name : api_hipKernelNameRef(kernel);
    }
    return NULL;
}

/*
 * People's scripts search AMD's log for "NAME (", "NAME: Returned" and "ShaderName : ", so those spellings stay. The
 * first line is written before the call runs, so that a log ends with the call that hung.
 */
static uintptr_t begin_log(const struct observed_call *call)
{
    if (log_detail_wanted(LOG_LEVEL_INFO, LOG_TOPIC_CALLS)) {
        struct line arguments = {.length = 0};
        append_arguments(&arguments, call, false, false);
        log_detail(LOG_LEVEL_INFO, "%s ( %s )", call->name, arguments.text);
    }
    const char *kernel = log_detail_wanted(LOG_LEVEL_INFO, LOG_TOPIC_KERNELS) ? launched_kernel(call) : NULL;
    if (kernel)
        log_detail(LOG_LEVEL_INFO, "ShaderName : %s", kernel);
    return 0;
}

static void end_log(const struct observed_call *call, uintptr_t unused)
{
    struct texts texts;
    (void)unused;
    if (!log_detail_wanted(LOG_LEVEL_INFO, LOG_TOPIC_CALLS))
        return;
    describe(call, true, &texts);
    log_detail(LOG_LEVEL_INFO, "%s: Returned %s : %s", call->name, texts.result.text, texts.arguments.text);
}

void trace_add_observers(void)
{
    static const struct observer timeline = {.enter = timeline_enter, .leave = end_timeline};
    static const struct observer trace = {.enter = begin_trace, .leave = end_trace};
    static const struct observer log = {.enter = begin_log, .leave = end_log};

    if (timeline_on)
        observers_add(&timeline, RUNTIME_GATE_TRACE);
    if (options.trace_api)
        observers_add(&trace, RUNTIME_GATE_TRACE);
    observers_add(&log, RUNTIME_GATE_LOG);
}
