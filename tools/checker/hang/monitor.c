/*
 * The thread that looks for hangs. A hang is proved, and never guessed from the time that has passed:
 *
 * 1. While work makes no progress, the virtual GPU tries from time to time to prove that it cannot.
 * 2. If that holds, no other process must be able to write what the GPU waits for.
 * 3. Every host thread must be waiting, or going round in a circle. The proof is then made again, from the memory that
 *    those threads left, and they must still be in the same waits when it holds.
 */
#include "checker/hang/monitor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/observer.h"
#include "checker/base.h"
#include "checker/hang/contact.h"
#include "checker/hang/interrupt.h"
#include "checker/hang/picture.h"
#include "checker/hang/task.h"
#include "checker/report/report.h"
#include "debugger/stop.h"

#define LOOK_MILLISECONDS 100
#define PROOF_LOOK_MILLISECONDS 10
#define LEAST_LOOKS_AT_HOST 5
#define NOTE_AFTER_MILLISECONDS 60000
#define LOOKS_AT_INTERRUPT 50

/* Each proof that fails is followed by a pause of this many times its length, and by one with twice its effort. */
#define PAUSE_FACTOR 20
#define FIRST_EFFORT 1024
#define MOST_EFFORT (1U << 17)

struct search {
    uint64_t progress;
    uint32_t effort;
    uint64_t next_proof; /* This and the other times are in milliseconds. */

    bool is_proving;
    uint64_t proof_start;
    uint64_t holds_since; /* 0 until it has held. */
    uint64_t round;
    bool has_noted;
    struct host_watch host;
};

static uint64_t now(void)
{
    return microseconds_now() / 1000;
}

static void begin_proof(struct search *search)
{
    vgpu_proof_begin(search->effort);
    search->is_proving = true;
    search->proof_start = now();
    search->holds_since = 0;
    host_watch_reset(&search->host);
}

static void end_proof(struct search *search)
{
    circle_withdraw_all();
    vgpu_proof_end();
    search->is_proving = false;
    search->next_proof = now() + (search->holds_since ? 0 : PAUSE_FACTOR * (now() - search->proof_start));
    search->effort *= search->effort < MOST_EFFORT ? 2 : 1;
}

static bool host_can_help(const struct vgpu_picture *picture)
{
    return picture->reads_memory || picture->wave_count == 0;
}

static bool other_process_can_help(const struct vgpu_picture *picture)
{
    bool can_help = picture->reads_shared_buffer;

    for (size_t i = 0; i < picture->program_page_count && !can_help; i++)
        can_help = host_may_share(picture->program_pages[i]);
    return can_help;
}

/*
 * A server may keep a kernel running until it is told to end. Its handler then sets a flag in host memory, or wakes a
 * thread. Interpreters always have such handlers, so one does not count while a thread waits for a kernel that reads
 * only the card's memory. A thread in a circle may be looking at the handler's flag.
 */
static bool request_can_help(const struct vgpu_picture *picture, const struct host_watch *host)
{
    bool is_waited_for = false;
    bool has_circle = false;

    for (size_t i = 0; i < host->count; i++) {
        is_waited_for |= host->threads[i].where.call != NULL;
        has_circle |= host->threads[i].circle.proof != 0;
    }
    return (picture->polls_host_memory || has_circle || !is_waited_for) && interrupt_is_handled();
}

static void end_run(struct search *search, const struct vgpu_picture *picture)
{
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    bool is_shown = picture_file_hang(picture, host_can_help(picture) ? &search->host : NULL);

    /* gdb is about to stop in the wave. The run ends if the user lets it come to the same hang again. */
    if (!is_shown || !hip_debug_is_attached || !hip_debug_is_attached())
        report_end_process();
    end_proof(search);
}

/* The proof holds. */
static void judge(struct search *search, uint64_t round)
{
    enum host_state host = round == search->round ? host_watch_look(&search->host) : HOST_MAY_ACT;
    bool host_waits = host == HOST_WAITS && search->host.looks >= LEAST_LOOKS_AT_HOST;
    struct vgpu_picture picture;

    vgpu_take_picture(&picture);
    bool is_note_due =
        picture.wave_count && !search->has_noted && now() - search->holds_since >= NOTE_AFTER_MILLISECONDS;
    if (!host_can_help(&picture) ||
        (host_waits && !other_process_can_help(&picture) && !request_can_help(&picture, &search->host) &&
         !circles_have_contact(&search->host, &picture))) {
        end_run(search, &picture);
    } else if (is_note_due) {
        picture_describe(&picture, "the GPU has stood still for a minute. The run goes on, because a host thread, a "
                                   "signal or another process may yet release it");
        search->has_noted = true;
    }
    picture_release(&picture);

    if (search->is_proving && host == HOST_MAY_ACT) {
        host_watch_reset(&search->host);
        if (host_watch_look(&search->host) == HOST_MAY_ACT)
            search->round = 0;
        else
            search->round = vgpu_proof_renew();
    }
}

/* A host function at the end of a stream leaves nothing in the GPU's queues. */
static bool has_work(const struct vgpu_motion *motion)
{
    return motion->has_work || host_function_is_running();
}

static void look(struct search *search)
{
    struct vgpu_motion motion = vgpu_motion();
    uint64_t round = 0;

    if (!has_work(&motion) || motion.progress != search->progress) {
        if (search->is_proving)
            end_proof(search);
        *search = (struct search){.progress = motion.progress, .effort = FIRST_EFFORT, .host = search->host};
    } else if (!search->is_proving) {
        if (now() >= search->next_proof)
            begin_proof(search);
    } else {
        enum vgpu_proof proof = vgpu_proof_check(&round);
        if (proof == VGPU_PROOF_FAILED)
            end_proof(search);
        if (proof == VGPU_PROOF_HOLDS) {
            search->holds_since = search->holds_since ? search->holds_since : now();
            judge(search, round);
        }
    }
}

/* A short proof tells the waves that spin from those that work. */
static void answer_interrupt(struct search *search)
{
    struct vgpu_picture picture;
    uint64_t round;

    if (!vgpu_motion().has_work)
        return;
    if (!search->is_proving)
        begin_proof(search);
    for (int i = 0; i < LOOKS_AT_INTERRUPT && vgpu_proof_check(&round) == VGPU_PROOF_OPEN; i++)
        usleep(PROOF_LOOK_MILLISECONDS * 1000);
    vgpu_take_picture(&picture);
    picture_describe(&picture, "interrupted while the GPU had work");
    picture_release(&picture);
}

static void *monitor(void *unused)
{
    struct search search = {.effort = FIRST_EFFORT};

    pthread_setname_np(pthread_self(), "hip-check-hangs");
    interrupt_catch();
    for (;;) {
        if (interrupt_wait(search.is_proving && !search.holds_since ? PROOF_LOOK_MILLISECONDS : LOOK_MILLISECONDS)) {
            answer_interrupt(&search);
            interrupt_pass_on();
        } else {
            look(&search);
        }
    }
    return unused;
}

/* The thread inherits the caller's mask, and the threads of the device and the runtime take no signals. */
void monitor_start(void)
{
    static _Atomic pid_t monitored;
    pthread_t thread;

    if (monitored == getpid() || atomic_exchange(&monitored, getpid()) == getpid())
        return;
    if (pthread_create(&thread, NULL, monitor, NULL) == 0)
        pthread_detach(thread);
    else
        report_limit("a thread cannot be started, so hangs are not found");
}

static void *start_monitor(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    (void)launch;
    (void)shape;
    monitor_start();
    return NULL;
}

__attribute__((constructor)) static void start(void)
{
    static const struct vgpu_observer observer = {.begin_dispatch = start_monitor};

    vgpu_observe(&observer);
}
