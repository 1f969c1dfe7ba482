/* Device variables, by address and by name. */
#include "kernels.h"
#include "suite.h"

enum {
    TABLE_BYTES = TABLE_WORDS * sizeof(uint32_t)
};

CASE(variables_start_with_their_initializers, "hipMemcpyFromSymbol hipGetSymbolAddress hipGetSymbolSize", ANYWHERE)
{
    static const uint32_t initial[TABLE_WORDS] = {100, 101, 102, 103};
    uint32_t table[TABLE_WORDS] = {0};
    void *address = NULL;
    size_t size = 0;
    OK(hipMemcpyFromSymbol(table, symbol_initial_table, TABLE_BYTES, 0, hipMemcpyDeviceToHost));
    CHECK_BYTES(table, initial, TABLE_BYTES);
    OK(hipMemcpyFromSymbol(table, symbol_initial_table, sizeof(uint32_t), 8, hipMemcpyDeviceToHost));
    CHECK_EQUAL(table[0], 102);
    OK(hipGetSymbolSize(&size, symbol_initial_table));
    CHECK_EQUAL(size, TABLE_BYTES);
    OK(hipGetSymbolAddress(&address, symbol_initial_table));
    CHECK_DEVICE_BYTES(address, initial, TABLE_BYTES);
}

static void check_kernels_see_writes(const void *device_table, const void *constant_table)
{
    uint32_t *seen = pinned_buffer(2 * TABLE_BYTES);
    for (uint32_t round = 0; round < 2; round++) {
        uint32_t *expected = pattern_buffer(2 * TABLE_BYTES, round);
        OK(hipMemcpyToSymbol(device_table, expected, TABLE_BYTES, 0, hipMemcpyHostToDevice));
        OK(hipMemcpyToSymbol(constant_table, expected + TABLE_WORDS, TABLE_BYTES, 0, hipMemcpyHostToDevice));
        expected[3] = 77;
        OK(hipMemcpyToSymbol(device_table, device_copy_of(&expected[3], 4), 4, 12, hipMemcpyDeviceToDevice));
        OK(launch_read_tables(NULL, seen));
        OK(hipDeviceSynchronize());
        CHECK_BYTES(seen, expected, 2 * TABLE_BYTES);
    }
}

static void check_stream_order(const void *device_table)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(hipMemcpyToSymbolAsync(device_table, &words[0], 4, 20, hipMemcpyHostToDevice, stream));
    OK(launch_add_to_table(stream, 2));
    OK(hipMemcpyFromSymbolAsync(&words[1], device_table, 4, 20, hipMemcpyDeviceToHost, stream));
    words[0] = 50;
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(words[1], 52);
}

CASE(kernels_see_what_is_copied_to_variables, "hipMemcpyToSymbol", ANYWHERE)
{
    check_kernels_see_writes(symbol_device_table, symbol_constant_table);
}

CASE(variable_copies_take_their_turn, "hipMemcpyToSymbolAsync hipMemcpyFromSymbolAsync", ANYWHERE)
{
    check_stream_order(symbol_device_table);
}

CASE(variable_copies_find_their_own_direction, "hipMemcpyToSymbol hipMemcpyFromSymbol", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    OK(hipMemcpyToSymbol(symbol_device_table, &(uint32_t){88}, sizeof(uint32_t), 4, hipMemcpyDefault));
    OK(hipMemcpyFromSymbol(word, symbol_device_table, sizeof(uint32_t), 4, hipMemcpyDefault));
    CHECK_EQUAL(device_word(word), 88);
}

CASE(variables_are_found_by_name, "hipMemcpyToSymbol hipMemcpyToSymbolAsync", AMD_ONLY)
{
    check_kernels_see_writes("device_table", "constant_table");
    check_stream_order("device_table");
}

CASE(variable_arguments_are_checked,
     "hipMemcpyToSymbol hipMemcpyToSymbolAsync hipMemcpyFromSymbol hipGetSymbolAddress hipGetSymbolSize", ANYWHERE)
{
    uint32_t table[TABLE_WORDS + 1] = {0};
    void *address = NULL;
    size_t size = 0;
    const void *symbol = symbol_device_table;
    FAILS(hipMemcpyToSymbol(symbol, table, TABLE_BYTES + 1, 0, hipMemcpyHostToDevice), hipErrorInvalidValue);
    FAILS(hipMemcpyToSymbolAsync(symbol, table, 8, TABLE_BYTES - 4, hipMemcpyHostToDevice, NULL), hipErrorInvalidValue);
    FAILS(hipMemcpyFromSymbol(table, symbol, 4, TABLE_BYTES, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    FAILS(hipMemcpyToSymbol(symbol, table, 4, 0, hipMemcpyDeviceToHost), hipErrorInvalidMemcpyDirection);
    FAILS(hipMemcpyFromSymbol(table, symbol, 4, 0, hipMemcpyHostToDevice), hipErrorInvalidMemcpyDirection);
    FAILS(hipMemcpyToSymbol("no_such_variable", table, 4, 0, hipMemcpyHostToDevice), hipErrorInvalidSymbol);
    FAILS(hipMemcpyToSymbol(NULL, table, 4, 0, hipMemcpyHostToDevice), hipErrorInvalidSymbol);
    FAILS(hipGetSymbolAddress(&address, table), hipErrorInvalidSymbol);
    FAILS(hipGetSymbolSize(&size, table), hipErrorInvalidSymbol);
}

CASE(variable_offset_that_wraps_is_refused, "hipMemcpyFromSymbol", ANYWHERE)
{
    uint32_t table[2] = {0};
    FAILS(hipMemcpyFromSymbol(table, symbol_device_table, 8, SIZE_MAX - 3, hipMemcpyDeviceToHost),
          hipErrorInvalidValue);
}

/* A symbol may be a name, but looking for one must not read through a wild pointer. */
CASE(unreadable_symbol_is_refused, "hipGetSymbolSize", ANYWHERE)
{
    size_t size = 0;
    FAILS(hipGetSymbolSize(&size, (const void *)64), hipErrorInvalidSymbol);
}

CASE(each_device_has_its_own_variables, "hipMemcpyToSymbol hipMemcpyFromSymbol", TWO_GPUS)
{
    for (int device = 0; device < 2; device++) {
        uint32_t value = 60 + (uint32_t)device;
        OK(hipSetDevice(device));
        OK(hipMemcpyToSymbol(symbol_device_table, &value, 4, 0, hipMemcpyHostToDevice));
        OK(launch_add_to_table(NULL, 10));
    }
    for (int device = 0; device < 2; device++) {
        uint32_t value = 0;
        OK(hipSetDevice(device));
        OK(hipMemcpyFromSymbol(&value, symbol_device_table, 4, 0, hipMemcpyDeviceToHost));
        CHECK_EQUAL(value, 70 + device);
    }
}
