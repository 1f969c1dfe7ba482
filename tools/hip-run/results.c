#include "hip-run/results.h"

#include <stdlib.h>
#include <string.h>

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t member_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void add_number(json_t *object, const char *key, json_int_t number)
{
    json_int_t sum = (json_int_t)((unsigned long long)member_number(object, key) + (unsigned long long)number);
    json_object_set_new(object, key, json_integer(sum));
}

static json_t *process_of(struct results *results, const json_t *record)
{
    json_int_t id = member_number(record, "pid");
    char key[24];

    snprintf(key, sizeof(key), "%" JSON_INTEGER_FORMAT, id);
    if (!json_object_get(results->processes, key))
        json_object_set_new(results->processes, key, json_pack("{s:I, s:n, s:b}", "pid", id, "program", "exited", 0));
    return json_object_get(results->processes, key);
}

static void add_process(struct results *results, json_t *record)
{
    json_object_set(process_of(results, record), "program", json_object_get(record, "program"));
}

static void add_finding(struct results *results, json_t *record)
{
    const char *fingerprint = member_text(record, "fingerprint");
    json_t *finding = json_object_get(results->findings, fingerprint);

    if (!finding) {
        finding = json_object_get(record, "finding");
        if (!json_is_object(finding)) {
            results->damaged++;
            return;
        }
        json_object_set_new(finding, "fingerprint", json_string(fingerprint));
        json_object_set_new(finding, "pids", json_array());
        if (member_number(record, "rule"))
            json_object_set(finding, "suppressed_by", json_object_get(record, "rule"));
        json_object_set(results->findings, fingerprint, finding);
    }
    add_number(finding, "count", 1);
    json_array_append(json_object_get(finding, "pids"), json_object_get(process_of(results, record), "pid"));
}

static void add_filtered(struct results *results, json_t *record)
{
    json_object_set_new(results->filtered, member_text(record, "fingerprint"), json_true());
}

static void add_limit(struct results *results, json_t *record)
{
    json_object_set_new(results->limits, member_text(record, "text"), json_true());
}

static void add_exit(struct results *results, json_t *record)
{
    const char *fingerprint;
    json_t *repeats;

    json_object_set_new(process_of(results, record), "exited", json_true());
    json_object_foreach(json_object_get(record, "repeats"), fingerprint, repeats)
        add_number(json_object_get(results->findings, fingerprint), "count", json_integer_value(repeats));
}

static void add_counts(json_t *sum, json_t *more)
{
    const char *name;
    json_t *count;

    json_object_foreach(json_object_get(more, "counts"), name, count)
        add_number(json_object_get(sum, "counts"), name, json_integer_value(count));
}

/* A record holds what one kernel has done since its last record. Its lines are an object, keyed by their position. */
static void add_counters(struct results *results, json_t *record)
{
    json_t *more = json_object_get(record, "kernel");
    json_t *kernel = json_object_get(results->kernels, member_text(record, "key"));
    const char *position;
    json_t *line;

    if (!kernel) {
        json_object_set(results->kernels, member_text(record, "key"), more);
        return;
    }
    add_number(kernel, "launches", member_number(more, "launches"));
    add_counts(kernel, more);
    json_t *lines = json_object_get(kernel, "lines");
    json_object_foreach(json_object_get(more, "lines"), position, line) {
        if (json_object_get(lines, position))
            add_counts(json_object_get(lines, position), line);
        else
            json_object_set(lines, position, line);
    }
}

static void add_record(struct results *results, json_t *record)
{
    static const struct {
        const char *type;
        void (*add)(struct results *results, json_t *record);
    } readers[] = {
        {"process", add_process}, {"finding", add_finding}, {"filtered", add_filtered},
        {"limit", add_limit},     {"exit", add_exit},       {"counters", add_counters},
    };

    for (size_t i = 0; i < sizeof(readers) / sizeof(*readers); i++) {
        if (strcmp(member_text(record, "type"), readers[i].type) == 0) {
            readers[i].add(results, record);
            return;
        }
    }
    results->damaged++;
}

struct results results_read(FILE *spool)
{
    struct results results = {json_object(), json_object(), json_object(), json_object(), json_object(), 0};
    char *line = NULL;
    size_t size = 0;

    while (spool && getline(&line, &size, spool) > 0) {
        json_t *record = json_loads(line, 0, NULL);
        add_record(&results, record);
        json_decref(record);
    }
    free(line);
    return results;
}

void results_release(struct results *results)
{
    json_decref(results->findings);
    json_decref(results->filtered);
    json_decref(results->limits);
    json_decref(results->processes);
    json_decref(results->kernels);
}
