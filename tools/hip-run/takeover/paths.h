/* Paths as the dynamic loader writes them. Each function gives false where its result would not fit. */
#pragma once

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>

/* The auditor's formats may hold only %s, %.*s and %zu. */
__attribute__((format(printf, 2, 3))) bool path_format(char out[PATH_MAX], const char *format, ...);

/* The absolute folder of `file`. Links are not resolved, as they are not in $ORIGIN. */
bool path_folder(char out[PATH_MAX], const char *file);

/* As realpath(). */
bool path_resolve(char out[PATH_MAX], const char *path);

/* The first `length` bytes of `text`, with `origin` in the place of a leading $ORIGIN. */
bool path_expand(char out[PATH_MAX], const char *text, size_t length, const char *origin);

/* Finds a library in a list of folders with colons between them. `list` may be NULL. */
bool path_search(char out[PATH_MAX], const char *list, const char *origin, const char *name);

bool path_same_file(const char *first, const char *second);
