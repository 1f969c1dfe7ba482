/*
 * The values of the tools' flags: numbers and choices. One that is accepted must be what was typed.
 *
 * fuzz-sources: tools/common/cli.c
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "fuzz.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);

    fuzz_accepts(read_number, text);
    fuzz_accepts(read_choice, text);
    free(text);
    return 0;
}
