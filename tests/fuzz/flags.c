/*
 * The values of the tools' flags: numbers, choices and lists of GPUs. One that is accepted must be what was typed.
 *
 * fuzz-sources: tools/common/cli.c tools/hip-inspect/verdict.c src/codeobj/target.c
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "fuzz.h"
#include "hip-inspect/verdict.h"
#include "support/surroundings.h"

static void read_number(void *text)
{
    uint64_t number = cli_number("--seed", text, 1, UINT64_MAX - 1);
    char digits[32];

    snprintf(digits, sizeof(digits), strpbrk(text, "xX") ? "%" PRIx64 : "%" PRIu64, number);
    assert(number >= 1 && number < UINT64_MAX && strcasestr(text, digits) && !strchr(text, '-'));
}

static void read_choice(void *text)
{
    static const char *const choices[] = {"auto", "real", "really", NULL};
    int choice = cli_choice("--gpu", text, choices);

    assert(strcasestr(text, choices[choice]) && (choice == 2 || !strcasestr(text, "really")));
}

static struct verdicts verdicts;

static void read_gpus(void *text)
{
    verdicts_add_named(&verdicts, text);
    assert(verdicts.count > 0);
    for (size_t i = 0; i < verdicts.count; i++)
        assert(strcasestr(text, verdicts.gpus[i].gpu));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);

    fuzz_accepts(read_number, text);
    fuzz_accepts(read_choice, text);
    fuzz_accepts(read_gpus, text);
    verdicts_release(&verdicts);
    free(text);
    return 0;
}
