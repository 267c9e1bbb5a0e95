#include "formats/decays/decay_file.h"

#include "common/input/input.h"

#include <string.h>

int decay_file_read(const char *path, struct decay_sink sink)
{
    FILE *file;
    int status = input_open_text(&file, path);
    if (status)
        return status;

    /* A byte order mark or blank lines may come first. The stream cannot seek, but glibc takes back any
     * number of bytes. */
    static const char mark[] = "HepMC::";
    unsigned char head[32];
    size_t length = fread(head, 1, sizeof(head), file);
    bool is_hepmc = memmem(head, length, mark, strlen(mark));
    status = ferror(file) ? input_error(input_name(path)) : 0;
    while (length)
        ungetc(head[--length], file);
    if (!status)
        status = (is_hepmc ? hepmc3_read : decays_csv_read)(file, input_name(path), sink);
    fclose(file);
    return status;
}
