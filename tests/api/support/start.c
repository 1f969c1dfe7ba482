/* The cases are a shared library that names no runtime, so one build of them serves a program for each soname. */
#include "support/support.h"

int main(int argc, char **argv)
{
    return suite_main(argc, argv);
}
