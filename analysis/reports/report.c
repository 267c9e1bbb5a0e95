#include "analysis/reports/report.h"

#include "rt-config/sysroot.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2330;background:#fff;max-width:940px;margin:2em "
    "auto;padding:0 1em}\n"
    "h1{font-size:1.5em;margin:0;overflow-wrap:anywhere}h2{font-size:1.1em;margin:1.8em 0 .2em}\n"
    "p{margin:.2em "
    "0;color:#566}pre{background:#f4f6f8;padding:.8em;font-size:13px;white-space:pre-wrap;overflow-wrap:"
    "anywhere}\n"
    ".pass,.fail,.open{font-weight:600;padding:.5em .8em;margin:.6em 0;overflow-wrap:anywhere}\n"
    ".open{background:#fdf3d7;color:#6b4e00}\n"
    ".pass{background:#e3f4e6;color:#17632a}.fail{background:#fde6e4;color:#a3231a}\n"
    "dl{display:flex;flex-wrap:wrap;gap:.5em "
    "2.5em}dt{color:#566}dd{margin:0;font-size:1.3em;font-weight:600}\n"
    ".item{display:list-item;margin-left:1.2em}.table{overflow-x:auto;margin:.4em 0}\n"
    "table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.25em .5em;text-align:right;vertical-align:top;border-bottom:1px solid #e2e6ea}\n"
    "th[scope=row],.words{text-align:left}th[scope=col]{background:#f4f6f8}.words{min-width:16em}\n"
    "figure{margin:0;padding:0 26px 0 76px}figure>svg{display:block;overflow:visible;font-size:13px}\n"
    "svg svg{overflow:visible}svg "
    "path{vector-effect:non-scaling-stroke}@media(max-width:700px){.minor{display:none}}\n"
    "svg text{fill:#566}.grid{stroke:#e2e6ea}.bar{fill:#2563b0}\n"
    ".mean,.worst{fill:none;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}.mean{stroke:#2563b0}."
    "worst{stroke:#e08a1e}\n"
    ".slowest{stroke:#1c2330;stroke-width:9;stroke-linecap:round}\n"
    ".budget{stroke:#c5302a;stroke-dasharray:6 4}\n"
    "svg .mark{fill:#c5302a;stroke:#fff;stroke-width:5;paint-order:stroke}.missing{fill:#c5302a;opacity:.3}\n"
    "</style>\n";

static ssize_t write_as_text(void *page, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '<' || bytes[i] == '>' || bytes[i] == '&')
            fprintf(page, "&#%d;", bytes[i]);
        else
            fputc(bytes[i], page);
    return length;
}

static void write_element(FILE *page, FILE *text, const char *opening, const char *content,
                          const char *closing)
{
    fputs(opening, page);
    fputs(content, text);
    fputs(closing, page);
}

static void print_host(FILE *text)
{
    struct utsname host;
    uname(&host);
    char date[32];
    strftime(date, sizeof(date), "%F %T UTC", gmtime(&(time_t){time(NULL)}));
    fprintf(text, "Host      %s, %ld cores\n", host.nodename, sysconf(_SC_NPROCESSORS_ONLN));
    struct line processor = sysroot_field("", "/proc/cpuinfo", "model name\t:");
    if (processor.found)
        fprintf(text, "Processor %s\n", processor.text);
    fprintf(text, "Kernel    %s %s %s\nProgram   warptrig %s, on %s", host.release, host.version,
            host.machine, WARPTRIG_VERSION, date);
}

FILE *report_begin(FILE *page)
{
    FILE *text = fopencookie(page, "w", (cookie_io_functions_t){.write = write_as_text});
    assert(text);
    setvbuf(text, NULL, _IONBF, 0);
    fputs(head, page);
    return text;
}

void report_end(FILE *page, FILE *text, const struct settings *settings)
{
    fputs("<details><summary>Settings</summary><pre>", page);
    settings_write(settings, text);
    fputs("</pre></details>\n</html>\n", page);
    fclose(text);
}

static void write_verdict(const struct report *report, FILE *page, FILE *text)
{
    const struct failures *failures = report->failures;
    if (report->breakdown)
        write_element(page, text, "<p class=\"fail\">Failed: the replay did not finish: ", report->breakdown,
                      "</p>\n");
    else if (!failures->count)
        write_element(page, text, "<p class=\"pass\">Passed: ", report->success, "</p>\n");
    for (unsigned i = 0; i < failures->count; i++)
        write_element(page, text, "<p class=\"fail\">Failed: ", failures->failure[i].text, "</p>\n");
}

static void write_findings(const struct report *report, FILE *page, FILE *text)
{
    static const char *const classes[] = {
        [BUDGET_MET] = "pass", [BUDGET_MISSED] = "fail", [BUDGET_NOT_TESTED] = "open"};
    const struct replay_result *result = report->result;
    enum budget budget = replay_budget(result);
    if (report->breakdown && (budget == BUDGET_MET || !result->frames_sent)) {
        fputs("<p class=\"open\">The budget was not tested to the end.", page);
    } else {
        fprintf(page, "<p class=\"%s\">", classes[budget]);
        replay_print_budget(text, result);
    }
    if (result->frames_answered) {
        fputs("\n<p>", page);
        replay_print_slowest(text, result);
    }
    if (result->frames_answered && report->is_virtual)
        fputs("\n<p>The port is virtual, so the times leave out the wire and the NICs.", page);
    if (report->is_cut_short)
        fputs("\n<p>The replay was stopped early by a signal.", page);
    fputc('\n', page);
}

void report_write(const struct report *report, FILE *page)
{
    FILE *text = report_begin(page);
    write_element(page, text, "<title>Replay of ", report->capture, "</title>\n");
    write_element(page, text, "<h1>Replay of ", report->capture, "</h1>\n");
    write_verdict(report, page, text);
    write_findings(report, page, text);
    if (report->result->frames_answered)
        report_write_latency(report, page);
    if (report->summary[0])
        write_element(page, text, "<h2>Figures</h2>\n<pre>", report->summary, "</pre>\n");
    fputs("<h2>The sender's host</h2>\n<pre>", page);
    print_host(text);
    fputs("</pre>\n<details><summary>Flags; zero means not given</summary><pre>", page);
    for (const struct value_spec *flag = report->flags; flag->name; flag++) {
        fprintf(text, "%s = ", flag->name);
        value_print(text, flag, report->options);
        fputc('\n', text);
    }
    fputs("</pre></details>\n", page);
    report_end(page, text, report->settings);
}
