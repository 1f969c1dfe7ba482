/*
 * What the tools add to Jansson: users' text, measured figures, and lists that are too long to hold in memory.
 * Each function that is given a json_t takes over the caller's reference.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* A string from any bytes: one that is not part of a UTF-8 character becomes U+FFFD. NULL gives null. */
json_t *json_text(const char *text);

/* A number rounded to three decimals. What is not finite gives null. */
json_t *json_figure(double value);

/* Both end with a newline, and leave write errors in ferror(file). */
void json_print(json_t *value, FILE *file);
void json_print_compact(json_t *value, FILE *file);

/* An object with one long array, whose items are written as they come, one a line. */
struct json_list {
    FILE *file;
    bool has_items;
};

/* Writes the members of the object `before`, which may be NULL, and opens the array. `key` must need no escapes. */
struct json_list json_list_open(FILE *file, json_t *before, const char *key);
void json_list_add(struct json_list *list, json_t *item);
/* As json_list_open(), for an object that is the next item of `list`. */
struct json_list json_list_open_item(struct json_list *list, json_t *before, const char *key);
/* Closes the array, writes the members of `after`, which may be NULL, and closes the object. */
void json_list_close(struct json_list *list, json_t *after);
