#include "analysis/reports/sheet.h"

#include "common/base/base.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void sheet_say(struct sheet *sheet, enum sheet_style style, const char *format, ...)
{
    static const struct {
        const char *lead, *opening, *closing;
    } styles[] = {
        [SHEET_HEADING] = {"\n", "<h2>", "</h2>"},
        [SHEET_SENTENCE] = {"", "<p>", "</p>"},
        [SHEET_WARNING] = {"Warning: ", "<p class=\"fail\">", "</p>"},
        [SHEET_ITEM] = {"- ", "<p class=\"item\">", "</p>"},
    };
    FILE *outer = sheet->page ? sheet->page : sheet->text;
    fputs(sheet->page ? styles[style].opening : styles[style].lead, outer);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(sheet->text, format, arguments);
    va_end(arguments);
    fprintf(outer, "%s\n", sheet->page ? styles[style].closing : "");
}

void sheet_row(struct sheet *sheet, const char *label)
{
    assert(sheet->rows < SHEET_ROWS_MAX);
    sheet->columns[sheet->rows++] = 0;
    sheet_cell(sheet, "%s", label);
}

void sheet_cell(struct sheet *sheet, const char *format, ...)
{
    unsigned row = sheet->rows - 1;
    assert(sheet->columns[row] < SHEET_COLUMNS_MAX);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&sheet->cell[row][sheet->columns[row]++], format, arguments) < 0)
        abort();
    va_end(arguments);
}

static bool holds_words(const struct sheet *sheet, unsigned column, bool ends_in_words)
{
    return ends_in_words && column + 1 == sheet->columns[0];
}

static void print_table(const struct sheet *sheet, bool ends_in_words)
{
    int width[SHEET_COLUMNS_MAX] = {0};
    for (unsigned row = 0; row < sheet->rows; row++)
        for (unsigned column = 0; column < sheet->columns[row]; column++)
            width[column] = MAX(width[column], (int)strlen(sheet->cell[row][column]));
    for (unsigned row = 0; row < sheet->rows; row++) {
        fprintf(sheet->text, "%-*s", width[0], sheet->cell[row][0]);
        for (unsigned column = 1; column < sheet->columns[row]; column++)
            fprintf(sheet->text, "  %*s", holds_words(sheet, column, ends_in_words) ? 0 : width[column],
                    sheet->cell[row][column]);
        fputc('\n', sheet->text);
    }
}

static void write_table(const struct sheet *sheet, bool ends_in_words)
{
    fputs("<div class=\"table\"><table>\n", sheet->page);
    for (unsigned row = 0; row < sheet->rows; row++) {
        fputs("<tr>", sheet->page);
        for (unsigned column = 0; column < sheet->columns[row]; column++) {
            fprintf(sheet->page, "<%s%s>",
                    !row     ? "th scope=\"col\""
                    : column ? "td"
                             : "th scope=\"row\"",
                    holds_words(sheet, column, ends_in_words) ? " class=\"words\"" : "");
            fputs(sheet->cell[row][column], sheet->text);
        }
        fputc('\n', sheet->page);
    }
    fputs("</table></div>\n", sheet->page);
}

void sheet_end_table(struct sheet *sheet, bool ends_in_words)
{
    (sheet->page ? write_table : print_table)(sheet, ends_in_words);
    for (; sheet->rows; sheet->rows--)
        for (unsigned column = 0; column < sheet->columns[sheet->rows - 1]; column++)
            free(sheet->cell[sheet->rows - 1][column]);
}
