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
#include "checker/host/raw_calls.h"
#include "checker/host/signals.h"
#include "checker/host/thread.h"
#include "util/macros.h"

#define MAX_CIRCLES 256
#define MOST_WIDENINGS 8
#define MOST_PLACES_PER_PASS 64
/* After this many steps with no circle, the thread runs at full speed for a while. A step takes about 10 microseconds.
 */
#define MOST_STEPS 40000
#define REST_MICROSECONDS 3000000
/* A thread that uses this much processor time with no nap or query may be spinning. */
#define SPIN_NANOSECONDS 200000000

/* How often a lap passes its anchor, in each attempt. A loop over several streams passes it once for each. */
static const unsigned lap_lengths[] = {1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 16, 32};

/* The functions that are not followed. Those that nap are the checker's own, and tell when they return. */
static struct known_function {
    const char *name;
    int usual_result; /* Any other means that a signal or another thread has acted. */
    int file_count;   /* The register that must be zero, since the function would wait for files too, or 0. */
    int clock_output; /* The register that points to where it puts the time, or 0. */
    size_t clock_bytes;
    uintptr_t address;
} known_functions[] = {
    {.name = "sleep"},
    {.name = "usleep"},
    {.name = "nanosleep"},
    {.name = "clock_nanosleep"},
    {.name = "sched_yield"},
    {.name = "poll", .file_count = REG_RSI},
    {.name = "select", .file_count = REG_RDI},
    {.name = "pthread_cond_timedwait", .usual_result = ETIMEDOUT},
    {.name = "pthread_cond_clockwait", .usual_result = ETIMEDOUT},
    {.name = "clock_gettime", .clock_output = REG_RSI, .clock_bytes = sizeof(struct timespec)},
    {.name = "gettimeofday", .clock_output = REG_RDI, .clock_bytes = sizeof(struct timeval)},
};

enum phase {
    PHASE_OFF,      /* The trap flag is clear. */
    PHASE_STEPPING, /* through the program's code */
    PHASE_AT_CLOCK, /* in a function that reads it */
    PHASE_AWAY,     /* in a nap or in the runtime, with the trap flag clear */
    PHASE_COMING_BACK,
};

struct circle {
    /* The thread that looks for hangs writes these. */
    atomic_int thread;
    atomic_bool is_asked;
    bool has_timer;
    timer_t timer;

    /* The thread itself writes the rest. It also clears `is_asked`, when it gives up. */
    _Atomic uint64_t proof, laps, rest_end;
    atomic_bool polls;
    _Atomic uint32_t site;
    enum phase phase;
    bool may_enter_runtime; /* The last instruction was the program's, and no return. */
    bool may_spin;          /* It has made no call that could be an anchor since its timer started it. */
    uint64_t last_address;
    unsigned steps, attempts;

    /* The call that is not followed. */
    const struct known_function *function;
    uint64_t return_address, stack_at_entry, clock_output;
    bool waits_for_files;

    bool has_anchor;
    uint64_t anchor, anchor_stack;
    unsigned passes, places, widenings;
    struct taint taint;
};

static _Atomic(struct circle *) circles[MAX_CIRCLES];
static atomic_bool any_asked;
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

static struct circle *begin_if_asked(void)
{
    struct circle *circle = any_asked ? find_circle(gettid()) : NULL;

    if (own)
        stop(own);
    if (!circle || !circle->is_asked)
        return NULL;
    own = circle;
    stop(circle);
    circle->phase = PHASE_STEPPING;
    circle->may_enter_runtime = circle->may_spin = false;
    circle->last_address = 0;
    thread_state.has_stepped = true;
    return circle;
}

static void keep_site(struct circle *circle, uintptr_t interrupted_at)
{
    struct host_site site;

    if (interrupted_at)
        host_site_capture_fault(&site, interrupted_at);
    else
        host_site_capture(&site);
    circle->site = site.id;
}

/* The threads that the C library starts for itself have every signal blocked. */
static void come_back_or_begin(bool is_expected)
{
    int saved_errno = errno;
    sigset_t blocked;

    if (is_expected && own->phase == PHASE_AWAY) {
        own->phase = PHASE_COMING_BACK;
    } else if (!begin_if_asked() || pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, SIGTRAP)) {
        circle_after_call(false);
        return;
    } else {
        keep_site(own, 0);
    }
    errno = saved_errno;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

void circle_after_nap(uintptr_t caller)
{
    if ((any_asked || own) && thread_state.calls == 0 && !is_own_code(caller))
        come_back_or_begin(own && own->function);
}

void circle_after_call(bool was_query)
{
    if (was_query)
        come_back_or_begin(own && !own->function);
    else if (own)
        stop(own);
}

/* It starts only in the program's own code, and not within another of the checker's handlers. */
bool circle_on_timer(const siginfo_t *information, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    if (information->si_code != SI_TIMER || information->si_value.sival_ptr != (void *)circles)
        return false;

    if ((own && own->phase != PHASE_OFF) || (registers[REG_EFL] & TRAP_FLAG) || thread_state.calls > 0 ||
        is_own_code(registers[REG_RIP]) || is_in_c_library(registers[REG_RIP]) || thread_state.signals > 1 ||
        taint_classify(registers[REG_RIP]) == STEP_UNSAFE || !begin_if_asked())
        return true;
    own->may_spin = true;
    own->site = 0;
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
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
        /* A backtrace allocates, and only now is it sure that the timer has not found the thread in an allocator. */
        if (circle->may_spin && !circle->proof)
            keep_site(circle, context->uc_mcontext.gregs[REG_RIP]);
        circle->steps = 0;
        circle->laps++;
        circle->proof = circle->proof ? circle->proof : ++proofs;
    }
}

/* A lap begins at the first place of this kind, and ends there. */
static void pass_place(struct circle *circle, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;

    if (!circle->has_anchor) {
        circle->has_anchor = true;
        circle->anchor = registers[REG_RIP];
        circle->anchor_stack = registers[REG_RSP];
        circle->passes = circle->places = circle->widenings = 0;
        circle->polls = false;
        taint_begin(&circle->taint, context, !circle->may_spin);
    } else if ((uint64_t)registers[REG_RIP] == circle->anchor && (uint64_t)registers[REG_RSP] == circle->anchor_stack) {
        circle->places = 0;
        if (++circle->passes == lap_lengths[circle->attempts])
            end_lap(circle, context);
    }
    if (++circle->places > MOST_PLACES_PER_PASS)
        give_up_anchor(circle);
}

static void come_back(struct circle *circle, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    const struct known_function *function = circle->function;

    circle->phase = PHASE_STEPPING;
    if ((uint64_t)registers[REG_RIP] != circle->return_address || circle->waits_for_files ||
        (function && (int)registers[REG_RAX] != function->usual_result)) {
        give_up_anchor(circle);
        return;
    }
    pass_place(circle, context);
    if (!function)
        circle->polls = true;
    if (!taint_after_call(&circle->taint, circle->clock_output, function ? function->clock_bytes : 0))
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

    circle->phase = circle->function && function->clock_bytes ? PHASE_AT_CLOCK : PHASE_AWAY;
    circle->stack_at_entry = registers[REG_RSP];
    circle->return_address = *(const uint64_t *)registers[REG_RSP];
    circle->clock_output = circle->phase == PHASE_AT_CLOCK ? registers[function->clock_output] : 0;
    circle->waits_for_files = circle->function && function->file_count && (int)registers[function->file_count];
    /* How long a nap takes makes no difference. Which stream is asked about does. */
    if (circle->may_spin || (!circle->function && taint_of_first_argument(&circle->taint)))
        give_up_anchor(circle);
    circle->may_spin = false;
    return true;
}

bool circle_step(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    struct circle *circle = own;
    if (!circle || circle->phase == PHASE_OFF || circle->phase == PHASE_AWAY)
        return false;

    if (++circle->steps > MOST_STEPS || circle->attempts >= ARRAY_SIZE(lap_lengths)) {
        circle->rest_end = microseconds_now() + REST_MICROSECONDS;
        circle->is_asked = false;
        stop(circle);
        circle->attempts = circle->attempts < ARRAY_SIZE(lap_lengths) ? circle->attempts : 0;
        circle->steps = 0;
    }
    if (!circle->is_asked)
        return stop(circle);
    if (circle->phase != PHASE_STEPPING && (uint64_t)registers[REG_RSP] > circle->stack_at_entry)
        come_back(circle, context);
    if (circle->phase == PHASE_AT_CLOCK)
        return true;
    if (circle->phase == PHASE_STEPPING && enters_call(circle, registers))
        return circle->phase == PHASE_AT_CLOCK;

    enum step step = taint_classify(registers[REG_RIP]);
    if (step == STEP_UNSAFE)
        return stop(circle);
    /* A loop with no call has its anchor where it jumps back. */
    if (circle->may_spin && (uint64_t)registers[REG_RIP] <= circle->last_address)
        pass_place(circle, context);
    circle->last_address = registers[REG_RIP];
    circle->may_enter_runtime = step != STEP_RETURN && !is_own_code(registers[REG_RIP]);
    if (circle->phase == PHASE_STEPPING && circle->has_anchor && !taint_follow(&circle->taint, context))
        give_up_anchor(circle);
    if (circle->taint.has_grown)
        circle->proof = 0;
    return true;
}

/* ---- The side of the thread that looks for hangs ---- */

/* A child of fork() has neither the threads nor their timers. */
static void forget_all(void)
{
    any_asked = false;
    own = NULL;
    for (size_t i = 0; i < MAX_CIRCLES && circles[i]; i++)
        circles[i]->has_timer = circles[i]->is_asked = false;
}

/* dlsym() would wait for a dlopen() in progress, whose constructors may be what hangs. */
__attribute__((constructor)) static void find_known_functions(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_functions); i++)
        known_functions[i].address = (uintptr_t)dlsym(RTLD_DEFAULT, known_functions[i].name);
    dlerror();
    pthread_atfork(NULL, NULL, forget_all);
}

/*
 * A thread that neither naps nor queries is started by a signal. That of a timer of its own processor time comes as
 * the thread goes back to its code, and so cuts no sleep short.
 */
static void create_timer(struct circle *circle)
{
    /* The clock's number, as Linux makes it from a thread's. */
    clockid_t clock = (clockid_t)((~(unsigned)circle->thread << 3) | 6);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGTRAP, .sigev_value.sival_ptr = (void *)circles};
    const struct itimerspec period = {{.tv_nsec = SPIN_NANOSECONDS}, {.tv_nsec = SPIN_NANOSECONDS}};

    event._sigev_un._tid = circle->thread;
    circle->has_timer = timer_create(clock, &event, &circle->timer) == 0;
    if (circle->has_timer)
        timer_settime(circle->timer, 0, &period, NULL);
}

static void delete_timer(struct circle *circle)
{
    if (circle->has_timer)
        timer_delete(circle->timer);
    circle->has_timer = false;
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
    circle->proof = circle->rest_end = 0;
    delete_timer(circle);
    circle->thread = thread;
    return circles[index] = circle;
}

void circle_ask(int thread)
{
    struct circle *circle = find_circle(thread);

    if ((!circle && !(circle = new_circle(thread))) || circle->is_asked || microseconds_now() < circle->rest_end)
        return;
    if (!circle->has_timer)
        create_timer(circle);
    circle->is_asked = true;
    any_asked = true;
}

void circle_withdraw_all(void)
{
    any_asked = false;
    for (size_t i = 0; i < MAX_CIRCLES && circles[i]; i++) {
        circles[i]->is_asked = false;
        delete_timer(circles[i]);
    }
}

struct circle_state circle_of(int thread)
{
    const struct circle *circle = find_circle(thread);
    uint64_t proof = circle && circle->is_asked ? circle->proof : 0;

    return proof ? (struct circle_state){proof, circle->laps, circle->polls, {circle->site}} : (struct circle_state){0};
}

const struct taint *circle_memory(int thread)
{
    return circle_of(thread).proof ? &find_circle(thread)->taint : NULL;
}
