/*
 * Where a runtime is known to disagree with a case. The files hold paragraphs of this form:
 *
 *   stock5 stock6: The reason, on one line.
 *       case_name  text that the failure holds
 *       case_name  *        (any failure)
 *       case_name  FATAL    (it crashes or hangs, so it is run only with --fatal)
 *
 * A runtime may be followed by a pattern for the virtual GPU's targets on which the rows apply: stock6@gfx1*.
 */
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>

#include "support/support.h"

struct difference {
    char *case_name;
    char *text;
    char *reason;
    struct difference *next;
};

static struct difference *differences; /* only those of the runtime under test; never freed */

static bool heading_names_runtime(const char *heading)
{
    const char *target = getenv("VGPU_ARCH");
    char here[128];
    char pattern[128];

    snprintf(here, sizeof(here), "%s@%s", runtime_name(), target ? target : "");
    for (const char *word = heading; *word && *word != ':'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " :");
        snprintf(pattern, sizeof(pattern), "%.*s%s", (int)length, word, memchr(word, '@', length) ? "" : "@*");
        if (fnmatch(pattern, here, 0) == 0)
            return true;
        word += length;
    }
    return false;
}

static bool add_row(char *row, const char *heading)
{
    const char *reason = strstr(heading, ": ");
    char *text = row + strcspn(row, " ");
    if (!reason || !*text)
        return false;
    *text++ = '\0';
    if (!heading_names_runtime(heading))
        return true;
    if (!case_named(row))
        return false;

    struct difference *difference = malloc(sizeof(*difference));
    if (!difference)
        return false;
    *difference = (struct difference){strdup(row), strdup(text + strspn(text, " ")), strdup(reason + 2), differences};
    differences = difference;
    return true;
}

static bool load_file(const char *path)
{
    char line[1024];
    char heading[sizeof(line)] = "";
    FILE *file = fopen(path, "r");
    bool good = file != NULL;

    for (int number = 1; good && fgets(line, sizeof(line), file); number++) {
        line[strcspn(line, "\n")] = '\0';
        char *start = line + strspn(line, " ");
        if (!*start || *start == '#')
            continue;
        if (start == line)
            memcpy(heading, line, sizeof(heading));
        else
            good = add_row(start, heading);
        if (!good)
            fprintf(stderr, "%s:%d: expected the name of a case and a text, under \"runtimes: reason\"\n", path,
                    number);
    }
    if (file)
        fclose(file);
    return good;
}

bool differences_load(const char *folder)
{
    char pattern[4096];
    glob_t files;
    snprintf(pattern, sizeof(pattern), "%s/*.txt", folder);
    if (glob(pattern, 0, NULL, &files) != 0) {
        fprintf(stderr, "no lists of differences in %s\n", folder);
        return false;
    }

    bool good = true;
    for (size_t i = 0; i < files.gl_pathc && good; i++)
        good = load_file(files.gl_pathv[i]);
    globfree(&files);
    return good;
}

bool difference_explains(const char *case_name, const char *failure)
{
    for (const struct difference *row = differences; row; row = row->next)
        if (strcmp(row->case_name, case_name) == 0 && (strcmp(row->text, "*") == 0 || strstr(failure, row->text)))
            return true;
    return false;
}

bool difference_listed(const char *case_name)
{
    for (const struct difference *row = differences; row; row = row->next)
        if (strcmp(row->case_name, case_name) == 0)
            return true;
    return false;
}

const char *difference_fatal(const char *case_name)
{
    for (const struct difference *row = differences; row; row = row->next)
        if (strcmp(row->case_name, case_name) == 0 && strcmp(row->text, "FATAL") == 0)
            return row->reason;
    return NULL;
}
