#include "os/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct entry **entries;
static uint32_t entry_count;

static struct entry *new_entry(struct entry *parent, enum entry_kind kind, const char *name, size_t length)
{
    struct entry *entry = allocate(sizeof(*entry));
    *entry = (struct entry){
        .name = require_memory(strndup(name, length)), .number = entry_count + 1, .kind = kind, .parent = parent};
    entries = (struct entry **)require_memory(reallocarray((void *)entries, entry_count + 1, sizeof(*entries)));
    entries[entry_count++] = entry;

    if (parent) {
        struct entry **link = &parent->first_child;
        while (*link)
            link = &(*link)->next;
        *link = entry;
    }
    return entry;
}

struct entry *tree_root(void)
{
    return entry_count ? entries[0] : new_entry(NULL, ENTRY_SHARED_DIRECTORY, "", 0);
}

const struct entry *tree_entry_numbered(uint32_t number)
{
    return number >= 1 && number <= entry_count ? entries[number - 1] : NULL;
}

struct entry *tree_child(const struct entry *directory, const char *name, size_t length)
{
    struct entry *child = directory->first_child;
    while (child && (strncmp(child->name, name, length) != 0 || child->name[length]))
        child = child->next;
    return child;
}

static size_t depth_of(const struct entry *entry)
{
    size_t depth = 0;
    for (; entry->parent; entry = entry->parent)
        depth++;
    return depth;
}

static const struct entry *ancestor_at(const struct entry *entry, size_t depth)
{
    for (size_t steps = depth_of(entry); steps > depth; steps--)
        entry = entry->parent;
    return entry;
}

/* Appends the names of the entry's ancestors that lie deeper than `depth`, and its own, each after a slash. */
static void append_names(const struct entry *entry, size_t depth, char path[TREE_PATH_SIZE])
{
    while (depth < depth_of(entry)) {
        size_t length = strlen(path);
        snprintf(path + length, TREE_PATH_SIZE - length, "/%s", ancestor_at(entry, ++depth)->name);
    }
}

void tree_path(const struct entry *entry, char path[TREE_PATH_SIZE])
{
    snprintf(path, TREE_PATH_SIZE, "%s", entry->parent ? "" : "/");
    append_names(entry, 0, path);
}

/* As in sysfs, the text always ends with the target's name, which is what programs read it for. */
void tree_link_text(const struct entry *link, char text[TREE_PATH_SIZE])
{
    size_t common = minimum(depth_of(link->parent), depth_of(link->target) - 1);
    while (ancestor_at(link->parent, common) != ancestor_at(link->target, common))
        common--;

    size_t length = snprintf(text, TREE_PATH_SIZE, "%s", common == depth_of(link->parent) ? "." : "..");
    for (size_t depth = common + 1; depth < depth_of(link->parent); depth++)
        length += snprintf(text + length, TREE_PATH_SIZE - length, "/..");
    append_names(link->target, common, text);
}

/* The entries are not freed, since a directory that was open at the fork still points to them. */
void tree_forget(void)
{
    entries = NULL;
    entry_count = 0;
}

struct entry *tree_add(struct entry *directory, enum entry_kind kind, const char *format, ...)
{
    char path[TREE_PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);

    for (const char *name = path;; name += strcspn(name, "/") + 1) {
        size_t length = strcspn(name, "/");
        struct entry *child = tree_child(directory, name, length);
        directory = child ? child : new_entry(directory, name[length] ? directory->kind : kind, name, length);
        if (!name[length])
            return directory;
    }
}

void tree_append(struct entry *file, const void *bytes, size_t size)
{
    file->bytes = require_memory(realloc(file->bytes, file->size + size));
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

void tree_add_line(struct entry *directory, const char *name, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);

    struct entry *file = tree_add(directory, ENTRY_FILE, "%s", name);
    tree_append(file, line, strlen(line));
    tree_append(file, "\n", 1);
}

void tree_add_link(struct entry *directory, const char *name, const struct entry *target)
{
    tree_add(directory, ENTRY_LINK, "%s", name)->target = target;
}
