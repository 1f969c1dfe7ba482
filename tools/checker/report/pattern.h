/* The patterns of filters and suppressions. A star stands for any text, '?' for any one byte, and the rest for itself.
 */
#pragma once

#include <stdbool.h>

/* False if `text` is NULL. */
bool pattern_matches(const char *pattern, const char *text);

/* The pattern may leave out the leading folders. */
bool pattern_matches_path(const char *pattern, const char *path);
