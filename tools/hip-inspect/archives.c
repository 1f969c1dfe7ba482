#include "hip-inspect/archives.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"

/* Whether a unit, which is named BINARY#INDEX, belongs to `binary`. NULL stands for any binary. */
static bool is_unit_of(const char *unit, const char *binary)
{
    const char *index = strrchr(unit, '#');

    return !binary || (index && (size_t)(index - unit) == strlen(binary) && strncmp(unit, binary, index - unit) == 0);
}

static void read_entry(struct contents *contents, const char *path, struct co_kpack *archive, int file, size_t index)
{
    const struct co_kpack_entry *entry = co_kpack_entry(archive, index);
    struct piece *piece = contents_add_piece(contents, entry->target);
    struct co_image image;
    struct co_error error;

    /* The entries are sorted by unit. */
    if (index == 0 || strcmp(entry[-1].unit, entry->unit) != 0)
        strings_add(&contents->archived.units, cli_format("%s", entry->unit));
    if (strncmp(entry->target, "gfx", 3) != 0)
        return; /* not code for an AMD GPU, such as SPIR-V */
    if (co_kpack_extract(archive, file, index, &image, &error) != CO_OK ||
        contents_fill_piece(contents, piece, &image, &error) != CO_OK)
        piece->problem = strings_add(&contents->problems,
                                     cli_format("%s for %s in %s: %s", entry->unit, entry->target, path, error.text));
}

static bool was_read(const struct strings *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i], path) == 0)
            return true;
    return false;
}

static void read_archive(struct contents *contents, const char *path)
{
    struct archived_code *code = &contents->archived;
    struct co_kpack *archive = NULL;
    struct co_error error;
    int file = -1;

    if (was_read(&code->files, path))
        return;
    enum co_status status = co_kpack_cache_open(&code->cache, path, &file, &archive, &error);
    if (status != CO_OK) {
        if (status != CO_NO_TARGET)
            strings_add(&contents->problems,
                        code->reference.name ? cli_format("%s: %s", path, error.text) : cli_format("%s", error.text));
        return;
    }

    size_t pieces_before = contents->piece_count;
    for (size_t i = 0; i < co_kpack_count(archive) && contents->problems.count < CO_MAX_ENTRIES; i++)
        if (is_unit_of(co_kpack_entry(archive, i)->unit, code->reference.name))
            read_entry(contents, path, archive, file, i);
    if (contents->piece_count > pieces_before)
        strings_add(&code->files, cli_format("%s", path));
    close(file);
}

/* Reads the archive at `path`. If the path has a placeholder for the target, it reads every archive that fits. */
static void read_matches(struct contents *contents, const char *path)
{
    const char *placeholder = strstr(path, CO_KPACK_PLACEHOLDER);
    if (!placeholder) {
        read_archive(contents, path);
        return;
    }

    char *pattern = cli_need(malloc(2 * strlen(path) + 1));
    char *end = pattern;
    for (const char *at = path; *at; at++) {
        if (at == placeholder) {
            end = stpcpy(end, "gfx*");
            at += strlen(CO_KPACK_PLACEHOLDER) - 1;
            continue;
        }
        if (strchr("\\*?[", *at))
            *end++ = '\\';
        *end++ = *at;
    }
    *end = '\0';

    glob_t matches = {0};
    if (glob(pattern, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            read_archive(contents, matches.gl_pathv[i]);
    globfree(&matches);
    free(pattern);
}

static int compare_names(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

/* Drops repeats from the list, to which a unit was added once for each archive that has it. */
static void keep_each_unit_once(struct strings *units)
{
    size_t kept = 0;

    if (units->items)
        qsort((void *)units->items, units->count, sizeof(*units->items), compare_names);
    for (size_t i = 0; i < units->count; i++) {
        if (kept > 0 && strcmp(units->items[kept - 1], units->items[i]) == 0)
            free(units->items[i]);
        else
            units->items[kept++] = units->items[i];
    }
    units->count = kept;
}

void archives_read_file(struct contents *contents)
{
    struct strings paths = {0};

    strings_add(&paths, cli_format("%s", contents->path));
    contents->archived.reference = (struct co_kpack_reference){.paths = paths.items, .path_count = paths.count};
    read_archive(contents, contents->path);
    keep_each_unit_once(&contents->archived.units);
}

static char *describe_absence(const struct co_kpack_reference *reference)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = cli_need(open_memstream(&text, &length));

    fprintf(stream, "no kpack archive%s holds the code of %s. Tried",
            reference->overridden ? " of ROCM_KPACK_PATH" : "", reference->name);
    for (size_t i = 0; i < reference->path_count; i++)
        fprintf(stream, "%s %s", i ? "," : ":", reference->paths[i]);
    fclose(stream);
    return cli_need(text);
}

void archives_follow_reference(struct contents *contents, const void *data, size_t size)
{
    struct archived_code *code = &contents->archived;
    struct co_error error;
    char *binary = realpath(contents->path, NULL);
    if (!binary)
        cli_fail("cannot find the folder of %s: %s", contents->path, strerror(errno));

    enum co_status status = co_kpack_reference_read(data, size, binary, &code->reference, &error);
    free(binary);
    if (status != CO_OK) {
        strings_add(&contents->problems, cli_format("%s", error.text));
        return;
    }
    for (size_t i = 0; i < code->reference.path_count; i++)
        read_matches(contents, code->reference.paths[i]);
    if (code->files.count == 0)
        strings_add(&contents->problems, describe_absence(&code->reference));

    /*
     * Only the archives tell which later units exist: a binary built with -fgpu-rdc has an index for each source file,
     * and registers just the first.
     */
    strings_add(&code->units, cli_format("%s#0", code->reference.name));
    keep_each_unit_once(&code->units);
}
