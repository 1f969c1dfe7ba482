#include "codeobj/cursor.h"

#include <msgpack.h>

#include "codeobj/codeobj.h"

enum marker {
    MARKER_SHORT_MAP = 0x80,
    MARKER_SHORT_ARRAY = 0x90,
    MARKER_ARRAY_16 = 0xdc,
    MARKER_ARRAY_32 = 0xdd,
    MARKER_MAP_16 = 0xde,
    MARKER_MAP_32 = 0xdf,
};

void co_cursor_fail(struct co_cursor *cursor, const char *fault)
{
    if (!cursor->fault)
        cursor->fault = fault;
    cursor->offset = cursor->size;
}

bool co_cursor_reserved(struct co_cursor *cursor, bool has_room)
{
    cursor->out_of_memory |= !has_room;
    if (!has_room)
        co_cursor_fail(cursor, "out of memory");
    return has_room;
}

static msgpack_object fail(struct co_cursor *cursor, const char *fault)
{
    co_cursor_fail(cursor, fault);
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static msgpack_object container(struct co_cursor *cursor, bool is_map, size_t count_bytes)
{
    const unsigned char *bytes = (const unsigned char *)cursor->data + cursor->offset;
    uint32_t count = count_bytes ? 0 : bytes[0] & 0x0f;

    if (cursor->size - cursor->offset <= count_bytes)
        return fail(cursor, "it is cut short");
    for (size_t i = 1; i <= count_bytes; i++)
        count = count << 8 | bytes[i];
    cursor->offset += 1 + count_bytes;
    if (count > (cursor->size - cursor->offset) / (is_map ? 2 : 1))
        return fail(cursor, "a list is longer than the data that holds it");

    if (is_map)
        return (msgpack_object){.type = MSGPACK_OBJECT_MAP, .via.map.size = count};
    return (msgpack_object){.type = MSGPACK_OBJECT_ARRAY, .via.array.size = count};
}

/* Gives a scalar, or only the count of a container: msgpack-c would allocate for whatever count the data claims. */
static msgpack_object next(struct co_cursor *cursor)
{
    if (cursor->offset >= cursor->size)
        return fail(cursor, "it is cut short");

    unsigned marker = (unsigned char)cursor->data[cursor->offset];
    if ((marker & 0xf0) == MARKER_SHORT_MAP || (marker & 0xf0) == MARKER_SHORT_ARRAY)
        return container(cursor, marker < MARKER_SHORT_ARRAY, 0);
    if (marker >= MARKER_ARRAY_16 && marker <= MARKER_MAP_32)
        return container(cursor, marker >= MARKER_MAP_16, marker == MARKER_ARRAY_32 || marker == MARKER_MAP_32 ? 4 : 2);

    msgpack_zone unused = {0}; /* msgpack-c allocates from it for containers only */
    msgpack_object value;
    msgpack_unpack_return result = msgpack_unpack(cursor->data, cursor->size, &cursor->offset, &unused, &value);
    if (result != MSGPACK_UNPACK_SUCCESS && result != MSGPACK_UNPACK_EXTRA_BYTES)
        return fail(cursor, result == MSGPACK_UNPACK_CONTINUE ? "it is cut short" : "it is not MessagePack");
    return value;
}

/* The next value. If that is not of `type`, the cursor fails, and each member of the result is zero. */
static msgpack_object_union expect(struct co_cursor *cursor, msgpack_object_type type, const char *fault)
{
    static const msgpack_object_union zeros;
    msgpack_object value = next(cursor);

    if (value.type != type)
        co_cursor_fail(cursor, fault);
    return value.type == type ? value.via : zeros;
}

uint32_t co_cursor_map(struct co_cursor *cursor)
{
    return expect(cursor, MSGPACK_OBJECT_MAP, "a map was expected").map.size;
}

uint32_t co_cursor_array(struct co_cursor *cursor)
{
    return expect(cursor, MSGPACK_OBJECT_ARRAY, "a list was expected").array.size;
}

struct co_text co_cursor_text(struct co_cursor *cursor)
{
    msgpack_object_str text = expect(cursor, MSGPACK_OBJECT_STR, "a string was expected").str;

    return (struct co_text){text.size ? text.ptr : "", text.size};
}

const char *co_cursor_string(struct co_cursor *cursor, char **room)
{
    struct co_text text = co_cursor_text(cursor);

    if (memchr(text.data, '\0', text.length))
        co_cursor_fail(cursor, "a string holds a NUL");
    if (cursor->fault)
        return "";
    char *copy = memcpy(*room, text.data, text.length);
    copy[text.length] = '\0';
    *room += text.length + 1;
    return copy;
}

uint32_t co_cursor_number(struct co_cursor *cursor)
{
    msgpack_object value = next(cursor);

    if (value.type == MSGPACK_OBJECT_BOOLEAN)
        return value.via.boolean;
    if (value.type == MSGPACK_OBJECT_POSITIVE_INTEGER && value.via.u64 <= UINT32_MAX)
        return value.via.u64;
    co_cursor_fail(cursor, "a 32-bit number was expected");
    return 0;
}

uint64_t co_cursor_wide_number(struct co_cursor *cursor)
{
    return expect(cursor, MSGPACK_OBJECT_POSITIVE_INTEGER, "a number was expected").u64;
}

void co_cursor_skip(struct co_cursor *cursor)
{
    uint64_t left[CO_MAX_NESTING + 1];
    size_t depth = 0;

    left[0] = 1;
    while (!cursor->fault && (depth > 0 || left[0] > 0)) {
        if (left[depth] == 0) {
            depth--;
            continue;
        }
        left[depth]--;

        msgpack_object value = next(cursor);
        if (value.type != MSGPACK_OBJECT_MAP && value.type != MSGPACK_OBJECT_ARRAY)
            continue;
        if (depth == CO_MAX_NESTING)
            co_cursor_fail(cursor, "it is nested past the limit");
        else
            left[++depth] = value.type == MSGPACK_OBJECT_MAP ? 2 * (uint64_t)value.via.map.size : value.via.array.size;
    }
}
