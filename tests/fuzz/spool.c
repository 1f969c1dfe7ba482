/*
 * The spool of hip-run --check and --counters, which any process of the command can write to, and the reports that
 * hip-run makes of it. The input is lines of JSON, and after a NUL a list of changes to them: a change of the text
 * seldom leaves it JSON.
 *
 * fuzz-sources: tools/hip-run/results.c tools/hip-run/counters.c tools/hip-run/check/sarif.c
 * fuzz-sources: tools/checker/report/kinds.c tools/checker/report/printable.c tools/common/cli.c tools/common/json.c
 * fuzz-sources: tools/hip-run/check/check.c tools/hip-run/check/junit_xml.c tools/hip-run/output.c
 * fuzz-packages: jansson libxml-2.0
 * fuzz-examples: tests/fuzz/support/spool.jsonl
 */
#include <assert.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hip-run/check/check.h"
#include "hip-run/check/junit.c" // NOLINT(bugprone-suspicious-include): to link the module that it would load
#include "hip-run/counters.h"
#include "support/surroundings.h"

struct changes {
    const uint8_t *at, *end;
};

static unsigned next(struct changes *changes)
{
    return changes->at < changes->end ? *changes->at++ : 0;
}

static json_t *odd_value(unsigned choice)
{
    static const char *const values[] = {
        "null",
        "true",
        "0",
        "-1",
        "1",
        "1e308",
        "9223372036854775807",
        "-9223372036854775808",
        "[]",
        "{}",
        "[[],{},0]",
        "\"\"",
        "\"/{a}[b](%s\\n\\u001b\\u00e9\"",
        "\"finding\"",
        "\"counters\"",
        "\"exit\"",
    };
    return json_loads(values[choice % (sizeof(values) / sizeof(*values))], JSON_DECODE_ANY, NULL);
}

/* Goes down to a member or an item, and removes it, replaces it, or adds a copy of it. */
static void change(json_t *parent, struct changes *changes)
{
    size_t count = json_object_size(parent) + json_array_size(parent);
    size_t index = count ? next(changes) % count : 0;
    unsigned choice = next(changes);
    void *member = json_object_iter(parent);

    for (size_t i = 0; member && i < index; i++)
        member = json_object_iter_next(parent, member);
    json_t *child = member ? json_object_iter_value(member) : json_array_get(parent, index);
    if (!child)
        return;
    if (choice >= 64 && (json_is_object(child) || json_is_array(child)))
        change(child, changes);
    else if (choice % 4 == 0)
        member ? json_object_del(parent, json_object_iter_key(member)) : json_array_remove(parent, index);
    else if (choice % 4 == 1 && member)
        json_object_set_new(parent, (char[]){(char)('0' + (count % 64)), '\0'}, json_deep_copy(child));
    else if (choice % 4 == 1)
        json_array_append_new(parent, json_deep_copy(child));
    else if (member)
        json_object_iter_set_new(parent, member, odd_value(choice / 4));
    else
        json_array_set_new(parent, index, odd_value(choice / 4));
}

static struct results read_results(const uint8_t *data, size_t size)
{
    /* Each change may double a record. */
    const size_t most_changes = 12;
    char *lines = fuzz_text(data, size);
    struct changes changes = {data + strlen(lines), data + size};
    json_t *records = json_array();
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (json_array_append_new(records, json_loads(line, 0, NULL)) != 0)
            fprintf(file, "%s\n", line);
    next(&changes);
    for (size_t i = 0; i < most_changes && changes.at < changes.end; i++)
        change(records, &changes);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_dumpf(json_array_get(records, i), file, JSON_ENCODE_ANY);
        fputc('\n', file);
    }
    fputc('\n', file);
    fclose(file);
    json_decref(records);
    free(lines);

    file = fmemopen(text, length, "r");
    struct results results = results_read(file);
    fclose(file);
    free(text);
    return results;
}

struct text {
    char *bytes;
    size_t size;
};

static struct output output_to(struct text *text)
{
    return (struct output){"--flag", "file", open_memstream(&text->bytes, &text->size)};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct results results = read_results(data, size);
    json_t *document = json_object();
    struct text sarif, junit, rules;
    struct check check = {
        .rule_origins = json_pack("[s]", "rules:1"),
        .sarif = output_to(&sarif),
        .junit = output_to(&junit),
        .new_rules = output_to(&rules),
    };

    write_xml = junit_xml_write;
    check_finish(&check, &results, document);
    counters_finish(&results, document);

    json_t *json = json_loadb(sarif.bytes, sarif.size, 0, NULL);
    xmlDoc *xml = xmlReadMemory(junit.bytes, (int)junit.size, NULL, NULL, XML_PARSE_NONET);
    assert(json && xml);
    xmlFreeDoc(xml);
    json_decref(json);
    free(sarif.bytes);
    free(junit.bytes);
    free(rules.bytes);
    json_decref(check.rule_origins);
    json_decref(document);
    results_release(&results);
    return 0;
}
