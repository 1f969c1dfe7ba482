#include "checker/hang/picture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker/device/code.h"
#include "checker/host/dispatch.h"
#include "checker/report/device_code.h"
#include "checker/report/report.h"
#include "checker/report/source.h"
#include "checker/report/support.h"

#define MAX_CROWDS 12
#define MAX_PLACES (MAX_CROWDS + 16)

/* The waves of one kernel that wait for the same kind of thing at one source line. */
struct crowd {
    const struct vgpu_resident_wave *first;
    uint64_t line; /* A hash. */
    uint64_t waves;
};

struct drawing {
    const struct vgpu_picture *picture;
    struct report_place places[MAX_PLACES];
    size_t count;
    uint64_t waves_left_out;
    bool has_split_wave;
    char *note;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* The ending of a verb whose subject is that many things. */
static const char *singular(uint64_t count)
{
    return count == 1 ? "s" : "";
}

static uint64_t line_of(const struct isa_wave_state *state)
{
    struct stack stack = {.count = 0};

    report_lock();
    device_code_add_frames(state->pc, &stack);
    for (uint32_t i = 0; i < state->caller_count; i++)
        device_code_add_frames(state->callers[i] - 1, &stack);
    const struct frame *frame = stack_own_frame(&stack);
    uint64_t hash = frame && frame->file ? hash_text(frame->line, frame->file) : state->pc;
    report_unlock();
    return hash;
}

/* Those that spin come first, since those at a barrier only wait for them. */
static int compare_waves(const void *first, const void *second)
{
    const struct vgpu_resident_wave *a = first;
    const struct vgpu_resident_wave *b = second;
    const uint64_t keys[][2] = {
        {a->state.wait >= ISA_WAIT_BARRIER, b->state.wait >= ISA_WAIT_BARRIER},
        {b->kernel, a->kernel},
        {a->state.block[2], b->state.block[2]},
        {a->state.block[1], b->state.block[1]},
        {a->state.block[0], b->state.block[0]},
        {a->state.thread[2], b->state.thread[2]},
        {a->state.thread[1], b->state.thread[1]},
        {a->state.thread[0], b->state.thread[0]},
    };

    for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

static char *describe_wait(const struct crowd *crowd, bool is_runtimes)
{
    const struct isa_wave_state *state = &crowd->first->state;
    uint64_t count = crowd->waves;
    const char *s = singular(count);

    if (is_runtimes && state->wait == ISA_WAIT_GLOBAL)
        return report_format("a stream waits for a value at %#" PRIx64, state->address);
    switch (state->wait) {
    case ISA_WAIT_GLOBAL:
        return report_format("%" PRIu64 " wave%s spin%s on address %#" PRIx64, count, plural(count), s, state->address);
    case ISA_WAIT_LDS:
        return report_format("%" PRIu64 " wave%s spin%s on offset %" PRIu64 " of shared memory", count, plural(count),
                             s, state->address);
    case ISA_WAIT_NOTHING:
        return report_format("%" PRIu64 " wave%s loop%s for ever", count, plural(count), s);
    case ISA_WAIT_BARRIER:
        return report_format("%" PRIu64 " wave%s wait%s at a barrier", count, plural(count), s);
    case ISA_WAIT_GRID:
        return report_format("%" PRIu64 " wave%s wait%s at the grid's barrier", count, plural(count), s);
    default:
        return report_format("%" PRIu64 " wave%s run%s", count, plural(count), s);
    }
}

/* Returns false for a kernel of the runtime's, such as the one behind hipStreamWaitValue32(). */
static bool describe_kernel(const struct vgpu_running_kernel *kernel, struct report_place *place)
{
    checker_lock();
    const struct operation *operation = dispatch_find(kernel->queue_address, kernel->dispatch_id);
    if (operation)
        operation_place(operation, place);
    place->kernel = code_program_kernel(kernel->kernel_object);
    place->node = place->node ? intern(place->node) : NULL;
    checker_unlock();
    return place->kernel != NULL;
}

static void add_crowd(struct drawing *drawing, const struct crowd *crowd)
{
    const struct isa_wave_state *state = &crowd->first->state;
    struct report_place *place = &drawing->places[drawing->count++];
    bool is_programs = describe_kernel(&drawing->picture->kernels[crowd->first->kernel], place);

    place->role = describe_wait(crowd, !is_programs);
    if (!is_programs)
        return;
    place->has_thread = true;
    memcpy(place->block, state->block, sizeof(place->block));
    memcpy(place->thread, state->thread, sizeof(place->thread));
    place->pc = state->pc;
    place->callers = state->callers;
    place->caller_count = state->caller_count;
}

static void add_waves(struct drawing *drawing)
{
    const struct vgpu_picture *picture = drawing->picture;
    struct crowd crowds[MAX_CROWDS];
    size_t count = 0;
    uint64_t line = 0;

    qsort(picture->waves, picture->wave_count, sizeof(*picture->waves), compare_waves);
    for (const struct vgpu_resident_wave *wave = picture->waves; wave < picture->waves + picture->wave_count; wave++) {
        if (wave == picture->waves || wave->state.pc != wave[-1].state.pc ||
            memcmp(wave->state.callers, wave[-1].state.callers, sizeof(wave->state.callers)) != 0)
            line = line_of(&wave->state);

        drawing->has_split_wave |= (wave->state.wait == ISA_WAIT_GLOBAL || wave->state.wait == ISA_WAIT_LDS) &&
                                   wave->state.active_threads < wave->state.threads;

        size_t i = 0;
        while (i < count && (crowds[i].line != line || crowds[i].first->kernel != wave->kernel ||
                             crowds[i].first->state.wait != wave->state.wait))
            i++;
        if (i == count && count < MAX_CROWDS)
            crowds[count++] = (struct crowd){wave, line, 0};
        *(i < count ? &crowds[i].waves : &drawing->waves_left_out) += 1;
    }
    for (size_t i = 0; i < count; i++)
        add_crowd(drawing, &crowds[i]);
}

/* Takes over `sentence`. */
static void add_note(struct drawing *drawing, char *sentence)
{
    char *longer = report_format("%s%s%s", drawing->note ? drawing->note : "", drawing->note ? " " : "", sentence);

    free(drawing->note);
    free(sentence);
    drawing->note = longer;
}

static void add_unstarted_blocks(struct drawing *drawing, const struct vgpu_running_kernel *kernel)
{
    uint64_t count = kernel->groups - kernel->groups_started;
    if (count == 0 || drawing->count == MAX_PLACES)
        return;

    struct report_place *place = &drawing->places[drawing->count++];
    describe_kernel(kernel, place);
    place->role = report_format("%" PRIu64 " of %" PRIu64 " blocks wait%s for room, with %" PRIu64 " resident,", count,
                                kernel->groups, singular(count), kernel->groups_resident);
    if (kernel->card_compute_units && !drawing->note)
        add_note(drawing,
                 report_format("A real card holds more blocks at once than this virtual GPU; VGPU_CUS=%u gives "
                               "it as many compute units.",
                               kernel->card_compute_units));
}

static void add_host(struct drawing *drawing, const struct host_watch *host)
{
    for (size_t i = 0; host && i < host->count && drawing->count < MAX_PLACES; i++) {
        const struct host_thread *thread = &host->threads[i];
        const struct whereabouts *where = &thread->where;
        const char *who = where->is_in_host_function ? "a stream's host function" : "a host thread";
        if (thread->circle.polls)
            drawing->places[drawing->count++] = (struct report_place){
                .role = report_format("%s polls for ever", who), .call = where->last_call, .site = where->site};
        else if (thread->circle.proof)
            drawing->places[drawing->count++] =
                (struct report_place){.role = report_format("%s loops for ever", who), .site = thread->circle.site};
        else if (where->call || where->is_in_host_function)
            drawing->places[drawing->count++] = (struct report_place){.role = report_format("%s waits", who),
                                                                      .call = where->call,
                                                                      .site = {where->call ? where->site.id : 0}};
    }
}

static struct report draw(struct drawing *drawing, const struct host_watch *host)
{
    const struct vgpu_picture *picture = drawing->picture;

    add_waves(drawing);
    for (size_t i = picture->kernel_count; i > 0; i--)
        add_unstarted_blocks(drawing, &picture->kernels[i - 1]);
    add_host(drawing, host);
    if (drawing->waves_left_out)
        add_note(drawing, report_format("Waves at other lines: %" PRIu64 ".", drawing->waves_left_out));
    if (picture->queues_awaiting)
        add_note(drawing, report_format("Hardware queues that wait for an event or a host function: %u.",
                                        picture->queues_awaiting));
    if (picture->kernels_behind)
        add_note(drawing, report_format("Kernels, copies or writes that are queued behind this: %" PRIu64 ".",
                                        picture->kernels_behind));
    if (drawing->has_split_wave)
        add_note(drawing, report_format("Only some threads of a wave spin. The others cannot go on until those do."));
    return (struct report){
        .kind = REPORT_HANG,
        .at = drawing->places[0],
        .others = drawing->places + 1,
        .other_count = drawing->count ? drawing->count - 1 : 0,
        .note = drawing->note,
    };
}

static void release(struct drawing *drawing)
{
    for (size_t i = 0; i < drawing->count; i++)
        free((char *)drawing->places[i].role);
    free(drawing->note);
}

bool picture_file_hang(const struct vgpu_picture *picture, const struct host_watch *host)
{
    struct drawing drawing = {.picture = picture};
    struct report report = draw(&drawing, host);

    bool is_shown = report_file(&report, "no %s can make progress%s", picture->wave_count ? "wave" : "stream",
                                host ? ", and every host thread waits" : "");
    release(&drawing);
    return is_shown;
}

void picture_describe(const struct vgpu_picture *picture, const char *heading)
{
    struct drawing drawing = {.picture = picture};
    struct report report = draw(&drawing, NULL);

    report_describe(&report, heading);
    release(&drawing);
}

void picture_release(struct vgpu_picture *picture)
{
    free(picture->kernels);
    free(picture->waves);
    free(picture->program_pages);
}
