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
    size_t whole = sizeof(struct timeline_header) + size;
    char *bytes = calloc(1, whole);
    struct records records = {.bytes = bytes, .capacity = whole, .end = whole};
    struct summary summary = {0};
    char *text = NULL;
    size_t length = 0;
    FILE *output = open_memstream(&text, &length);

    memcpy(bytes + sizeof(struct timeline_header), data, size);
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
