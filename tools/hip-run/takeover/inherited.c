#include "hip-run/takeover/inherited.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hip-run/takeover/escape.h"

enum {
    MAX_SAVED = 64
};

/*
 * hip-run's variables as NAME=VALUE, the first being INHERITED_VARIABLE. Of a list such as LD_PRELOAD, only hip-run's
 * own items are saved.
 */
static char *saved[MAX_SAVED];
static size_t saved_count;

static size_t name_length(const char *entry)
{
    return strcspn(entry, "= ");
}

static const char *value_of(const char *entry)
{
    return entry + name_length(entry) + 1;
}

/*
 * Finds a variable's entry. `name` may end with "=" or " ". getenv() will not do: bash replaces it with its own, which
 * knows nothing before main().
 */
static char *const *find(char *const *environment, const char *name)
{
    size_t length = name_length(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return environment;
    return NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_loader_list(const char *entry)
{
    return starts_with(entry, "LD_PRELOAD=") || starts_with(entry, "LD_AUDIT=");
}

/* A variable in which a launcher's items and hip-run's stand side by side. */
static bool is_list(const char *entry)
{
    return is_loader_list(entry) || starts_with(entry, "ASAN_OPTIONS=");
}

static void keep_own_items(char *entry)
{
    char *const start = entry + name_length(entry) + 1;
    char *end = start;

    for (char *rest = start, *item; (item = strsep(&rest, ": "));) {
        if (!starts_with(basename(item), "libhip-") && !(strchr(item, '=') && strstr(INHERITED_ASAN_OPTIONS, item)))
            continue;
        size_t length = strlen(item);
        if (end != start)
            *end++ = ':';
        end = (char *)memmove(end, item, length) + length;
    }
    *end = '\0';
}

/* The entries are copied, as a program may write its title over the originals. */
static void save(const char *name)
{
    char *const *entry = find(environ, name);
    char *copy = entry && saved_count < MAX_SAVED - 1 && !find(saved, name) ? strdup(*entry) : NULL;

    if (copy && is_list(copy))
        keep_own_items(copy);
    if (copy)
        saved[saved_count++] = copy;
}

__attribute__((constructor)) static void save_all(void)
{
    save(INHERITED_VARIABLE);
    for (const char *name = saved[0] ? value_of(saved[0]) : ""; *name; name += strspn(name, "= ")) {
        save(name);
        name += name_length(name);
    }
}

const char *inherited_escape_mark(void)
{
    char *const *entry = find(saved, ESCAPE_VARIABLE);
    return entry ? value_of(*entry) : NULL;
}

static bool has_all_items(const char *list, const char *items)
{
    for (size_t length; *items; items += length + (items[length] != '\0')) {
        length = strcspn(items, ":");
        if (!memmem(list, strlen(list), items, length))
            return false;
    }
    return true;
}

static bool lacks(char *const *environment, const char *entry)
{
    char *const *names = find(environment, INHERITED_VARIABLE);
    char *const *found = find(environment, entry);

    /* A different INHERITED_VARIABLE comes from an inner hip-run, whose choices are left alone. */
    if (names && strcmp(*names, saved[0]) != 0)
        return false;
    /* A launcher that kept INHERITED_VARIABLE did not clear the environment, so it removed this variable on purpose. */
    if (!is_list(entry))
        return !found && !names;
    /*
     * Setting LD_PRELOAD or LD_AUDIT to nothing asks to leave hip-run. That is granted unless hip-run is watching the
     * command.
     */
    if (is_loader_list(entry) && found && !*value_of(*found) && !inherited_escape_mark())
        return false;
    return !has_all_items(found ? value_of(*found) : "", value_of(entry));
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t inherited_room(char *const *environment)
{
    size_t text = 0;

    for (size_t i = 0; i < saved_count; i++) {
        char *const *found = find(environment, saved[i]);
        if (lacks(environment, saved[i]))
            text += strlen(saved[i]) + (found ? strlen(*found) : 0) + 1;
    }
    return text ? text + (count_entries(environment) + saved_count + 1) * sizeof(char *) : 0;
}

char **inherited_restore(char *const *environment, void *room)
{
    char **copy = room;
    size_t count = count_entries(environment);
    char *text = (char *)(copy + count + saved_count + 1);

    for (size_t i = 0; i < count; i++)
        copy[i] = environment[i];
    for (size_t i = 0; i < saved_count; i++) {
        if (!lacks(environment, saved[i]))
            continue;
        char *const *found = find(environment, saved[i]);
        copy[found ? (size_t)(found - environment) : count++] = text;
        text = stpcpy(text, saved[i]);
        if (found && *value_of(*found))
            text = stpcpy(stpcpy(text, ":"), value_of(*found));
        text++;
    }
    copy[count] = NULL;
    return copy;
}
