#include "gpu/service.h"

#include "base/rules.h"
#include "gpu/queue.h"
#include "gpu/sdma.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool service_has_work(const struct queue *queue)
{
    return !queue_is_stopped(queue) && !queue->suspended &&
           (queue->running || queue_write_index(queue) != queue->launched);
}

struct queue_survey service_all_queues(uint64_t now, uint64_t elapsed, dispatch_starter *start)
{
    struct queue_survey survey = {false, false};

    /* All are read before any runs, so that a completion finds the packets that already wait for it. */
    for (struct queue *queue = queue_first(); queue; queue = queue->next) {
        if (!queue_is_stopped(queue))
            survey.progressed |= queue->is_sdma ? sdma_look_ahead(queue) : cp_look_ahead(queue);
    }
    for (struct queue *queue = queue_first(); queue; queue = queue->next) {
        if (queue->first && !queue->suspended && now >= queue->held_until)
            survey.progressed |= queue->is_sdma ? sdma_advance(queue) : cp_advance(queue, elapsed, start);
        survey.has_work |= service_has_work(queue);
    }
    return survey;
}

static void describe_head(FILE *stream, const struct queue *queue)
{
    const struct packet *head = queue->first;
    char name[PACKET_NAME_SIZE];

    fprintf(stream, "\n  %s: ", packet_name(queue, queue->launched, name));
    if (head)
        fputs(queue->is_sdma ? sdma_packet_type(head) : cp_packet_type(head), stream);
    else
        fputs(queue_write_index(queue) == queue->launched ? "empty" : "reserved, but never published", stream);
    for (size_t i = 0; head && i < AQL_DEPENDENCIES; i++) {
        if (head->dependencies[i].signal)
            fprintf(stream, ", waits for signal %#" PRIx64, head->dependencies[i].signal);
    }
    if (queue->running)
        fprintf(stream, ", behind %d running kernels", __builtin_popcount(queue->running));
}

void service_report_deadlock(void)
{
    char *heads = NULL;
    size_t size = 0;
    FILE *stream = require_memory(open_memstream(&heads, &size));
    for (const struct queue *queue = queue_first(); queue; queue = queue->next) {
        if (service_has_work(queue))
            describe_head(stream, queue);
    }
    fclose(stream);
    rule_broken(RULE_WAITS_BLOCK, NULL, 0, "no packet or workgroup has finished in %" PRIu64 " s. The rings' heads:%s",
                vgpu.settings.watchdog_seconds, heads);
    free(heads);
}
