#include "common/input/paths.h"

#include "common/base/error.h"
#include "common/base/output.h"
#include "common/input/input.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool ends_with(const char *path, size_t length, const char *ending)
{
    return length >= strlen(ending) && !strncasecmp(path + length - strlen(ending), ending, strlen(ending));
}

/* The length without a compressor's ending. */
static size_t inner_length(const char *path)
{
    static const char *const endings[] = {".gz", ".gzip", ".zst", ".zstd", ".lz4", ".xz", ".bz2", ".bzip2"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(path, length, endings[i]))
            return length - strlen(endings[i]);
    return length;
}

bool path_has_ending(const char *path, const char *ending)
{
    size_t length = inner_length(path);
    while (length && (isdigit((unsigned char)path[length - 1]) || path[length - 1] == '.'))
        length--;
    return ends_with(path, length, ending);
}

const char *path_of_input(const char *input)
{
    return strcmp(input, "-") ? input : "/dev/stdin";
}

/* There may be thousands, so only those with the same inode number are compared. */
int paths_check_distinct(struct paths paths)
{
    struct stat about;
    ino_t *inode = allocate(paths.count, sizeof(*inode));
    int status = 0;
    for (size_t i = 0; i < paths.count && !status; i++) {
        inode[i] = stat(path_of_input(paths.item[i]), &about) ? 0 : about.st_ino;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (inode[earlier] == inode[i] &&
                is_same_file(path_of_input(paths.item[i]), path_of_input(paths.item[earlier])))
                status = FAIL(EINVAL, "%s is named twice, and would count twice", paths.item[i]);
    }
    free(inode);
    return status;
}

void paths_name(struct paths paths, char name[PATHS_NAME_BYTES])
{
    snprintf(name, PATHS_NAME_BYTES, paths.count > 1 ? "%s and %zu more" : "%s", input_name(paths.item[0]),
             paths.count - 1);
}

static char *copy_inner(char inner[PATH_MAX], const char *path)
{
    snprintf(inner, PATH_MAX, "%.*s", (int)inner_length(path), path);
    return inner;
}

static int by_numbers(const void *left, const void *right)
{
    char a[PATH_MAX], b[PATH_MAX];
    return strverscmp(copy_inner(a, *(const char *const *)left), copy_inner(b, *(const char *const *)right));
}

static bool differ_only_in_numbers(const char *left, const char *right)
{
    static const char number[] = "0123456789.";
    char inner[2][PATH_MAX];
    for (const char *a = copy_inner(inner[0], left), *b = copy_inner(inner[1], right);; a++, b++) {
        a += strspn(a, number);
        b += strspn(b, number);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

const char **paths_in_order(struct paths paths)
{
    const char **ordered = allocate(paths.count, sizeof(*ordered));
    memcpy(ordered, paths.item, paths.count * sizeof(*ordered));
    /* In any locale, a shell misplaces a number only by putting it before a shorter one. */
    for (size_t i = 1; i < paths.count; i++)
        if (!differ_only_in_numbers(ordered[i - 1], ordered[i]) ||
            (by_numbers(&ordered[i - 1], &ordered[i]) >= 0 &&
             inner_length(ordered[i - 1]) <= inner_length(ordered[i])))
            return ordered;
    qsort(ordered, paths.count, sizeof(*ordered), by_numbers);
    return ordered;
}
