#include "checker/report/finding.h"

#include <stdlib.h>
#include <string.h>

#include "checker/report/device_code.h"
#include "checker/report/names.h"
#include "checker/report/support.h"

static void resolve(struct finding_place *place, const struct report_place *given)
{
    place->given = given;
    place->kernel = given->kernel ? name_readable(given->kernel) : NULL;
    if (given->pc)
        device_code_add_frames(given->pc, &place->device_stack);
    /* A return address belongs to the line after the call, so the byte before it is looked up. */
    for (size_t i = 0; i < given->caller_count; i++)
        device_code_add_frames(given->callers[i] - 1, &place->device_stack);
    host_site_resolve(given->site, &place->host_stack);
}

struct finding *finding_create(const struct report *report, const char *text)
{
    size_t count = 1 + report->other_count;
    struct finding *finding = report_need(calloc(1, sizeof(*finding) + (count * sizeof(*finding->places))));

    finding->given = report;
    finding->message = report_format("%s%s%s", report_kinds[report->kind].title, *text ? ": " : "", text);
    finding->place_count = count;
    resolve(&finding->places[0], report_first_place(report));
    for (size_t i = 0; i < report->other_count; i++)
        resolve(&finding->places[1 + i], &report->others[i]);
    resolve(&finding->made, &report->memory.made);
    resolve(&finding->freed, &report->memory.freed);
    return finding;
}

void finding_destroy(struct finding *finding)
{
    free(finding->message);
    free(finding);
}

/* Lines are compared rather than addresses, because unrolling and inlining give one line many instructions. */
static uint64_t hash_stack(uint64_t hash, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        const char *path = frame->file ? frame->file : frame->binary;
        hash = hash_number(hash_text(hash, path ? basename(path) : NULL), frame->file ? frame->line : frame->offset);
    }
    return hash;
}

/* A fault in a kernel's code is the same fault from wherever the kernel was launched. */
static uint64_t hash_place(const struct finding_place *place)
{
    if (place->kernel)
        return hash_stack(hash_text(0, place->kernel), &place->device_stack);
    return hash_stack(hash_text(0, place->given->call), &place->host_stack);
}

uint64_t finding_identity(const struct finding *finding)
{
    /* The sum makes a race the same race whichever of its two sides came first. */
    uint64_t places =
        hash_place(&finding->places[0]) + (finding->place_count > 1 ? hash_place(&finding->places[1]) : 0);

    return hash_text(places, report_kinds[finding->given->kind].name);
}
