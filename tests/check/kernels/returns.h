// Early returns that are hard to see in the text. A barrier after one gets a warning, and no error.
#pragma once

#include "common.h"
#include "macros.h"

#define IS_SPARE (!Fixed && threadIdx.x >= 100)
#define REPEAT(i, count) for (int i = 0; i < (count); i++)
#define SECTION(name)
#define BEGIN_BUG(name)                                                                                                \
    BUG(name)                                                                                                          \
    {
#define END_BUG }
#define ONE 1
#define WAIT_UNLESS(condition)                                                                                         \
    LEAVE_IF(condition);                                                                                               \
    __syncthreads()
#define WHEN(verb, condition) verb##_IF(condition)
// clang-format off
#define QUIT_IF(condition) if (condition) /* A comment over two lines
                                             does not end a definition. */ return
// clang-format on

BUG(return_before_loop_macro)
{
    if (IS_SPARE)
        return;
    REPEAT(i, out[1024] + 2)
    {
        __syncthreads(); // return_before_loop_macro
    }
}

BUG(return_before_empty_macro)
{
    if (IS_SPARE)
        return;
    SECTION("wait")
    {
        __syncthreads(); // return_before_empty_macro
    }
}

BUG(return_after_many_macros)
{
    int sum = ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE +
              ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE + ONE;
    LEAVE_IF(IS_SPARE);
    __syncthreads(); // return_after_many_macros
    out[threadIdx.x] = sum;
}

BUG(return_in_pasted_macro)
{
    WHEN(LEAVE, IS_SPARE);
    __syncthreads(); // return_in_pasted_macro
}

BUG(return_in_barrier_macro)
{
    WAIT_UNLESS(IS_SPARE); // return_in_barrier_macro
}

BUG(return_after_long_comment)
{
    QUIT_IF(IS_SPARE);
    __syncthreads(); // return_after_long_comment
}

BUG(return_in_included_statement)
{
#include "leave_statement.h"
    __syncthreads(); // return_in_included_statement
}

BUG(return_later_in_loop)
{
    for (int i = 0; i < out[1024] + 2; i++) {
        if (i > out[1025])
            __syncthreads(); // return_later_in_loop
        if (IS_SPARE)
            return;
    }
}

BUG(return_before_quoted_brace)
{
    if (IS_SPARE)
        return;
    static_assert(sizeof("f() {") == 6);
    __syncthreads(); // return_before_quoted_brace
}

// clang-format off
BUG(return_after_raw_string)
{
    static_assert(sizeof(R"x()" // )x") == 7); if (IS_SPARE) return;
    __syncthreads(); // return_after_raw_string
}

BUG(return_after_digit_separator)
{
    static_assert(1'000 > sizeof("' //")); if (IS_SPARE) return;
    __syncthreads(); // return_after_digit_separator
}

BEGIN_BUG(return_after_hidden_brace)
    if (IS_SPARE)
        return;
    REPEAT(i, out[1024] + 2) {
        __syncthreads(); // return_after_hidden_brace
    }
END_BUG
