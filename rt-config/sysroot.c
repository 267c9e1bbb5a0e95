#include "rt-config/sysroot.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof(path.text), format, arguments);
    va_end(arguments);
    return path;
}

static struct line line_of(const char *text)
{
    struct line line = {.found = true};
    text += strspn(text, " \t");
    size_t length = strnlen(text, sizeof(line.text) - 1);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        line.text[i] = text[i] == '\t' ? ' ' : isprint((unsigned char)text[i]) ? text[i] : '?';
    return line;
}

static struct line find_field(const char *root, const char *path, const char *key, bool wants_last)
{
    struct line line = {0};
    FILE *file = fopen(PATH("%s%s", root, path), "re");
    if (!file)
        return line;
    char *text = NULL;
    for (size_t room = 0; (wants_last || !line.found) && getline(&text, &room, file) > 0;) {
        const char *start = *key ? text + strspn(text, "0123456789") : text;
        if (!strncmp(start, key, strlen(key)))
            line = line_of(start + strlen(key));
    }
    free(text);
    fclose(file);
    return line;
}

struct line sysroot_field(const char *root, const char *path, const char *key)
{
    return find_field(root, path, key, false);
}

struct line sysroot_last_field(const char *root, const char *path, const char *key)
{
    return find_field(root, path, key, true);
}

struct line sysroot_line(const char *root, const char *path)
{
    return sysroot_field(root, path, "");
}

long long sysroot_number(const char *root, const char *path, long long missing)
{
    struct line line = sysroot_line(root, path);
    char *rest;
    long long number = strtoll(line.text, &rest, 10);
    return rest == line.text ? missing : number;
}

cpu_set_t sysroot_cores(const char *root, const char *path)
{
    cpu_set_t cores;
    return cores_parse_list(&cores, sysroot_line(root, path).text) ? cores : (cpu_set_t){0};
}

struct line sysroot_link(const char *root, const char *path)
{
    char target[PATH_MAX] = "";
    if (readlink(PATH("%s%s", root, path), target, sizeof(target) - 1) < 0)
        return (struct line){0};
    return line_of(basename(target));
}

bool sysroot_exists(const char *root, const char *path)
{
    return !access(PATH("%s%s", root, path), F_OK);
}

struct names sysroot_names(const char *root, const char *folder)
{
    struct names names = {0};
    names.count = scandir(PATH("%s%s", root, folder), &names.entries, NULL, versionsort);
    return names;
}

bool sysroot_next_name(struct names *names, const char *pattern)
{
    while (names->next < names->count)
        if (!fnmatch(pattern, names->text = names->entries[names->next++]->d_name, FNM_PERIOD))
            return true;
    for (int i = 0; i < names->count; i++)
        free(names->entries[i]);
    free(names->entries);
    return false;
}

bool has_word(const char *text, const char *word)
{
    for (size_t length; *text; text += length + !!text[length]) {
        length = strcspn(text, " ,");
        if (length == strlen(word) && !strncmp(text, word, length))
            return true;
    }
    return false;
}
