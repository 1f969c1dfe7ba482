#include "hip-inspect/verdict.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/target.h"
#include "common/cli.h"

void verdicts_add(struct verdicts *verdicts, const char *target)
{
    for (size_t i = 0; i < verdicts->count; i++)
        if (strcmp(verdicts->gpus[i].gpu, target) == 0)
            return;
    if (verdicts->count == MAX_GPUS)
        cli_fail("there are more than %d different GPUs", MAX_GPUS);
    verdicts->gpus[verdicts->count++] = (struct verdict){.gpu = cli_format("%s", target)};
}

static bool is_target_id(const char *text)
{
    regex_t pattern;

    if (regcomp(&pattern, "^gfx[0-9][0-9a-f]{2,3}(:(sramecc|xnack)[+-]){0,2}$", REG_EXTENDED | REG_NOSUB) != 0)
        cli_fail("out of memory");
    bool matches = regexec(&pattern, text, 0, NULL, 0) == 0;
    regfree(&pattern);
    return matches;
}

void verdicts_add_named(struct verdicts *verdicts, const char *text)
{
    static const char separators[] = ", \t\r\n";
    const char *at = text + strspn(text, separators);

    do {
        char name[128] = ""; /* A longer one stays empty, and so is refused. */
        size_t length = strcspn(at, separators);
        for (size_t i = 0; length < sizeof(name) && i < length; i++)
            name[i] = (char)tolower((unsigned char)at[i]);
        if (!is_target_id(co_target_of_name(name)))
            cli_fail("--arch takes GPUs such as gfx1030 or gfx90a:xnack-, not \"%s\"", text);
        verdicts_add(verdicts, co_target_of_name(name));
        at += length + strspn(at + length, separators);
    } while (*at);
    verdicts->source = GPUS_NAMED;
}

/* These two choose code for the GPU as the runtime would. They give the reason if a unit has none, or else NULL. */
static char *try_bundle(struct verdict *verdict, const struct contents *contents, const struct stored_bundle *bundle)
{
    struct co_error error;
    struct co_image image;
    size_t index = 0;

    if (co_bundle_choose(bundle->table, verdict->gpu, true, &index, &error) != CO_OK)
        return cli_format("%s", error.text);
    if (contents->pieces[bundle->first_piece + index].problem)
        return cli_format("%s", contents->pieces[bundle->first_piece + index].problem);
    if (co_select(bundle->data, bundle->size, verdict->gpu, true, &image, &error) != CO_OK)
        return cli_format("%s", error.text);
    free(image.owned);

    if (!verdict->target)
        verdict->target = cli_format("%s", co_bundle_target(bundle->table, index));
    return NULL;
}

static char *try_archives(struct verdict *verdict, struct archived_code *code, const char *unit)
{
    struct co_kpack_found found;
    struct co_object *object = NULL;
    struct co_error error;

    if (co_kpack_search(&code->cache, &code->reference, unit, verdict->gpu, &found, &error) != CO_OK)
        return cli_format("%s", error.text);
    enum co_status status = co_object_open(&found.image, &object, &error);
    co_object_close(object);
    free(found.image.owned);
    if (status != CO_OK)
        return cli_format("%s for %s: %s", unit, found.target, error.text);

    if (!verdict->target)
        verdict->target = cli_format("%s", found.target);
    return NULL;
}

static bool is_our_runtime(const char *soname)
{
    const char *version = strstr(soname, ".so") + strlen(".so");

    return strncmp(soname, "libhip.so", strlen("libhip.so")) == 0 || strcmp(version, "") == 0 ||
           strcmp(version, ".5") == 0 || strcmp(version, ".6") == 0 || strcmp(version, ".7") == 0;
}

static void count_unit(struct verdict *verdict, char *reason)
{
    verdict->units_without_code += reason != NULL;
    if (verdict->reason)
        free(reason);
    else
        verdict->reason = reason;
}

static void reach(struct verdict *verdict, struct contents *contents)
{
    for (size_t i = 0; i < contents->bundle_count; i++)
        count_unit(verdict, try_bundle(verdict, contents, &contents->bundles[i]));
    for (size_t i = 0; i < contents->archived.units.count; i++)
        count_unit(verdict, try_archives(verdict, &contents->archived, contents->archived.units.items[i]));
    if (!verdict->reason && contents->unreadable_count > 0)
        verdict->reason = cli_format("some of its GPU code cannot be read");
    if (!verdict->reason && contents->runtime && !is_our_runtime(contents->runtime))
        verdict->reason = cli_format("it needs %s, and libhip stands in for versions 5, 6 and 7", contents->runtime);
    verdict->runs = !verdict->reason;
}

static void release(struct verdict *verdict)
{
    free(verdict->gpu);
    free(verdict->target);
    free(verdict->reason);
}

/* hip-run takes a virtual GPU that the file has code for, and the first if there is none. The others do not matter. */
static void keep_those_with_code(struct verdicts *verdicts)
{
    bool any = false;
    size_t kept = 0;
    for (size_t i = 0; i < verdicts->count; i++)
        any |= verdicts->gpus[i].target != NULL;
    for (size_t i = 0; i < verdicts->count; i++) {
        if (any ? verdicts->gpus[i].target != NULL : i == 0)
            verdicts->gpus[kept++] = verdicts->gpus[i];
        else
            release(&verdicts->gpus[i]);
    }
    verdicts->count = kept;
}

void verdicts_reach(struct verdicts *verdicts, struct contents *contents)
{
    for (size_t i = 0; i < verdicts->count; i++)
        reach(&verdicts->gpus[i], contents);
    if (verdicts->source == GPUS_VIRTUAL)
        keep_those_with_code(verdicts);
}

void verdicts_release(struct verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->count; i++)
        release(&verdicts->gpus[i]);
    free(verdicts->why_no_gpu);
    verdicts->why_no_gpu = NULL;
    verdicts->count = 0;
}
