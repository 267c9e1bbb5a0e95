#include "trigger/runs/runs.h"

#include "common/base/error.h"
#include "common/base/lines.h"
#include "common/base/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct burst_id runs_shown_burst(const struct runs *runs)
{
    return runs->in_spill && runs->is_taken ? runs->now : runs->next;
}

bool runs_are_taking(const struct runs *runs)
{
    return runs->in_spill ? runs->is_taken : !runs->is_stopped;
}

static int write_state(const struct runs *runs)
{
    struct path name = path_of("%s/state.json", runs->folder), draft = path_of("%s.part", name.text);
    FILE *file = fopen(draft.text, "we");
    if (!file)
        return error_from_errno(draft.text);
    json_t *state = json_pack("{sI sI sb so sO* sO* sO*}", "run", (json_int_t)runs->next.run, "next_burst",
                              (json_int_t)runs->next.burst, "stopped", runs->is_stopped, "unfinished",
                              runs->in_spill && runs->is_taken ? runs_json(runs) : json_null(), "orders",
                              runs->orders, "flags", runs->flags, "earlier_runs", runs->earlier);
    bool is_written = !json_dumpf(state, file, JSON_INDENT(2)) && !fflush(file) && !fdatasync(fileno(file));
    json_decref(state);
    if (fclose(file) || !is_written)
        return error_from_errno(draft.text);
    return rename_durably(draft.text, name.text);
}

/* The trigger goes on without its state, as the files' own names still keep it from overwriting any. */
static void publish(struct runs *runs)
{
    struct burst_id id = runs_shown_burst(runs);
    lines_tag_messages(id.run && runs_are_taking(runs) ? PATH(" [run %u, burst %u]", id.run, id.burst) : "");
    runs->is_unsaved = runs->folder && write_state(runs);
    if (runs->is_unsaved)
        fprintf(stderr, "warptrig: the state is not saved, and a restart would not know it: %s\n",
                error_message());
}

static void add_note(struct runs *runs, uint64_t from_spill, const char *text)
{
    json_t *words = json_string(text); /* NULL if a file's name in it is not UTF-8 */
    runs->notes = runs->notes ? runs->notes : json_array();
    json_array_append_new(runs->notes, json_pack("[I o?]", (json_int_t)from_spill, words));
}

static int read_state(struct runs *runs, const char *path)
{
    json_error_t error;
    json_t *state = json_load_file(path, 0, &error), *unfinished = NULL;
    json_int_t run, burst;
    int is_stopped;
    if (!state || json_unpack_ex(state, &error, 0, "{sI sI sb s?o s?O s?O s?O}", "run", &run, "next_burst",
                                 &burst, "stopped", &is_stopped, "unfinished", &unfinished, "orders",
                                 &runs->orders, "flags", &runs->flags, "earlier_runs", &runs->earlier)) {
        json_decref(state);
        return FAIL(EUSAGE, "%s: %s. Mend it, or remove it and give --run and --burst", path, error.text);
    }
    runs->next = (struct burst_id){run, burst};
    runs->is_stopped = is_stopped;
    runs->has_resumed = true;
    struct path note = path_of("the trigger was started again");
    if (!json_unpack(unfinished, "{sI sI}", "run", &run, "burst", &burst))
        note = path_of("%s, after it died in burst %u of run %u", note.text, (uint32_t)burst, (uint32_t)run);
    fprintf(stderr, "warptrig: %s\n", note.text);
    add_note(runs, 0, note.text);
    json_decref(state);
    return 0;
}

static int take_folder(struct runs *runs)
{
    mkdir(runs->folder, 0770);
    int folder = open(runs->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC); /* it holds the lock until exit */
    if (folder < 0 || access(runs->folder, W_OK))
        return error_from_errno(runs->folder);
    if (flock(folder, LOCK_EX | LOCK_NB))
        return FAIL(EBUSY, "%s is the state of another trigger that is running", runs->folder);
    struct path state = path_of("%s/state.json", runs->folder);
    return access(state.text, F_OK) ? 0 : read_state(runs, state.text);
}

int runs_open(struct runs *runs)
{
    int status = runs->folder ? take_folder(runs) : 0;
    for (int i = 0; i < RUNS_PATTERNS && !status; i++)
        status = runs->pattern[i] && pattern_has_any(runs->pattern[i]) ? pattern_check(runs->pattern[i]) : 0;
    return status;
}

void runs_close(struct runs *runs)
{
    json_decref(runs->orders);
    json_decref(runs->flags);
    json_decref(runs->earlier);
    json_decref(runs->notes);
    json_decref(runs->files);
}

int runs_start(struct runs *runs, struct burst_choice wanted)
{
    uint32_t run = wanted.has_run ? wanted.id.run : runs->next.run, first_free = 0;
    for (int i = 0; i < RUNS_PATTERNS; i++) {
        const char *pattern = runs->pattern[i];
        if (!pattern)
            continue;
        first_free = MAX(first_free, pattern_first_free(pattern, run));
        if (wanted.has_burst && wanted.id.burst < first_free)
            return FAIL(EUSAGE,
                        "%s exists, and no burst is overwritten: begin at %u or later, or with another run",
                        pattern_name(pattern, (struct burst_id){run, first_free - 1}).text, first_free);
    }
    runs->earlier = runs->earlier ? runs->earlier : json_object();
    if (runs->next.burst)
        json_object_set_new(runs->earlier, PATH("%u", runs->next.run), json_integer(runs->next.burst));
    uint32_t known = json_integer_value(json_object_get(runs->earlier, PATH("%u", run)));
    json_object_del(runs->earlier, PATH("%u", run));
    runs->next = (struct burst_id){run, wanted.has_burst ? wanted.id.burst : MAX(known, first_free)};
    publish(runs);
    return 0;
}

int runs_resume(struct runs *runs, struct burst_choice wanted)
{
    json_t *flags = json_pack("{so* so*}", "run", wanted.has_run ? json_integer(wanted.id.run) : NULL,
                              "burst", wanted.has_burst ? json_integer(wanted.id.burst) : NULL);
    if (json_object_size(flags) && json_equal(flags, runs->flags)) {
        fputs("warptrig: --run and --burst are as at the last start, so the numbers go on from the state\n",
              stderr);
        wanted = (struct burst_choice){0};
    }
    json_decref(runs->flags);
    runs->flags = flags;
    runs->is_stopped &= !wanted.has_run || wanted.id.run == runs->next.run;
    if (runs->is_stopped)
        fprintf(stderr, "warptrig: run %u is stopped, so nothing is kept until 'warptrig ctl start'\n",
                runs->next.run);
    return runs_start(runs, wanted);
}

void runs_note(struct runs *runs, uint64_t from_spill, const char *text)
{
    add_note(runs, from_spill, text);
    runs->changes++;
    runs->changed_from_spill = from_spill;
    publish(runs);
}

void runs_begin_spill(struct runs *runs)
{
    runs->in_spill = true;
    runs->is_taken = !runs->is_stopped;
    runs->now = runs->next;
    runs->next.burst += runs->is_taken;
    runs->files = json_array();
    publish(runs); /* before any file has the number */
}

json_t *runs_json(const struct runs *runs)
{
    struct burst_id id = runs_shown_burst(runs);
    return runs_are_taking(runs)
               ? json_pack("{sI sI}", "run", (json_int_t)id.run, "burst", (json_int_t)id.burst)
               : json_pack("{sn sn}", "run", "burst");
}

json_t *runs_end_spill(struct runs *runs, uint64_t spill)
{
    json_t *line = runs_json(runs), *notes = json_array();
    for (json_t *note; (note = json_array_get(runs->notes, 0)) &&
                       (uint64_t)json_integer_value(json_array_get(note, 0)) <= spill;
         json_array_remove(runs->notes, 0))
        json_array_append(notes, json_array_get(note, 1));
    json_object_update_new(line, json_pack("{so so}", "files", runs->files, "notes", notes));
    runs->files = NULL;
    runs->in_spill = false;
    publish(runs);
    return line;
}

const char *run_file_next(struct run_file *file, const struct runs *runs)
{
    /* A plain name means what it does in any command, the first time. */
    bool is_plain = !pattern_has_any(file->pattern) && !runs->has_resumed && !file->name.text[0];
    file->first = runs_shown_burst(runs);
    file->name = (is_plain ? pattern_name : pattern_new_name)(file->pattern, file->first);
    pattern_make_folders(file->pattern, file->name.text);
    return file->name.text;
}

bool run_file_is_over(const struct run_file *file, const struct runs *runs)
{
    return pattern_has(file->pattern, 'b') ||
           (pattern_has(file->pattern, 'r') && (runs->is_stopped || runs->next.run != file->first.run));
}

void run_file_mention(const struct run_file *file, struct runs *runs)
{
    json_array_append_new(runs->files, json_string(file->name.text));
}
