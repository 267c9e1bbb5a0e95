/* The card's report, for people. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Takes an object from nic_json(). */
void nic_report_print(FILE *file, const json_t *report);
