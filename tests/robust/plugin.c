/* A library with kernels that reload.c opens and closes. It leaves work in flight, and memory for its destructor. */
#include <stdlib.h>

#include "actor.h"

int plugin_run(void);

static uint32_t *words;

static hipError_t run(struct actor *actor)
{
    uint32_t value = 0;
    /* Each load starts the variable afresh. */
    TRY(hipMemcpyFromSymbol(&value, symbol_variable, sizeof(value), 0, hipMemcpyDeviceToHost));
    EXPECT(value++ == VARIABLE_AT_FIRST);
    TRY(hipMemcpyToSymbol(symbol_variable, &value, sizeof(value), 0, hipMemcpyHostToDevice));
    TRY(hipMalloc((void **)&words, WORDS * sizeof(*words)));
    TRY(hipMemset(words, 0, WORDS * sizeof(*words)));
    STEP(launch_add(actor, NULL, words, 5));
    STEP(expect_words(actor, NULL, words, 5));
    return launch_add(actor, hipStreamPerThread, words, 5);
}

int plugin_run(void)
{
    return (int)run(&(struct actor){0});
}

__attribute__((destructor)) static void finish(void)
{
    if (hipFree(words) != hipSuccess)
        abort();
}
