/* The readable names are those that c++filt gives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "checker/report/names.h"
#include "checker/report/status.h"

void status_end_process(int status)
{
    exit(status);
}

static void assert_short(const char *mangled, const char *expected)
{
    char *name = name_short(name_readable(mangled), false);

    assert_string_equal(name, expected);
    free(name);
}

static void only_mangled_names_are_changed(void **state)
{
    (void)state;
    assert_string_equal(name_readable("_Z4fillPjj"), "fill(unsigned int*, unsigned int)");
    assert_string_equal(name_readable("f"), "f");
    assert_string_equal(name_readable("_Z"), "_Z");
}

static void a_name_may_end_in_operator(void **state)
{
    (void)state;
    assert_short("_Z14apply_operatorIfiEvPT_", "apply_operator");
    assert_short("_Z14apply_operatorv", "apply_operator");
    assert_short("_ZN1AltERKS_", "A::operator<");
    assert_short("_ZN1AclEv", "A::operator()");
}

/* Each parameter is the pair of the one before, so the last of them has 2^20 parts. */
static void a_name_that_stands_for_megabytes_stays_mangled(void **state)
{
    char name[256] = "_Z1f1AIiiE";

    (void)state;
    for (const char *digit = "0123456789ABCDEFGHIJ"; *digit; digit++)
        snprintf(name + strlen(name), sizeof(name) - strlen(name), "S_IS%c_S%c_E", *digit, *digit);
    assert_int_equal(strcmp(name_readable(name), name), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_mangled_names_are_changed),
        cmocka_unit_test(a_name_may_end_in_operator),
        cmocka_unit_test(a_name_that_stands_for_megabytes_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
