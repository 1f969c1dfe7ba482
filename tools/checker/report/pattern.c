#include "checker/report/pattern.h"

#include <string.h>

/* fnmatch() would give a meaning to brackets and backslashes, which C++ names contain, and depends on the locale. */
bool pattern_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *star_end = NULL; /* where the text that the last star stands for ends */

    if (!text)
        return false;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool pattern_matches_path(const char *pattern, const char *path)
{
    while (strncmp(pattern, "./", 2) == 0)
        pattern += 2;
    while (path && !pattern_matches(pattern, path)) {
        path = strchr(path, '/');
        path = path ? path + 1 : NULL;
    }
    return path != NULL;
}
