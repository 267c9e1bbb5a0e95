#include "cli/control.h"

#include "cli/changes.h"
#include "cli/control_socket.h"
#include "common/base/output.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CLIENTS_MAX = 32,
    SIGHUP_CLIENT = -1,
    SILENCE_NS_MAX = NS_PER_S,
    MASKED_BYTES_MAX = CONTROL_MESSAGE_BYTES / 4
};

struct client {
    int socket;
    int64_t since_ns;
    json_t *request; /* NULL until it has come */
    bool is_prepared;
    struct path words; /* what its change does */
    json_t *reply;     /* once that is made */
};

static int listener = -1;
static struct client clients[CLIENTS_MAX];
static unsigned client_count;
static atomic_bool has_sighup;

static void note_sighup(int signal_number)
{
    (void)signal_number;
    has_sighup = true;
}

int control_open(const char *folder)
{
    signal(SIGHUP, note_sighup);
    return folder ? MIN(listener = control_listen(folder), 0) : 0;
}

static const char *word_of(const struct client *client, const char *key)
{
    const char *word = json_string_value(json_object_get(client->request, key));
    return word ? word : "";
}

static bool asks(const struct client *client, const char *command)
{
    return !strcmp(word_of(client, "command"), command);
}

struct path control_state(struct trigger *trigger)
{
    const struct runs *runs = trigger->runs;
    if (runs->in_spill && runs->is_taken)
        return path_of("in burst %u of run %u%s", runs->now.burst, runs->now.run,
                       runs->is_stopped ? ", its last" : "");
    if (runs->is_stopped)
        return path_of("run %u is stopped, so nothing is kept", runs->next.run);
    return path_of("waiting for burst %u of run %u", runs->next.burst, runs->next.run);
}

static json_t *status_of(struct trigger *trigger)
{
    struct books books = trigger->steps->books(trigger);
    json_t *status = runs_json(trigger->runs), *changes = changes_json(trigger->steps->level);
    json_t *masked = json_object_get(changes, "masked");
    if (json_string_length(masked) > MASKED_BYTES_MAX)
        json_object_set_new(changes, "masked",
                            json_sprintf("%.*s...", MASKED_BYTES_MAX, json_string_value(masked)));
    json_object_update_new(status, changes);
    json_object_update_new(
        status,
        json_pack("{sb ss ss sb sb sI ss? sb so}", "ok", true, "message", control_state(trigger).text,
                  "level", value_choice_name(LEVEL_NAMES, trigger->steps->level), "running",
                  !trigger->runs->is_stopped, "in_spill", trigger->runs->in_spill, "spills",
                  (json_int_t)trigger->spills, "link_down", link_states_first_down(&trigger->links),
                  "lost_anything", books_show_loss(&books), "books", books_json(&books, trigger->sources)));
    return status;
}

static json_t *unlogged_reply(bool is_done, const char *message)
{
    json_t *text = json_string(message);
    return json_pack("{sb so}", "ok", is_done, "message", text ? text : json_string("see the trigger's log"));
}

static json_t *reply_of(bool is_done, const char *message)
{
    fprintf(stderr, "warptrig: %s\n", message);
    return unlogged_reply(is_done, message);
}

static json_t *refusal(const struct client *client)
{
    return reply_of(false, asks(client, "reload")
                               ? PATH("the settings stay as they were: %s", error_message())
                               : PATH("%.20s is refused: %s", word_of(client, "command"), error_message()));
}

static const char *unsaved_warning(const struct runs *runs)
{
    return runs->is_unsaved ? ". The state could not be saved, so a restart would not know it" : "";
}

static json_t *confirmation(struct trigger *trigger, const char *words, uint64_t from_spill, bool has_changed)
{
    struct runs *runs = trigger->runs;
    if (has_changed)
        runs_note(runs, from_spill, words);
    if (runs->is_stopped)
        return reply_of(true, PATH("%s; from the next run%s", words, unsaved_warning(runs)));
    uint32_t burst = runs->next.burst + from_spill - trigger->spills - runs->in_spill;
    json_t *reply = reply_of(
        true, PATH("%s; from burst %u of run %u%s", words, burst, runs->next.run, unsaved_warning(runs)));
    json_object_update_new(
        reply, json_pack("{sI sI}", "run", (json_int_t)runs->next.run, "burst", (json_int_t)burst));
    return reply;
}

static json_t *start_run(struct trigger *trigger, const struct client *client, uint64_t from_spill)
{
    const json_t *run = json_object_get(client->request, "run"),
                 *burst = json_object_get(client->request, "burst");
    struct runs *runs = trigger->runs;
    struct burst_choice wanted = {
        true, burst, {run ? json_integer_value(run) : runs->next.run + 1, json_integer_value(burst)}};
    if (runs_start(runs, wanted))
        return refusal(client);
    runs->is_stopped = false;
    return confirmation(trigger, PATH("run %u is started", wanted.id.run), from_spill, true);
}

static json_t *stop_run(struct runs *runs, uint64_t from_spill)
{
    struct path words = path_of("run %u %s stopped", runs->next.run, runs->is_stopped ? "was already" : "is");
    if (!runs->is_stopped) {
        runs->is_stopped = true;
        runs_note(runs, from_spill, words.text);
    }
    json_t *reply =
        reply_of(true, PATH("%s; before burst %u%s", words.text, runs->next.burst, unsaved_warning(runs)));
    json_object_update_new(reply, json_pack("{sI sI}", "run", (json_int_t)runs->next.run, "burst",
                                            (json_int_t)runs->next.burst));
    return reply;
}

static int prepare(const struct trigger *trigger, struct client *client)
{
    if (asks(client, "reload"))
        return changes_prepare_reload(trigger, &client->words);
    if (asks(client, "mask") || asks(client, "unmask"))
        return changes_prepare_mask(word_of(client, "channels"), asks(client, "mask"), &client->words);
    if (asks(client, "downscale"))
        return changes_prepare_downscale(trigger, word_of(client, "line"), word_of(client, "factor"),
                                         &client->words);
    return FAIL(EINVAL, "this trigger does not know that command");
}

/* NULL while it must wait. */
static json_t *carry_out(struct trigger *trigger, struct client *client)
{
    uint64_t from_spill = trigger->spills + trigger->runs->in_spill;
    if (trigger->steps->spills_begun(trigger) > from_spill)
        return NULL; /* one has yet to get its numbers */
    const bool is_of_run = asks(client, "start") || asks(client, "stop");
    if (!is_of_run && !client->is_prepared && prepare(trigger, client))
        return refusal(client);
    client->is_prepared = true;
    const bool is_continuous =
        trigger->steps->level == LEVEL_L0 && trigger->config.settings->input.continuous;
    const bool has_changed = is_of_run || !changes_are_none(),
               rebuilds = !is_of_run && changes_need_rebuild();
    if (has_changed && trigger->config.record_path && output_is_stream(trigger->config.record_path)) {
        error_set("a recording to a pipe or a device has one run, and one set of settings");
        return refusal(client);
    }
    if (is_of_run)
        return asks(client, "start") ? start_run(trigger, client, from_spill)
                                     : stop_run(trigger->runs, from_spill);
    if (rebuilds && !is_continuous && !trigger_is_at_rest(trigger))
        return NULL;
    bool cuts_beam = rebuilds && trigger->runs->in_spill;
    int64_t start_ns = clock_ns();
    if (changes_apply(trigger, &from_spill))
        return refusal(client);
    if (cuts_beam)
        client->words = path_of("%s, which cost %.0f ms of the continuous beam", client->words.text,
                                (clock_ns() - start_ns) / 1e6);
    return confirmation(trigger, client->words.text, from_spill, has_changed);
}

static void dismiss(struct client *client, json_t *reply)
{
    if (client->socket == SIGHUP_CLIENT || !reply)
        json_decref(reply);
    else
        control_send(client->socket, reply);
    close(client->socket);
    json_decref(client->request);
    memmove(client, client + 1, (clients + --client_count - client) * sizeof(*client));
}

static void admit(void)
{
    if (client_count < CLIENTS_MAX && atomic_exchange(&has_sighup, false))
        clients[client_count++] =
            (struct client){SIGHUP_CLIENT, .request = json_pack("{ss}", "command", "reload")};
    for (int socket; listener >= 0 && client_count < CLIENTS_MAX &&
                     (socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;)
        clients[client_count++] = (struct client){.socket = socket, clock_ns()};
}

/* True if the client has been dismissed. A change is answered a round later, when the files have followed it.
 */
static bool serve(struct trigger *trigger, struct client *client, bool *is_busy)
{
    const struct runs *runs = trigger->runs;
    if (!client->request && !(client->request = control_receive(client->socket))) {
        bool is_gone = errno != EAGAIN || clock_ns() - client->since_ns > SILENCE_NS_MAX;
        if (is_gone)
            dismiss(client, NULL);
        return is_gone;
    }
    if (asks(client, "status"))
        client->reply = status_of(trigger);
    if (client->reply && !(asks(client, "stop") && runs->is_stopped && runs->in_spill && runs->is_taken)) {
        dismiss(client, client->reply);
        return true;
    }
    if (!client->reply && !*is_busy)
        client->reply = carry_out(trigger, client);
    *is_busy = true;
    return false;
}

void control_serve(struct trigger *trigger)
{
    admit();
    bool is_busy = false;
    for (unsigned i = 0; i < client_count && trigger->crew;)
        i += !serve(trigger, &clients[i], &is_busy);
}

void control_close(int status)
{
    const struct path cause = path_of("%s", error_message());
    close(listener);
    while (client_count) {
        json_t *reply = clients->reply;
        if (status < 0) { /* the files may not have followed a change that was made */
            json_decref(reply);
            reply = unlogged_reply(false, PATH("the trigger has failed, and is ending: %s", cause.text));
        }
        dismiss(clients, reply ? reply : unlogged_reply(false, "the trigger is ending, and has not done it"));
    }
    error_set("%s", cause.text);
}
