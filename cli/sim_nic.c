#include "cli/commands.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/card/report.h"
#include "fpga-sim/card/serve.h"
#include "fpga-sim/card/sizing.h"
#include "fpga-sim/settings/models.h"
#include "fpga-sim/traffic/traffic.h"

enum { DEFAULT_EVENTS = 200000 };

struct options {
    struct traffic_options traffic;
    char port[VALUE_TEXT_BYTES];
    double speed;
    bool limit, json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"port", VALUE_TEXT, AT(port), "PORT", NULL, "run in real time, on " PORT_HELP, 0, 0},
    {"speed", VALUE_NUMBER, AT(speed), "X", NULL, "in real time: the trigger's and the sender's (default: 1)",
     SPEED_MIN, 1},
    {"limit", VALUE_SWITCH, AT(limit), NULL, NULL, "in virtual time: find the highest rate that it carries",
     0, 0},
    TRAFFIC_FLAGS("in virtual time (default: 200000)"),
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the report as one JSON object", 0, 0},
    {0},
};

static struct geometry geometry;

static int generate(const void *context, double rate_hz, const struct spill_sinks *sinks)
{
    const struct invocation *invocation = context;
    struct traffic_options traffic = ((const struct options *)invocation->options)->traffic;
    traffic.rate_hz = rate_hz;
    return traffic_generate(&traffic, traffic.events ? traffic.events : DEFAULT_EVENTS, &invocation->settings,
                            &geometry, sinks, &(struct spill_tally){0});
}

static int run_in_virtual_time(const struct invocation *invocation, struct nic_report *report)
{
    const struct options *options = invocation->options;
    if (options->speed)
        return FAIL(EUSAGE, "--speed is for real time, with --port");
    struct nic_trial trial = {&invocation->settings, &geometry, generate, invocation};
    int status = geometry_load(&geometry, invocation->settings.detector.geometry);
    if (!status)
        status = options->limit ? nic_find_limit(&trial, report)
                                : nic_try_rate(&trial, options->traffic.rate_hz, report);
    if (!status && !options->json)
        printf("Rate      %.4g MHz: %s; the busiest part is '%s'\n", report->rate_hz / 1e6,
               options->limit             ? "the most that it carries"
               : nic_is_saturated(report) ? "NOT CARRIED"
                                          : "carried",
               value_choice_name(NIC_PART_NAMES, nic_busiest_part(report)));
    return status;
}

static void tell_ready(const struct nic_service *service)
{
    fprintf(stderr, "warptrig: card '%s' is ready on %s\n", models_of(service->settings)->card.card,
            service->port);
}

static int run_in_real_time(const struct invocation *invocation, struct nic_report *report)
{
    const struct options *options = invocation->options;
    if (options->limit || options->traffic.events || options->traffic.from[0])
        return FAIL(EUSAGE, "with --port the traffic is what comes: leave out --limit, --events and --from");
    interrupt_defer();
    return nic_serve(&(struct nic_service){&invocation->settings, options->port,
                                           options->speed ? options->speed : 1, tell_ready, interrupt_came},
                     report);
}

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    static struct nic_report report;
    int status = (options->port[0] ? run_in_real_time : run_in_virtual_time)(invocation, &report);
    if (!status && options->json)
        print_json_line(stdout, nic_report_json(&report));
    else if (!status)
        nic_report_print(stdout, &report);
    return status;
}

const struct command sim_nic_command = {
    .name = "sim nic",
    .summary = "Model the smart FPGA network card, to size it or to run the trigger on it.\n"
               "With --port it serves 'run --path smart-nic' until Ctrl-C. Without, it runs one spill in "
               "virtual time.",
    .example = "warptrig sim nic --link-gbps 1 --limit",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"card", "links", "link_gbps", "fifo_kb", "clock_mhz",
                                           "pcie_generation", "pcie_lanes", "pcie_payload", "input",
                                           "geometry", "mtu", "cores", "priority", "eal", NULL},
    .settle = traffic_settle,
    .run = run,
};
