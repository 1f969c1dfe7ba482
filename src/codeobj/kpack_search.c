#include "codeobj/kpack_search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codeobj/error.h"
#include "codeobj/target.h"

struct co_cached_kpack {
    struct co_cached_kpack *next;
    struct stat file;
    struct co_kpack *archive;
};

/* An entry that could be loaded, and its open archive. */
struct candidate {
    unsigned fit; /* 0 for none */
    char *path;
    int file;
    struct co_kpack *archive;
    size_t index;
};

struct search {
    struct co_kpack_cache *cache;
    const char *unit;
    const char *gpu;
    bool out_of_memory;
    /* Lists of paths, for the message. */
    struct co_error damaged;
    struct co_error lacking;
    struct co_error missing;
    struct candidate best;
};

static bool is_same_and_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_ctim.tv_sec == now->st_ctim.tv_sec && before->st_ctim.tv_nsec == now->st_ctim.tv_nsec;
}

static enum co_status table_of(struct co_kpack_cache *cache, int file, struct co_kpack **archive,
                               struct co_error *error)
{
    struct stat now;
    if (fstat(file, &now) != 0)
        return co_damaged(error, "%s", strerror(errno));

    struct co_cached_kpack *cached = cache->first;
    while (cached && !is_same_and_unchanged(&cached->file, &now))
        cached = cached->next;
    if (cached) {
        *archive = cached->archive;
        return CO_OK;
    }

    cached = calloc(1, sizeof(*cached));
    enum co_status status = cached ? co_kpack_open(file, archive, error) : co_no_memory(error);
    if (status != CO_OK) {
        free(cached);
        return status;
    }
    *cached = (struct co_cached_kpack){.next = cache->first, .file = now, .archive = *archive};
    cache->first = cached;
    return CO_OK;
}

enum co_status co_kpack_cache_open(struct co_kpack_cache *cache, const char *path, int *file, struct co_kpack **archive,
                                   struct co_error *error)
{
    /* A device or a pipe is not even opened, since that can block or have effects. */
    struct stat kind;
    if (stat(path, &kind) == 0 && !S_ISREG(kind.st_mode))
        return co_damaged(error, S_ISDIR(kind.st_mode) ? "it is a folder, not an archive" : "it is not a regular file");

    *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*file < 0) {
        int cause = errno;
        co_error_set(error, "it cannot be opened: %s", strerror(cause));
        if (cause == EMFILE || cause == ENFILE || cause == ENOMEM)
            return CO_NO_MEMORY;
        return cause == ENOENT || cause == ENOTDIR ? CO_NO_TARGET : CO_DAMAGED;
    }
    enum co_status status = table_of(cache, *file, archive, error);
    if (status != CO_OK)
        close(*file);
    return status;
}

void co_kpack_cache_release(struct co_kpack_cache *cache)
{
    while (cache->first) {
        struct co_cached_kpack *cached = cache->first;
        cache->first = cached->next;
        co_kpack_close(cached->archive);
        free(cached);
    }
}

/* Unlike co_error_set(), this keeps the letters of a path that are not ASCII. A text that overflows ends in "...". */
PRINTF_LIKE(2) static void append(struct co_error *message, const char *format, ...)
{
    size_t length = strlen(message->text);
    size_t room = sizeof(message->text) - length;
    va_list arguments;

    va_start(arguments, format);
    if ((size_t)vsnprintf(message->text + length, room, format, arguments) >= room)
        memcpy(message->text + sizeof(message->text) - sizeof("..."), "...", sizeof("..."));
    va_end(arguments);
}

static void list_path(struct co_error *list, const char *path)
{
    append(list, "%s%s", list->text[0] ? ", " : "", path);
}

static void list_damaged(struct search *search, const char *path, const struct co_error *cause)
{
    list_path(&search->damaged, path);
    append(&search->damaged, " (%s)", cause->text);
}

static void forget_best(struct search *search)
{
    if (search->best.fit)
        close(search->best.file);
    free(search->best.path);
}

/* Takes over `path`, which is NULL if allocating it failed. */
static void try_archive(struct search *search, char *path)
{
    struct co_kpack *archive = NULL;
    struct co_error cause;
    int file = -1;
    size_t index = 0;

    if (!path) {
        search->out_of_memory = true;
        return;
    }
    enum co_status status = co_kpack_cache_open(search->cache, path, &file, &archive, &cause);
    unsigned fit = status == CO_OK ? co_kpack_choose(archive, search->unit, search->gpu, &index) : 0;
    if (fit > search->best.fit) {
        forget_best(search);
        search->best = (struct candidate){fit, path, file, archive, index};
        return;
    }

    if (status == CO_OK)
        close(file);
    if (status == CO_NO_TARGET)
        list_path(&search->missing, path);
    else if (status != CO_OK)
        list_damaged(search, path, &cause);
    else if (!fit)
        list_path(&search->lacking, path);
    search->out_of_memory |= status == CO_NO_MEMORY;
    free(path);
}

/* A path with the placeholder stands for one archive for each target that fits the GPU. */
static void try_pattern(struct search *search, const char *pattern)
{
    const char *placeholder = strstr(pattern, CO_KPACK_PLACEHOLDER);
    if (!placeholder) {
        try_archive(search, strdup(pattern));
        return;
    }

    char targets[CO_MAX_FITTING_TARGETS][CO_TARGET_SIZE];
    size_t count = co_targets_that_fit(search->gpu, targets);
    for (size_t i = 0; i < count; i++) {
        char *path = NULL;
        int length = asprintf(&path, "%.*s%s%s", (int)(placeholder - pattern), pattern, targets[i],
                              placeholder + strlen(CO_KPACK_PLACEHOLDER));
        try_archive(search, length < 0 ? NULL : path);
    }
}

static enum co_status extract_best(struct search *search, struct co_kpack_found *found)
{
    const struct candidate *best = &search->best;
    struct co_error cause;

    enum co_status status =
        co_kpack_extract_for(best->archive, best->file, best->index, search->gpu, &found->image, &cause);
    if (status == CO_OK)
        (void)snprintf(found->target, sizeof(found->target), "%s", co_kpack_entry(best->archive, best->index)->target);
    else
        list_damaged(search, best->path, &cause);
    return status;
}

static void describe_failure(const struct search *search, bool overridden, struct co_error *error)
{
    append(error, "no kpack archive%s gives the code of %.256s for %s", overridden ? " of ROCM_KPACK_PATH" : "",
           search->unit, search->gpu);
    if (search->damaged.text[0])
        append(error, ". Unusable: %s", search->damaged.text);
    if (search->lacking.text[0])
        append(error, ". Without that code: %s", search->lacking.text);
    if (search->missing.text[0])
        append(error, ". Not there: %s", search->missing.text);
}

enum co_status co_kpack_search(struct co_kpack_cache *cache, const struct co_kpack_reference *reference,
                               const char *unit, const char *isa, struct co_kpack_found *found, struct co_error *error)
{
    struct search search = {.cache = cache, .unit = unit, .gpu = co_target_of_name(isa)};

    for (size_t i = 0; i < reference->path_count; i++)
        try_pattern(&search, reference->paths[i]);

    /* If memory or descriptors ran out, a better archive may have gone unread, so the search fails. */
    enum co_status status = search.damaged.text[0] ? CO_DAMAGED : CO_NO_TARGET;
    if (search.out_of_memory)
        status = CO_NO_MEMORY;
    else if (search.best.fit)
        status = extract_best(&search, found);
    forget_best(&search);

    error->text[0] = '\0';
    if (status != CO_OK)
        describe_failure(&search, reference->overridden, error);
    else
        append(error, "%s", search.damaged.text);
    return status;
}
