#include "checker/report.h"

#include <inttypes.h>
#include <stdio.h>

static struct report_place place_of_actor(const struct actor *actor)
{
    struct report_place place = {
        .has_thread = true,
        .block = {actor->block[0], actor->block[1], actor->block[2]},
        .thread = {actor->thread[0], actor->thread[1], actor->thread[2]},
        .pc = actor->pc,
    };

    if (actor->operation)
        operation_place(actor->operation, &place);
    place.kernel = actor->name;
    return place;
}

void report_finding(const struct finding *finding)
{
    static const enum report_kind kinds[] = {
        [ERROR_OUT_OF_BOUNDS] = REPORT_OUT_OF_BOUNDS,    [ERROR_USE_AFTER_FREE] = REPORT_USE_AFTER_FREE,
        [ERROR_DOUBLE_FREE] = REPORT_DOUBLE_FREE,        [ERROR_UNWRITTEN] = REPORT_UNINITIALIZED,
        [ERROR_STREAM_RACE] = REPORT_STREAM_RACE,        [ERROR_LDS_RACE] = REPORT_SHARED_RACE,
        [ERROR_LDS_RANGE] = REPORT_SHARED_OUT_OF_BOUNDS,
    };
    struct report report = {.kind = kinds[finding->kind], .at = place_of_actor(&finding->actor)};
    struct report_place rival;
    char role[80], note[80];

    if (finding->kind == ERROR_STREAM_RACE) {
        trail_report(finding->allocation,
                     &(struct mark){(struct operation *)finding->actor.operation, finding->use, 0, false}, &report.at,
                     &finding->conflict, finding->size);
        return;
    }
    if (finding->kind == ERROR_LDS_RACE) {
        rival = place_of_actor(&finding->rival);
        snprintf(role, sizeof(role), "no barrier orders it with the %s of another wave",
                 use_name(finding->conflict.use));
    }
    if (finding->kind == ERROR_STREAM_RACE || finding->kind == ERROR_LDS_RACE) {
        rival.role = role;
        report.others = &rival;
        report.other_count = 1;
    }

    if (finding->kind == ERROR_LDS_RACE || finding->kind == ERROR_LDS_RANGE) {
        snprintf(note, sizeof(note), "at offset %" PRId32 " of the block's %u bytes of shared memory (LDS)",
                 (int32_t)finding->address, finding->lds_size);
        report.note = note;
    } else {
        allocation_memory_at(finding->allocation, finding->address, finding->size, &report.memory);
    }

    if (finding->kind == ERROR_DOUBLE_FREE)
        report_file(&report, "%s", "");
    else
        report_file(&report, "%s of %" PRIu64 " byte%s%s", use_name(finding->use), finding->size,
                    finding->size == 1 ? "" : "s", finding->kind == ERROR_UNWRITTEN ? " never written" : "");
}
