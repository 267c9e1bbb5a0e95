/* Headings, sentences and tables, written once for both a terminal and a page. No text is taken for markup.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { SHEET_ROWS_MAX = 48, SHEET_COLUMNS_MAX = 12 };

/* Starts zeroed but for its streams. */
struct sheet {
    FILE *text;
    FILE *page; /* NULL for a terminal; otherwise `text` is report_begin()'s for it */
    unsigned rows, columns[SHEET_ROWS_MAX];
    char *cell[SHEET_ROWS_MAX][SHEET_COLUMNS_MAX];
};

enum sheet_style { SHEET_HEADING, SHEET_SENTENCE, SHEET_WARNING, SHEET_ITEM };

__attribute__((format(printf, 3, 4))) void sheet_say(struct sheet *sheet, enum sheet_style style,
                                                     const char *format, ...);

/* The first begins a table's next row, and the second adds to it. The first row is the head. */
void sheet_row(struct sheet *sheet, const char *label);
__attribute__((format(printf, 2, 3))) void sheet_cell(struct sheet *sheet, const char *format, ...);

/* Writes the rows out. Figures are set to the right; with `ends_in_words`, the last column is not. */
void sheet_end_table(struct sheet *sheet, bool ends_in_words);
