/*
 * Suppression files, and the patterns and C++ names that their rules compare.
 *
 * fuzz-sources: tools/checker/report/suppressions.c tools/checker/report/pattern.c tools/checker/report/kinds.c
 * fuzz-sources: tools/checker/report/names.c tools/checker/report/printable.c tools/checker/report/support.c
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/names.h"
#include "checker/report/pattern.h"
#include "checker/report/printable.h"
#include "checker/report/suppressions.h"
#include "fuzz.h"

/* hip-run hands the rules to the checker in this form, so it must give the same rules again. */
static void read_again(const struct suppressions *rules)
{
    struct suppressions again = {0};
    struct suppressions_error error;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);

    suppressions_write(rules, file);
    fclose(file);
    assert(suppressions_parse(&again, text, size, &error) && again.count == rules->count);
    for (size_t i = 0; i < rules->count; i++)
        assert(again.conditions[i].key == rules->conditions[i].key &&
               strcmp(again.conditions[i].pattern, rules->conditions[i].pattern) == 0);
    suppressions_clear(&again);
    free(text);
}

static void use_as_name(const char *pattern)
{
    char *name = name_short(pattern, strlen(pattern) % 2);

    assert(strlen(name) <= strlen(pattern));
    name_without_scope(name);
    char *printable = strdup(name);
    make_printable(printable);
    assert(pattern_matches(printable, name));
    pattern_matches_path(pattern, "/usr/lib/a.so");
    free(printable);
    free(name);
}

static void parse(const char *text, size_t size)
{
    struct suppressions rules = {0};
    struct suppressions_error error;

    if (suppressions_parse(&rules, text, size, &error)) {
        assert(rules.count == 0 || rules.conditions[0].key == CONDITION_KIND);
        read_again(&rules);
    } else {
        assert(error.text[0]);
    }
    for (size_t i = 0; i < rules.count; i++)
        use_as_name(rules.conditions[i].pattern);
    suppressions_clear(&rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char start[] = "kind: *\nkernel: ";
    size_t length = sizeof(start) - 1;
    char *text = malloc(length + size);

    /* Random bytes seldom begin a rule, so they are also tried as the rest of one. */
    memcpy(mempcpy(text, start, length), data, size);
    parse(text + length, size);
    parse(text, length + size);
    free(text);
    return 0;
}
