/* Names and paths come from the user's program, and must not command a terminal or break an XML file. */
#pragma once

/* Replaces with '?' each byte of a control character, and each byte that is not UTF-8. */
void make_printable(char *text);
