#include "checker/hang/circle.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "checker/base.h"
#include "checker/hang/taint.h"
#include "checker/host/own_code.h"
#include "checker/host/signals.h"
#include "checker/host/thread.h"
#include "util/macros.h"

#define MAX_CIRCLES 256
#define MOST_WIDENINGS 8
#define MOST_CALLS_PER_PASS 64
/* Of a search that finds no circle. The thread then runs at full speed, for twice as long as the last time. */
#define MOST_STEPS 200000
#define FIRST_REST_MICROSECONDS 2000000

/* How often a lap passes its anchor, in each attempt. A loop over several streams passes it once for each. */
static const unsigned lap_lengths[] = {1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 16, 32};

/* A function that is stepped through without being followed. */
static struct known_function {
    const char *name;
    int usual_result; /* Any other means that a signal or another thread has acted. */
    int clock_output; /* The register that points to where it puts the time, or 0. */
    size_t clock_bytes;
    uintptr_t address;
} known_functions[] = {
    {.name = "sleep"},
    {.name = "usleep"},
    {.name = "nanosleep"},
    {.name = "clock_nanosleep"},
    {.name = "sched_yield"},
    {.name = "pthread_cond_timedwait", .usual_result = ETIMEDOUT},
    {.name = "pthread_cond_clockwait", .usual_result = ETIMEDOUT},
    {.name = "clock_gettime", .clock_output = REG_RSI, .clock_bytes = sizeof(struct timespec)},
    {.name = "gettimeofday", .clock_output = REG_RDI, .clock_bytes = sizeof(struct timeval)},
};

enum phase {
    PHASE_OFF,      /* The trap flag is clear. */
    PHASE_STEPPING, /* through the program's code */
    PHASE_IN_KNOWN, /* in one of known_functions */
    PHASE_AWAY,     /* in the runtime or the checker, with the trap flag clear */
    PHASE_COMING_BACK,
};

struct circle {
    /* The thread that looks for hangs writes these. */
    atomic_int thread;
    atomic_bool is_asked;
    uint64_t rest_end, rest_length;

    /* The thread itself writes the rest. It also clears `is_asked`, when it gives up. */
    _Atomic uint64_t proof, laps;
    atomic_bool polls;
    _Atomic uint32_t nap_site;
    enum phase phase;
    bool may_enter_runtime; /* The last instruction was the program's, and no return. */
    unsigned steps, attempts;

    /* The call that is not followed. */
    const struct known_function *function;
    uint64_t return_address, stack_at_entry, clock_output;

    bool has_anchor;
    uint64_t anchor, anchor_stack;
    unsigned passes, calls, widenings;
    struct taint taint;
};

static _Atomic(struct circle *) circles[MAX_CIRCLES];
static atomic_bool is_enabled, any_asked;
static _Thread_local struct circle *own __attribute__((tls_model("initial-exec")));

static struct circle *find_circle(int thread)
{
    for (size_t i = 0; i < MAX_CIRCLES && circles[i]; i++)
        if (circles[i]->thread == thread)
            return circles[i];
    return NULL;
}

/* ---- The thread's own side ---- */

static void give_up_anchor(struct circle *circle)
{
    circle->proof = 0;
    circle->attempts += circle->has_anchor;
    circle->has_anchor = false;
}

static bool stop(struct circle *circle)
{
    give_up_anchor(circle);
    circle->phase = PHASE_OFF;
    return false;
}

static void set_trap_flag(void)
{
    thread_state.has_stepped = true;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

/* The threads that the C library starts for itself have every signal blocked. */
static void start_if_asked(void)
{
    struct circle *circle = any_asked ? find_circle(gettid()) : NULL;
    sigset_t blocked;

    if (own)
        stop(own);
    if (!circle || !circle->is_asked || pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 ||
        sigismember(&blocked, SIGTRAP))
        return;

    int saved_errno = errno;
    struct host_site site;
    host_site_capture(&site);
    errno = saved_errno;
    circle->nap_site = site.id;
    own = circle;
    stop(circle);
    circle->phase = PHASE_STEPPING;
    circle->may_enter_runtime = false;
    set_trap_flag();
}

void circle_after_nap(uintptr_t caller)
{
    if ((any_asked || own) && !(own && own->phase == PHASE_IN_KNOWN) && thread_state.calls == 0 && !is_own_code(caller))
        start_if_asked();
}

void circle_after_call(bool was_query)
{
    if (was_query && own && own->phase == PHASE_AWAY) {
        own->phase = PHASE_COMING_BACK;
        set_trap_flag();
    } else if (was_query) {
        start_if_asked();
    } else if (own) {
        stop(own);
    }
}

static void end_lap(struct circle *circle, const ucontext_t *context)
{
    static _Atomic uint64_t proofs;
    bool has_grown = false;

    circle->passes = 0;
    if (!taint_end_lap(&circle->taint, context, &has_grown) || (has_grown && ++circle->widenings > MOST_WIDENINGS)) {
        give_up_anchor(circle);
    } else if (has_grown) {
        circle->proof = 0;
    } else {
        circle->steps = 0;
        circle->laps++;
        circle->proof = circle->proof ? circle->proof : ++proofs;
    }
}

/* Anchors lie where calls that are not followed return. */
static void come_back(struct circle *circle, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const struct known_function *function = circle->function;

    circle->phase = PHASE_STEPPING;
    if ((uint64_t)registers[REG_RIP] != circle->return_address ||
        (function && (int)registers[REG_RAX] != function->usual_result)) {
        give_up_anchor(circle);
        return;
    }
    if (!circle->has_anchor) {
        circle->has_anchor = true;
        circle->anchor = registers[REG_RIP];
        circle->anchor_stack = registers[REG_RSP];
        circle->passes = circle->calls = circle->widenings = 0;
        circle->polls = false;
        taint_begin(&circle->taint, context);
    } else if ((uint64_t)registers[REG_RIP] == circle->anchor && (uint64_t)registers[REG_RSP] == circle->anchor_stack) {
        circle->calls = 0;
        if (++circle->passes == lap_lengths[circle->attempts])
            end_lap(circle, context);
    }
    if (!function)
        circle->polls = true;
    if (++circle->calls > MOST_CALLS_PER_PASS ||
        !taint_after_call(&circle->taint, circle->clock_output, function ? function->clock_bytes : 0))
        give_up_anchor(circle);
}

/* Gives whether the thread is at the first instruction of a call that is not followed. */
static bool enters_call(struct circle *circle, const greg_t *registers)
{
    const struct known_function *function = known_functions;

    while (function < known_functions + ARRAY_SIZE(known_functions) &&
           function->address != (uintptr_t)registers[REG_RIP])
        function++;
    circle->function = function < known_functions + ARRAY_SIZE(known_functions) ? function : NULL;
    if (!circle->may_enter_runtime || (!circle->function && !is_own_code(registers[REG_RIP])))
        return false;

    circle->phase = circle->function ? PHASE_IN_KNOWN : PHASE_AWAY;
    circle->stack_at_entry = registers[REG_RSP];
    circle->return_address = *(const uint64_t *)registers[REG_RSP];
    circle->clock_output = circle->function && function->clock_bytes ? registers[function->clock_output] : 0;
    /* How long a nap takes makes no difference. Which stream is asked about does. */
    if (!circle->function && taint_of_first_argument(&circle->taint))
        give_up_anchor(circle);
    return true;
}

bool circle_step(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    struct circle *circle = own;
    if (!circle || circle->phase == PHASE_OFF || circle->phase == PHASE_AWAY)
        return false;

    if (++circle->steps > MOST_STEPS || circle->attempts >= ARRAY_SIZE(lap_lengths)) {
        circle->is_asked = false;
        circle->has_anchor = false;
        circle->steps = circle->attempts = 0;
    }
    if (!circle->is_asked)
        return stop(circle);
    if (circle->phase != PHASE_STEPPING && (uint64_t)registers[REG_RSP] > circle->stack_at_entry)
        come_back(circle, context);
    if (circle->phase == PHASE_IN_KNOWN)
        return true;
    if (circle->phase == PHASE_STEPPING && enters_call(circle, registers))
        return circle->phase == PHASE_IN_KNOWN;

    enum step step = taint_classify(registers[REG_RIP]);
    if (step == STEP_UNSAFE)
        return stop(circle);
    circle->may_enter_runtime = step != STEP_RETURN && !is_own_code(registers[REG_RIP]);
    if (circle->phase == PHASE_STEPPING && circle->has_anchor && !taint_follow(&circle->taint, context))
        give_up_anchor(circle);
    if (circle->taint.has_grown)
        circle->proof = 0;
    return true;
}

/* ---- The side of the thread that looks for hangs ---- */

/* dlsym() would wait for a dlopen() in progress, whose constructors may be what hangs. */
__attribute__((constructor)) static void find_known_functions(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_functions); i++)
        known_functions[i].address = (uintptr_t)dlsym(RTLD_DEFAULT, known_functions[i].name);
    dlerror();
}

void circle_enable(void)
{
    is_enabled = true;
}

/* NULL if there are too many threads. One that has ended leaves its circle to another. */
static struct circle *new_circle(int thread)
{
    size_t index = 0;

    while (index < MAX_CIRCLES && circles[index] && tgkill(getpid(), circles[index]->thread, 0) == 0)
        index++;
    if (index == MAX_CIRCLES)
        return NULL;

    struct circle *circle = circles[index] ? circles[index] : new_zeroed(1, sizeof(*circle));
    circle->is_asked = false;
    circle->proof = circle->rest_end = circle->rest_length = 0;
    circle->thread = thread;
    return circles[index] = circle;
}

void circle_ask(int thread)
{
    struct circle *circle = find_circle(thread);

    if (!is_enabled || (!circle && !(circle = new_circle(thread))) || circle->is_asked ||
        microseconds_now() < circle->rest_end)
        return;
    circle->rest_length = larger(2 * circle->rest_length, FIRST_REST_MICROSECONDS);
    circle->rest_end = microseconds_now() + circle->rest_length;
    circle->is_asked = true;
    any_asked = true;
}

void circle_withdraw_all(void)
{
    any_asked = false;
    for (size_t i = 0; i < MAX_CIRCLES && circles[i]; i++) {
        circles[i]->is_asked = false;
        circles[i]->rest_length = 0;
        circles[i]->rest_end = smaller(circles[i]->rest_end, microseconds_now() + FIRST_REST_MICROSECONDS);
    }
}

struct circle_state circle_of(int thread)
{
    const struct circle *circle = find_circle(thread);
    uint64_t proof = circle && circle->is_asked ? circle->proof : 0;

    return proof ? (struct circle_state){proof, circle->laps, circle->polls, {circle->nap_site}}
                 : (struct circle_state){0};
}

const struct taint *circle_memory(int thread)
{
    return circle_of(thread).proof ? &find_circle(thread)->taint : NULL;
}
