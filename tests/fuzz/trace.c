/*
 * The working file of hip-run --trace, which a traced program's wild stores can reach.
 *
 * fuzz-sources: tools/hip-run/records.c tools/hip-run/summary.c tools/hip-run/timeline.c
 * fuzz-sources: tools/common/cli.c tools/common/json.c
 * fuzz-packages: jansson
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "hip-run/timeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Work refers to its call by the call's place, so a sound call always lies at the first one. */
    const struct timeline_call call = {{sizeof(call) + TIMELINE_ALIGN, TIMELINE_CALL, 1, 1}, {1000, 2000}, 0, 0};
    size_t start = sizeof(struct timeline_header) + call.record.size;
    size_t whole = start + size;
    char *bytes = calloc(1, whole);
    struct records records = {.bytes = bytes, .capacity = whole, .end = whole};
    struct summary summary = {0};
    char *text = NULL;
    size_t length = 0;
    FILE *output = open_memstream(&text, &length);

    memcpy(bytes + sizeof(struct timeline_header), &call, sizeof(call));
    memcpy(bytes + start, data, size);
    timeline_write(&records, output, &summary);
    summary_print(&summary, output);
    fclose(output);
    for (size_t i = 0; i < length; i++)
        assert((unsigned char)text[i] >= ' ' || text[i] == '\n');
    summary_clear(&summary);
    free(text);
    free(bytes);
    return 0;
}
