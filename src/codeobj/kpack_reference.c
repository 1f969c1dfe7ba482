#include "codeobj/kpack_reference.h"

#include <limits.h>
#include <stdio.h>

#include "codeobj/cursor.h"
#include "codeobj/error.h"
#include "util/array.h"

#define SPACES " \t\r\n"

struct own_paths {
    struct co_text paths[CO_MAX_KPACK_PATHS];
    size_t count;
};

static struct co_text read_path(struct co_cursor *cursor)
{
    struct co_text text = co_cursor_text(cursor);

    if (text.length == 0 || text.length >= PATH_MAX || memchr(text.data, '\0', text.length))
        co_cursor_fail(cursor, "a name in it is not text of 1 to 4,095 bytes");
    return text;
}

static void read_paths(struct co_cursor *cursor, struct own_paths *own)
{
    own->count = co_cursor_array(cursor);
    if (own->count > CO_MAX_KPACK_PATHS)
        co_cursor_fail(cursor, "it has more paths than the limit of 256");
    for (size_t i = 0; i < own->count && !cursor->fault; i++)
        own->paths[i] = read_path(cursor);
}

static void read_fields(struct co_cursor *cursor, struct co_text *name, struct own_paths *own)
{
    for (uint32_t left = co_cursor_map(cursor); left > 0 && !cursor->fault; left--) {
        struct co_text key = co_cursor_text(cursor);
        if (co_text_is(key, "kernel_name"))
            *name = read_path(cursor);
        else if (co_text_is(key, "kpack_search_paths"))
            read_paths(cursor, own);
        else
            co_cursor_skip(cursor);
    }
    if (name->length == 0 || own->count == 0)
        co_cursor_fail(cursor, "it lacks the binary's name or the archives' paths");
}

/* add_path(), add_own_path() and add_listed_paths() give false when memory runs out. */
static bool add_path(struct co_kpack_reference *reference, struct co_text folder, struct co_text path)
{
    if (!ARRAY_RESERVE(reference->paths, reference->path_capacity, reference->path_count + 1))
        return false;

    if (asprintf(&reference->paths[reference->path_count], "%.*s%.*s", (int)folder.length, folder.data,
                 (int)path.length, path.data) < 0)
        return false;
    reference->path_count++;
    return true;
}

/* The binary's path has no symbolic links, so each leading "../" can cancel one of its folders. */
static bool add_own_path(struct co_kpack_reference *reference, const char *binary, struct co_text path)
{
    const char *slash = strrchr(binary, '/');

    while (slash && slash != binary && path.length > 3 && memcmp(path.data, "../", 3) == 0 && path.data[3] != '/') {
        slash = memrchr(binary, '/', slash - binary);
        path = (struct co_text){path.data + 3, path.length - 3};
    }
    size_t folder_length = slash && path.data[0] != '/' ? slash + 1 - binary : 0;
    return add_path(reference, (struct co_text){binary, folder_length}, path);
}

/* The colon before a feature, as in blas_gfx90a:xnack-.kpack, is part of a file's name. */
static bool starts_feature(const char *colon)
{
    static const char *const features[] = {":xnack+", ":xnack-", ":sramecc+", ":sramecc-"};

    for (size_t i = 0; i < ARRAY_SIZE(features); i++)
        if (strncmp(colon, features[i], strlen(features[i])) == 0)
            return true;
    return false;
}

static bool add_listed_paths(struct co_kpack_reference *reference, const char *variable)
{
    const char *list = secure_getenv(variable);

    while (list && *(list += strspn(list, ":" SPACES))) {
        const char *end = strchrnul(list, ':');
        while (starts_feature(end))
            end = strchrnul(end + 1, ':');

        size_t length = end - list;
        while (strchr(SPACES, list[length - 1]))
            length--;
        if (!add_path(reference, (struct co_text){"", 0}, (struct co_text){list, length}))
            return false;
        list = end;
    }
    return true;
}

static bool list_paths(struct co_kpack_reference *reference, const char *binary, const struct own_paths *own)
{
    if (!add_listed_paths(reference, "ROCM_KPACK_PATH"))
        return false;
    reference->overridden = reference->path_count > 0;
    if (reference->overridden)
        return true;

    bool added = add_listed_paths(reference, "ROCM_KPACK_PATH_PREFIX");
    for (size_t i = 0; added && i < own->count; i++)
        added = add_own_path(reference, binary, own->paths[i]);
    return added;
}

enum co_status co_kpack_reference_read(const void *data, size_t size, const char *binary,
                                       struct co_kpack_reference *reference, struct co_error *error)
{
    struct co_cursor cursor = {.data = data, .size = min_u64(size, CO_MAX_KPACK_REFERENCE_SIZE)};
    struct co_text name = {"", 0};
    struct own_paths own = {.count = 0};

    read_fields(&cursor, &name, &own);
    if (cursor.fault)
        return co_damaged(error, "its reference to kpack archives is damaged: %s", cursor.fault);

    reference->name = strndup(name.data, name.length);
    return reference->name && list_paths(reference, binary, &own) ? CO_OK : co_no_memory(error);
}

void co_kpack_reference_release(struct co_kpack_reference *reference)
{
    for (size_t i = 0; i < reference->path_count; i++)
        free(reference->paths[i]);
    free((void *)reference->paths);
    free(reference->name);
}
