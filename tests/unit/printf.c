/* What a kernel's printf can send, well-formed or not. The C library says what is right. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctx/launch/printf.h"
#include "ctx/launch/printf_format.h"

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

enum {
    PAGE = 4096
};

static char *guarded_end;
static FILE *original_stdout;
static char *printed;
static size_t printed_size;

/* A copy that ends where memory does, so that reading past it is a fault. */
static void *against_guard(const void *bytes, size_t size)
{
    return memcpy(guarded_end - size, bytes, size);
}

static void capture(void)
{
    free(printed);
    original_stdout = stdout;
    stdout = open_memstream(&printed, &printed_size);
}

static const char *captured(void)
{
    fclose(stdout);
    stdout = original_stdout;
    return printed;
}

static const char *formatted(const char *format, const void *arguments, size_t size)
{
    capture();
    int count = printf_format(stdout, format, against_guard(arguments, size), size);
    captured();
    assert_int_equal(count, printed_size);
    return printed;
}

static void integers_are_cut_to_their_length(void **state)
{
    (void)state;
    assert_string_equal(formatted("%d %u %hhd %hhu %hd %ld %zx %c", WORDS(0xffffffff, UINT64_MAX, 0x1ff, 0x1ff, 0x18000,
                                                                          UINT64_MAX, UINT64_C(1) << 40, 0x141)),
                        "-1 4294967295 -1 255 -32768 -1 10000000000 A");
    assert_string_equal(formatted("%---+++5d|%*d|%.*d|%.d|", WORDS(7, 0xfffffffd, 7, 0xffffffff, 0, 0)),
                        "+7   |7  |0||");
}

static void no_argument_is_followed_as_a_pointer(void **state)
{
    (void)state;
    int target = 77;
    assert_string_equal(formatted("a%nb%hhn%d", WORDS((uintptr_t)&target, (uintptr_t)&target, 5)), "ab5");
    assert_int_equal(target, 77);
    assert_string_equal(formatted("%s %ls %Lg", WORDS('x', 'y', 0x3ff8000000000000)), "x y 1.5");
}

static void what_cannot_be_converted_is_printed_as_it_stands(void **state)
{
    (void)state;
    assert_string_equal(formatted("%1$s %m %S %y %d %", WORDS(3)), "%1$s %m %S %y 3 %");
    assert_string_equal(formatted("%d %d %s %*d %f", WORDS(3)), "3 %d %s %*d %f");
    assert_string_equal(formatted("%s", "unended", 7), "%s");
    assert_string_equal(formatted("%s%d", "ended", 6), "ended%d");
    assert_int_equal(printf_format_message(stdout, against_guard("unended", 7), 7), -1);
}

static void widths_are_limited(void **state)
{
    (void)state;
    assert_int_equal(strlen(formatted("%99999999999999999999d", WORDS(1))), PRINTF_MAX_WIDTH);
    assert_int_equal(strlen(formatted("%*.*d", WORDS(0x80000000, 0x7fffffff, 1))), PRINTF_MAX_WIDTH);
}

static void the_grouping_flag_takes_its_argument(void **state)
{
    (void)state;
    assert_string_equal(formatted("%'d %d", WORDS(1234, 5)), "1234 5");
}

static void a_precision_does_not_cut_a_string_that_is_shorter(void **state)
{
    static char text[PRINTF_MAX_WIDTH + 16];

    (void)state;
    memset(text, 'x', sizeof(text) - 1);
    capture();
    printf_format(stdout, "%.100000s", text, sizeof(text));
    assert_int_equal(strlen(captured()), sizeof(text) - 1);
}

static void random_formats_stay_within_their_arguments(void **state)
{
    (void)state;
    static const char alphabet[] = "%%%%%%sssn*.$-+ #019hlLzdcpfxmS";
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char format[12] = {0};
        char arguments[40];
        for (size_t i = 0; i + 1 < sizeof(format); i++)
            format[i] = alphabet[rand_r(&seed) % (sizeof(alphabet) - 1)];
        for (size_t i = 0; i < sizeof(arguments); i++)
            arguments[i] = (char)(rand_r(&seed) % 3 ? rand_r(&seed) : 0);
        formatted(format, arguments, rand_r(&seed) % sizeof(arguments));
    }
}

enum {
    BEGINS = 1,
    ENDS = 2,
    PERCENT_D = '%' | 'd' << 8
};

static uint64_t send_word(struct printf_messages *messages, uint64_t descriptor, uint64_t word)
{
    uint64_t words[8] = {descriptor | 1 << 5, word};
    printf_serve(messages, words);
    return words[0];
}

static void interleaved_messages_stay_apart(void **state)
{
    (void)state;
    struct printf_messages messages = {0};
    uint64_t descriptors[100];
    for (int i = 0; i < 100; i++)
        descriptors[i] = send_word(&messages, send_word(&messages, BEGINS, 0), PERCENT_D);
    capture();
    uint64_t count = send_word(&messages, descriptors[99] | ENDS, 123);
    send_word(&messages, descriptors[0] | ENDS, 45);
    uint64_t ended_twice = send_word(&messages, descriptors[0] | ENDS, 6);
    uint64_t never_begun = send_word(&messages, UINT64_MAX << 8 | ENDS, 7);
    assert_string_equal(captured(), "12345");
    assert_int_equal(count, 3);
    assert_int_equal(ended_twice, UINT64_MAX);
    assert_int_equal(never_begun, UINT64_MAX);
    printf_messages_clear(&messages);
}

static void an_endless_message_is_dropped(void **state)
{
    (void)state;
    struct printf_messages messages = {0};
    uint64_t descriptor = send_word(&messages, send_word(&messages, BEGINS, 0), PERCENT_D);
    for (size_t size = 0; size < PRINTF_MAX_MESSAGE; size += sizeof(uint64_t))
        descriptor = send_word(&messages, descriptor, 1);
    capture();
    uint64_t count = send_word(&messages, descriptor | ENDS, 1);
    assert_string_equal(captured(), "");
    assert_int_equal(count, UINT64_MAX);
    printf_messages_clear(&messages);
}

static void a_damaged_buffer_is_read_no_further(void **state)
{
    (void)state;
    const uint32_t second_controls[] = {0, 3 << 2, 13 << 2, UINT32_MAX << 2, 8 << 2 | 2};
    for (size_t i = 0; i < ARRAY_SIZE(second_controls); i++) {
        const uint32_t words[] = {UINT32_MAX, UINT32_MAX, 20 << 2, PERCENT_D, 0, 42, 0, second_controls[i], 'x', 0};
        struct printf_buffer *buffer = against_guard(words, sizeof(words));
        capture();
        printf_buffer_drain(buffer, sizeof(words), NULL);
        assert_string_equal(captured(), "42");
        assert_int_equal(buffer->used, 0);
        assert_int_equal(buffer->capacity, sizeof(words) - sizeof(*buffer));
    }
}

int main(void)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE) != 0)
        return EXIT_FAILURE;
    guarded_end = pages + PAGE;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_cut_to_their_length),
        cmocka_unit_test(no_argument_is_followed_as_a_pointer),
        cmocka_unit_test(what_cannot_be_converted_is_printed_as_it_stands),
        cmocka_unit_test(widths_are_limited),
        cmocka_unit_test(the_grouping_flag_takes_its_argument),
        cmocka_unit_test(a_precision_does_not_cut_a_string_that_is_shorter),
        cmocka_unit_test(random_formats_stay_within_their_arguments),
        cmocka_unit_test(interleaved_messages_stay_apart),
        cmocka_unit_test(an_endless_message_is_dropped),
        cmocka_unit_test(a_damaged_buffer_is_read_no_further),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
