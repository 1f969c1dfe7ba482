#include "ctx/launch/printf.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/codeobj.h"
#include "ctx/launch/printf_format.h"
#include "util/array.h"
#include "util/log.h"

/* The first word of a piece. We choose the number at a message's first piece, and the kernel sends it back. */
enum {
    PIECE_BEGINS = 1,
    PIECE_ENDS = 2,
    PIECE_LENGTH_SHIFT = 5,
    PIECE_NUMBER_SHIFT = 8,
    PIECE_MAX_WORDS = 7
};

/* The first word of a message, and the low bits of a record's. The rest of a record's is its size. */
enum {
    TO_STDERR = 1,
    RECORD_HAS_HASH = 2,
    RECORD_SIZE_SHIFT = 2
};

struct printf_message {
    uint64_t *words;
    uint32_t length;
    size_t capacity;
    uint32_t next_free;
    bool open;
    bool lost;
};

/* Gives the message's number, or one that no message has. */
static uint32_t begin_message(struct printf_messages *messages)
{
    uint32_t number = messages->free_list - 1;
    if (messages->free_list) {
        messages->free_list = messages->slots[number].next_free;
    } else {
        if (messages->count == PRINTF_MAX_OPEN_MESSAGES ||
            !ARRAY_RESERVE(messages->slots, messages->capacity, messages->count + 1))
            return UINT32_MAX;
        number = messages->count++;
    }
    messages->slots[number] = (struct printf_message){.open = true};
    return number;
}

static bool append(struct printf_message *message, const uint64_t *words, uint32_t count)
{
    size_t length = message->length + count;
    if (length * sizeof(*words) > PRINTF_MAX_MESSAGE ||
        !ARRAY_RESERVE(message->words, message->capacity, max_u64(length, 1)))
        return false;
    memcpy(message->words + message->length, words, count * sizeof(*words));
    message->length += count;
    return true;
}

/* A trap carries no cause. This is how assert() words its format, in AMD's headers and in ours. */
static bool is_assertion(const char *message, size_t size)
{
    static const char wording[] = "Device-side assertion `%s' failed";
    return memmem(message, strnlen(message, size), wording, strlen(wording)) != NULL;
}

/*
 * Thousands of threads may fail one assert() before the first trap stops the kernel, so each is printed once. Its
 * message starts with the format, the file and the line, each padded to whole words.
 */
static bool is_new_assertion(struct printf_messages *messages, const char *message, size_t size)
{
    size_t file = min_u64(align_up(strnlen(message, size) + 1, sizeof(uint64_t)), size);
    size_t line = file + align_up(strnlen(message + file, size - file) + 1, sizeof(uint64_t));
    uint64_t hash = 0;

    for (size_t i = file; i < size && message[i]; i++)
        hash = (hash * 131) + (unsigned char)message[i];
    for (size_t i = line; i < size && i < line + sizeof(uint32_t); i++)
        hash = (hash * 257) + (unsigned char)message[i];

    for (uint32_t i = 0; i < messages->assertion_count; i++)
        if (messages->assertions[i] == hash)
            return false;
    if (messages->assertion_count == PRINTF_MAX_ASSERTIONS)
        return false;
    messages->assertions[messages->assertion_count++] = hash;
    return true;
}

static int end_message(struct printf_messages *messages, uint32_t number)
{
    struct printf_message *message = &messages->slots[number];
    int result = -1;

    if (message->lost) {
        log_error("a kernel's printf was dropped: it is over %zu MiB, or memory ran out", PRINTF_MAX_MESSAGE / MIB);
    } else if (message->length > 0) {
        FILE *output = message->words[0] & TO_STDERR ? stderr : stdout;
        size_t size = (message->length - 1) * sizeof(uint64_t);
        const char *text = (const char *)(message->words + 1);
        bool asserts = output == stderr && is_assertion(text, size);
        result = !asserts || is_new_assertion(messages, text, size) ? printf_format_message(output, text, size) : 0;
        messages->assertion_failed |= asserts;
    }
    free(message->words);
    *message = (struct printf_message){.next_free = messages->free_list};
    messages->free_list = number + 1;
    return result;
}

void printf_serve(struct printf_messages *messages, uint64_t words[8])
{
    uint64_t piece = words[0];
    uint64_t number = piece & PIECE_BEGINS ? begin_message(messages) : piece >> PIECE_NUMBER_SHIFT;
    words[0] = number << PIECE_NUMBER_SHIFT;

    if (number >= messages->count || !messages->slots[number].open) {
        log_error("a kernel's printf was dropped: its beginning is unknown, or memory ran out");
        if (piece & PIECE_ENDS)
            words[0] = UINT64_MAX;
        return;
    }
    struct printf_message *message = &messages->slots[number];
    if (!message->lost)
        message->lost = !append(message, words + 1, (piece >> PIECE_LENGTH_SHIFT) & PIECE_MAX_WORDS);
    if (piece & PIECE_ENDS)
        words[0] = (uint64_t)(int64_t)end_message(messages, number);
}

void printf_messages_clear(struct printf_messages *messages)
{
    for (uint32_t i = 0; i < messages->count; i++)
        free(messages->slots[i].words);
    free(messages->slots);
    *messages = (struct printf_messages){0};
}

void printf_buffer_initialize(struct printf_buffer *buffer, size_t size)
{
    buffer->used = 0;
    buffer->capacity = size - sizeof(*buffer);
}

/* The metadata has "0:0:HASH,FORMAT", with the hash in hexadecimal. */
static const char *find_format(const struct co_object *object, uint64_t hash)
{
    for (size_t i = 0; i < co_object_printf_count(object); i++) {
        const char *entry = co_object_printf(object, i);
        char *end = NULL;
        if (strncmp(entry, "0:0:", 4) == 0 && strtoull(entry + 4, &end, 16) == hash && *end == ',')
            return end + 1;
    }
    return NULL;
}

static bool print_record(uint32_t control, const char *body, size_t size, const struct co_object *object)
{
    FILE *output = control & TO_STDERR ? stderr : stdout;
    if (!(control & RECORD_HAS_HASH)) {
        printf_format_message(output, body, size);
        return true;
    }

    uint64_t hash = 0;
    if (size < sizeof(hash))
        return false;
    memcpy(&hash, body, sizeof(hash));
    const char *format = find_format(object, hash);
    if (format)
        printf_format(output, format, body + sizeof(hash), size - sizeof(hash));
    return format != NULL;
}

void printf_buffer_drain(struct printf_buffer *buffer, size_t size, const struct co_object *object)
{
    size_t used = min_u64(buffer->used, size - sizeof(*buffer));
    uint32_t control = 0;

    for (size_t offset = 0; used - offset >= sizeof(control);) {
        memcpy(&control, buffer->records + offset, sizeof(control));
        size_t record_size = control >> RECORD_SIZE_SHIFT;
        if (record_size < sizeof(control) || record_size > used - offset ||
            !print_record(control, buffer->records + offset + sizeof(control), record_size - sizeof(control), object)) {
            log_error("a kernel's printf buffer is damaged at byte %zu of %zu; the rest is dropped", offset, used);
            break;
        }
        offset += record_size;
    }
    printf_buffer_initialize(buffer, size);
}
