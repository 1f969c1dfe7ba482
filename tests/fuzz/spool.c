/*
 * The spool of hip-run --check and --counters, which any process of the command can write to, and the reports that
 * hip-run makes of it.
 *
 * fuzz-sources: tools/hip-run/results.c tools/hip-run/counters.c tools/hip-run/check/sarif.c
 * fuzz-sources: tools/checker/report/kinds.c tools/checker/report/printable.c tools/common/cli.c tools/common/json.c
 * fuzz-packages: jansson
 */
#include <assert.h>
#include <stdlib.h>

#include "fuzz.h"
#include "hip-run/check/sarif.h"
#include "hip-run/counters.h"

/* Random bytes are seldom JSON, so each byte picks a piece of it instead. */
static json_t *random_value(const uint8_t **at, const uint8_t *end, unsigned depth)
{
    static const char *const words[] = {
        "type",   "finding", "counters", "exit",       "kernel",    "key",  "lines",          "counts",
        "places", "source",  "file",     "line",       "memory",    "made", "repeats",        "fingerprint",
        "rule",   "text",    "binary",   "host_stack", "occupancy", "pid",  "bank_conflicts", "/{a}[b](\n\xc3\xa9",
    };
    size_t word_count = sizeof(words) / sizeof(*words);
    unsigned choice = *at < end ? *(*at)++ : 0;

    if (depth > 0 && (choice < 128 || depth > 6))
        return choice % 4 ? json_string(words[choice / 4 % word_count]) : json_integer((choice - 64LL) * (1LL << 55));

    json_t *value = depth > 0 && choice % 4 == 0 ? json_array() : json_object();
    for (unsigned i = choice / 4 % 6; i > 0 && *at < end; i--) {
        const char *key = words[*(*at)++ % word_count];
        json_t *member = random_value(at, end, depth + 1);
        if (json_is_array(value))
            json_array_append_new(value, member);
        else
            json_object_set_new(value, key, member);
    }
    return value;
}

static struct results read_results(const uint8_t *data, size_t size)
{
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);

    for (const uint8_t *at = data; at < data + size;)
        json_print_compact(random_value(&at, data + size, 0), file);
    fwrite(data, 1, size, file);
    fputc('\n', file);
    fclose(file);

    file = fmemopen(text, length, "r");
    struct results results = results_read(file);
    fclose(file);
    free(text);
    return results;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct results results = read_results(data, size);
    json_t *document = json_pack("{s:[]}", "findings");
    const char *fingerprint;
    json_t *finding;

    json_object_foreach(results.findings, fingerprint, finding)
        json_array_append(json_object_get(document, "findings"), finding);
    json_t *sarif = sarif_of_document(document);
    assert(sarif);
    json_decref(sarif);
    counters_finish(&results, document);

    json_decref(document);
    results_release(&results);
    return 0;
}
