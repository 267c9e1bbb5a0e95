/* JSON as the commands print it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Prints `object` on one line, and releases it. */
void print_json_line(FILE *file, json_t *object);
