#include "common/base/output.h"

#include "common/base/error.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNFINISHED_MAX = 8 };

/* Files being written, by their temporary names. */
static struct unfinished {
    const struct output *owner;
    char path[PATH_MAX + 32];
    off_t kept_bytes;
} unfinished[UNFINISHED_MAX];

static struct unfinished *unfinished_of(const struct output *owner)
{
    size_t i = 0;
    while (unfinished[i].owner != owner) {
        i++;
        assert(i < UNFINISHED_MAX);
    }
    return &unfinished[i];
}

/* True if some of it is left. */
static bool discard(const struct unfinished *entry)
{
    if (entry->kept_bytes)
        return !truncate(entry->path, entry->kept_bytes);
    unlink(entry->path);
    return false;
}

__attribute__((destructor)) void output_discard_all(void)
{
    for (size_t i = 0; i < UNFINISHED_MAX; i++)
        if (unfinished[i].owner)
            discard(&unfinished[i]);
}

bool output_is_stdout(const char *path)
{
    return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

bool output_is_stream(const char *path)
{
    struct stat about;
    return !stat(path, &about) && !S_ISREG(about.st_mode);
}

/* Each list begins and ends with a space. */
#define OWN_FORMATS " .csv .pcap .mep .html .svg "
#define COMPRESSORS                                                                                         \
    " .gz .gzip .bgz .zst .zstd .lz4 .xz .bz2 .bzip2 .lz .lzma .lzo .br .sz .snappy .z .zip .7z .rar .tar " \
    ".tgz "
#define OTHER_FORMATS                                                                                      \
    " .parquet .parq .pq .feather .arrow .ipc .orc .avro .h5 .hdf .hdf5 .nc .root .npy .npz .pkl .pickle " \
    ".mat .fits "                                                                                          \
    ".rds .xls .xlsx .ods .db .sqlite .sqlite3 .json .jsonl .ndjson .xml .yaml .yml .tsv .pcapng .erf "    \
    ".m2egp .hld "                                                                                         \
    ".png .jpg .jpeg .gif .webp .tif .tiff .eps .ps .pdf .svgz .docx "

static bool is_listed(const char *list, const char *extension)
{
    char word[16];
    return snprintf(word, sizeof(word), " %s ", extension) < (int)sizeof(word) && strcasestr(list, word);
}

int output_check_name(const char *path, const char *extension)
{
    const char *given = strrchr(path, '.');
    if (!given || (extension && !strcasecmp(given, extension)))
        return 0;
    if (is_listed(COMPRESSORS, given))
        return FAIL(EUSAGE, "%s would not be compressed: leave out %s, and compress the file afterwards",
                    path, given);
    if (extension && is_listed(OWN_FORMATS OTHER_FORMATS, given))
        return FAIL(EUSAGE, "%s would not be a %s file: end its name in %s", path, given, extension);
    return is_listed(OTHER_FORMATS, given)
               ? FAIL(EUSAGE, "%s would not be a %s file: warptrig writes only%sfiles", path, given,
                      OWN_FORMATS)
               : 0;
}

int output_open(struct output *output, const char *path)
{
    *output = (struct output){.file = stdout, .name = "standard output"};
    if (output_is_stdout(path))
        return 0;
    *output = (struct output){.name = path};
    int status = output_check_name(path, NULL);
    if (status)
        return status;

    struct stat existing;
    bool exists = !stat(path, &existing);
    if (exists && !S_ISREG(existing.st_mode)) {
        output->file = fopen(path, "we");
        return output->file ? 0 : error_from_errno(path);
    }

    if (!exists)
        snprintf(output->target, sizeof(output->target), "%s", path);
    else if (access(path, W_OK) || !realpath(path, output->target)) /* a link stays a link */
        return error_from_errno(path);
    struct unfinished *entry = unfinished_of(NULL);
    snprintf(entry->path, sizeof(entry->path), "%s.part%d", output->target, getpid());
    if (!(output->file = fopen(entry->path, "wxe")))
        return errno == EEXIST ? FAIL(EEXIST, "%s is being written already, as %s", path, entry->path)
                               : error_from_errno(path);
    entry->kept_bytes = 0;
    entry->owner = output;
    if (exists)
        fchmod(fileno(output->file), existing.st_mode);
    return 0;
}

void output_keep(struct output *output)
{
    if (output->target[0] && !fflush(output->file) && !ferror(output->file))
        unfinished_of(output)->kept_bytes = ftello(output->file);
}

static int sync_name(const char *to)
{
    char name[PATH_MAX];
    snprintf(name, sizeof(name), "%s", to);
    int folder = open(dirname(name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = folder < 0 || fsync(folder) ? error_from_errno(to) : 0;
    close(folder);
    return status;
}

int rename_durably(const char *from, const char *to)
{
    return rename(from, to) ? error_from_errno(to) : sync_name(to);
}

int rename_to_new_name(const char *from, const char *to)
{
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return sync_name(to);
    /* NFS and most FUSE file systems lack that flag. */
    return access(to, F_OK)
               ? rename_durably(from, to)
               : FAIL(EEXIST, "%s has appeared meanwhile and is not overwritten, so %s keeps its name", to,
                      from);
}

int output_close(struct output *output, int status)
{
    if (!output->file)
        return status;
    if ((fflush(output->file) || ferror(output->file)) && !status)
        status = error_from_errno(output->name);
    if (output->is_durable && output->target[0] && !status && fdatasync(fileno(output->file)))
        status = error_from_errno(output->name);
    if (output->file != stdout && fclose(output->file) && !status)
        status = error_from_errno(output->name);
    output->file = NULL;
    if (!output->target[0])
        return status;

    struct unfinished *entry = unfinished_of(output);
    if (!status && output->is_durable)
        status = rename_to_new_name(entry->path, output->target);
    else if (!status && rename(entry->path, output->target))
        status = error_from_errno(output->name);
    if (status && discard(entry))
        error_set("%s. What was finished before is in %s", error_message(), entry->path);
    entry->owner = NULL;
    return status;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (!strcmp(a, b))
        return strcmp(a, "/dev/null") != 0;
    return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void output_reserve_standard_fds(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY); /* the lowest that is free */
}

size_t write_fully(int fd, const void *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return done;
}

bool take_back(int fd, size_t length)
{
    struct stat file;
    off_t end = lseek(fd, 0, SEEK_CUR);
    return !fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_size == end &&
           !ftruncate(fd, end - length) && lseek(fd, 0, SEEK_END) >= 0;
}
