/* Writes one tree of facts, as indented text or as JSON. In text, the underscores of a key become spaces. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/json.h"

enum {
    OUTPUT_MAX_DEPTH = 16
};

struct output {
    bool as_json;
    unsigned depth;                 /* of the open groups, and in JSON of the open lists too */
    json_t *open[OUTPUT_MAX_DEPTH]; /* the document, and then each open group or list */
};

void output_start(struct output *output, bool as_json);
void output_finish(struct output *output);

void output_open_group(struct output *output, const char *key);
void output_close_group(struct output *output);

/* In text a list has no heading, and each item has one such as "device 0". output_close_group() closes an item. */
void output_open_list(struct output *output, const char *key);
void output_open_item(struct output *output, const char *noun, unsigned index);
void output_close_list(struct output *output);

__attribute__((format(printf, 3, 4))) void output_text(struct output *output, const char *key, const char *format, ...);
void output_integer(struct output *output, const char *key, int64_t value);
void output_integers(struct output *output, const char *key, const int *values, size_t count);
/* Writes a size with a unit in text, and as a count of bytes under "KEY_bytes" in JSON. */
void output_size(struct output *output, const char *key, uint64_t bytes);
void output_flag(struct output *output, const char *key, bool value);
