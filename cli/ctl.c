#include "cli/commands.h"
#include "cli/control_socket.h"
#include "common/base/json.h"
#include "common/base/text.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct options {
    char state[VALUE_TEXT_BYTES], burst[VALUE_TEXT_BYTES];
    double timeout_s;
    bool json;
};

static const struct value_spec flags[] = {
    {"state", VALUE_PATH, offsetof(struct options, state), "DIR", "/var/lib/warptrig",
     "as the trigger's own --state", 0, 0},
    {"burst", VALUE_TEXT, offsetof(struct options, burst), "N", NULL, "start: the first burst's number", 0,
     0},
    {"timeout", VALUE_NUMBER, offsetof(struct options, timeout_s), "S", "60",
     "for the reply, which may wait for a spill's end", 0.001, 1e6},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL, "print the reply as one JSON object",
     0, 0},
    {0},
};

static int add_number(json_t *request, const char *key, const char *text)
{
    uint32_t number;
    int status = command_parse_number(&number, key, text);
    return status ? status : json_object_set_new(request, key, json_integer(number));
}

static int add_word(json_t *request, const char *key, const char *text)
{
    return json_object_set_new(request, key, json_string(text))
               ? FAIL(EUSAGE, "the %s is not UTF-8 text", key)
               : 0;
}

static void print_joined(const void *object, FILE *file)
{
    const struct paths *lists = object;
    for (size_t i = 0; i < lists->count; i++)
        fprintf(file, "%s%s", i ? "," : "", lists->item[i]);
}

static int add_channels(json_t *request, const char *const *lists, size_t count)
{
    char *text = printed_text(print_joined, &(struct paths){count, lists});
    int status = add_word(request, "channels", text);
    free(text);
    return status;
}

static int make_request(json_t *request, struct paths words, const char *burst)
{
    const char *command = words.item[0];
    size_t more = words.count - 1;
    bool starts = !strcmp(command, "start");
    if (add_word(request, "command", command))
        return -EUSAGE;
    if (burst && !starts)
        return FAIL(EUSAGE, "--burst is for start");
    if (starts && more <= 1)
        return (more && add_number(request, "run", words.item[1])) ||
                       (burst && add_number(request, "burst", burst))
                   ? -EUSAGE
                   : 0;
    if ((!strcmp(command, "mask") || !strcmp(command, "unmask")) && more)
        return add_channels(request, words.item + 1, more);
    if (!strcmp(command, "downscale") && more == 2)
        return add_word(request, "line", words.item[1]) || add_word(request, "factor", words.item[2])
                   ? -EUSAGE
                   : 0;
    if ((!strcmp(command, "status") || !strcmp(command, "stop") || !strcmp(command, "reload")) && !more)
        return 0;
    return FAIL(
        EUSAGE,
        "expected status, start [RUN], stop, reload, mask CHANNELS, unmask CHANNELS or downscale LINE N");
}

static int ask(const struct options *options, json_t *request, json_t **reply)
{
    int socket = control_connect(options->state);
    if (socket < 0)
        return FAIL(-socket, "%s. %s", error_message(),
                    socket == -EACCES ? "Only the trigger's user and group may control it"
                                      : "No trigger is running with that --state");
    int status = control_send(socket, json_incref(request));
    if (!status && poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, options->timeout_s * 1000) < 1)
        status =
            FAIL(ETIMEDOUT, "no reply in %g s. The trigger may yet do it: see its log", options->timeout_s);
    if (!status && !(*reply = control_receive(socket)))
        status = FAIL(ECONNRESET, "the trigger has gone without a reply");
    close(socket);
    return status;
}

static const char *text_of(const json_t *reply, const char *key, const char *otherwise)
{
    const json_t *text = json_object_get(reply, key);
    return json_string_length(text) ? json_string_value(text) : otherwise;
}

static void print_status(const json_t *reply)
{
    const char *name;
    json_t *factor;
    printf("State      %s, at %s\n", text_of(reply, "message", ""), text_of(reply, "level", ""));
    printf("Spills     %lld have ended, %s\n", json_integer_value(json_object_get(reply, "spills")),
           json_is_true(json_object_get(reply, "lost_anything")) ? "WITH LOSS: --json has the books"
                                                                 : "with nothing lost");
    if (text_of(reply, "link_down", NULL))
        printf("Link       DOWN on %s\n", text_of(reply, "link_down", ""));
    printf("Settings   %s\nMasked     %s\n", text_of(reply, "settings_hash", ""),
           text_of(reply, "masked", "none"));
    json_object_foreach (json_object_get(reply, "downscales"), name, factor)
        printf("Line       %s /%lld\n", name, json_integer_value(factor));
}

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    json_t *request = json_object(), *reply = NULL;
    int status = make_request(request, invocation->operands, given(options->burst));
    if (!status && !(status = ask(options, request, &reply)) && !json_is_true(json_object_get(reply, "ok")))
        status = FAIL(EINVAL, "%s", text_of(reply, "message", ""));
    if (reply && options->json)
        print_json_line(stdout, json_incref(reply));
    else if (!status && json_object_get(reply, "books"))
        print_status(reply);
    else if (!status)
        puts(text_of(reply, "message", ""));
    json_decref(request);
    json_decref(reply);
    return status;
}

const struct command ctl_command = {
    .name = "ctl",
    .operands = "COMMAND...",
    .summary =
        "Control a running trigger, which was given --state.\n"
        "  status                 the run and burst, losses, masks and downscales\n"
        "  start [RUN]            a run from the next spill (default: the next number)\n"
        "  stop                   the run, after the present burst; the trigger keeps answering\n"
        "  reload                 the menu and the geometry from their files\n"
        "  mask, unmask CHANNELS  as 3,8,20-25, or SOURCE:1-32\n"
        "  downscale LINE N       at L1: keep one in N of that line's events\n"
        "The reply says from which burst it holds. Exits with 1 if it was refused, or no trigger answers.",
    .example = "warptrig ctl mask 17,20-25 --state shift",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .run = run,
};
