/* A module for hip-bench whose rows have costs that are known in advance, or go wrong in known ways. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "hip-bench/bench.h"

static uint64_t calls_made;

#if defined(__x86_64__)
/* Before the return: 1 + 2 * 50 for the loop, 2 atomics, 3 for a string instruction, 3 round a system call. */
void known_instructions(void);
__asm__(".pushsection .text\n"
        "known_instructions:\n"
        "    mov $50, %ecx\n"
        "1:  dec %ecx\n"
        "    jnz 1b\n"
        "    lock incl -8(%rsp)\n"
        "    xchg %rax, -16(%rsp)\n"
        "    lea -100(%rsp), %rdi\n"
        "    mov $40, %ecx\n"
        "    rep stosb\n"
        "    mov $39, %eax\n" /* getpid */
        "    syscall\n"
        "    nop\n"
        "    ret\n"
        ".popsection\n");
#else
static void known_instructions(void)
{
}
#endif

static void two_mallocs(void)
{
    static void *volatile block;
    block = malloc(24);
    free(block);
    block = calloc(3, 8);
    free(block);
}

static void *count_call(void *unused)
{
    calls_made++;
    return unused;
}

static void start_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, count_call, NULL) != 0 || pthread_join(thread, NULL) != 0)
        bench_fail("no thread");
}

static void verify_calls(uint64_t calls)
{
    if (calls != calls_made)
        bench_fail("the work did not run");
}

static void refuse(void)
{
    bench_not_supported("hipExample");
}

static void die(void)
{
    raise(SIGKILL);
}

static void leave(void)
{
    _exit(0);
}

static double seven(void)
{
    return write(STDOUT_FILENO, "chatter", 7) == 7 ? 7.25 : 0;
}

static const char *start(void)
{
    return "no \"device\"";
}

static const struct bench_work rows[] = {
    {"get-device", .call = known_instructions},
    {"malloc-free", .call = two_mallocs},
    {"device-sync", .call = start_a_thread, .verify = verify_calls},
    {"launch", .call = known_instructions, .verify = verify_calls},
    {"graph-launch", .call = refuse},
    {"memset", .call = die},
    {"event-record", .call = leave},
    {"idle-cpu", .figure = seven},
    {0},
};
static const struct bench_work *const tables[] = {rows, NULL};

const struct bench_module bench_module = {start, tables};
