#include "trigger/monitor/server.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"

#include <arpa/inet.h>
#include <malloc.h>
#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTIONS_MAX = 256, IDLE_S_MAX = 10, HEAP_KEPT_BYTES = 32 << 20 };
enum { TICK_NS = NS_PER_S / SERVER_TICKS_A_SECOND, NS_PER_MS = 1000000 };

/* The browser then loads nothing from elsewhere, and runs no script but the page's own files. */
static const char content_policy[] =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'";

struct server {
    struct MHD_Daemon *daemon;
    struct site site;
    bool on_loopback;
    pthread_t thread;
    atomic_bool stopping;
};

static bool is_loopback(struct in_addr address)
{
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* A foreign site can point its own name at 127.0.0.1, and so read the page through a visitor's browser. Any
 * port is right, as a tunnel changes it. */
static bool names_this_host(const char *host)
{
    char name[INET_ADDRSTRLEN];
    struct in_addr address;
    size_t length = host[0] == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    if (length >= sizeof(name))
        return false;
    snprintf(name, length + 1, "%s", host);
    return !strcasecmp(name, "localhost") || !strcmp(name, "[::1]") ||
           (inet_pton(AF_INET, name, &address) && is_loopback(address));
}

struct exchange {
    const struct server *server;
    const char *host, *method, *path;
    unsigned status;
    const char *type;
    char *body;
};

/* Returns the status, and sets the type unless the body is a refusal. */
static unsigned write_body(struct exchange *exchange, FILE *body)
{
    const struct server *server = exchange->server;
    const char *host = exchange->host, *method = exchange->method, *path = exchange->path;
    if (server->on_loopback && host && !names_this_host(host)) {
        fputs("This monitor answers only to localhost. --monitor-ip opens it to others.\n", body);
        return MHD_HTTP_FORBIDDEN;
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0) {
        fputs("The monitor is read-only.\n", body);
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    for (const struct page_file *file = server->site.files; file->path; file++)
        if (!strcmp(path, file->path)) {
            fputs((const char *)file->text, body);
            exchange->type = file->type;
            return MHD_HTTP_OK;
        }
    for (const struct resource *resource = server->site.resources; resource->path; resource++)
        if (!strcmp(path, resource->path)) {
            resource->write(body, server->site.context);
            exchange->type = resource->type;
            return MHD_HTTP_OK;
        }
    fputs("The page is at /, and the metrics are at /metrics.\n", body);
    return MHD_HTTP_NOT_FOUND;
}

static void print_body(const void *object, FILE *body)
{
    struct exchange *exchange = *(struct exchange *const *)object;
    exchange->status = write_body(exchange, body);
}

static int make_body(void *state)
{
    struct exchange *exchange = state;
    exchange->body = printed_text(print_body, &exchange);
    return 0;
}

static enum MHD_Result respond(const struct server *server, struct MHD_Connection *connection,
                               const char *method, const char *path)
{
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    struct exchange exchange = {server, host, method, path, .type = "text/plain; charset=utf-8"};
    if (survive_out_of_memory(make_body, &exchange)) /* a visitor must not end the trigger */
        return MHD_NO;

    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(exchange.body), exchange.body, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        free(exchange.body);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, exchange.type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "Content-Security-Policy", content_policy);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result queued = MHD_queue_response(connection, exchange.status, response);
    MHD_destroy_response(response);
    return queued;
}

/* Called after the headers, for each piece of a body, and at the end. An answer before the end would close
 * the connection. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_bytes, void **begun)
{
    (void)version, (void)upload;
    if (*begun && !*upload_bytes)
        return respond(server, connection, method, path);
    *begun = server;
    *upload_bytes = 0;
    return MHD_YES;
}

int server_bind(struct sockaddr_in *address)
{
    const int on = 1;
    socklen_t length = sizeof(*address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
        !bind(fd, (struct sockaddr *)address, length) &&
        !getsockname(fd, (struct sockaddr *)address, &length))
        return fd;
    int status = error_from_errno("the monitor cannot listen");
    if (fd >= 0)
        close(fd);
    return status;
}

static void *keep_serving(void *state)
{
    struct server *server = state;
    while (!server->stopping) {
        int64_t next_ns = clock_ns() + TICK_NS;
        if (!server->site.tick(server->site.context)) {
            clock_sleep_ns(TICK_NS);
            continue;
        }
        do {
            int64_t left_ns = next_ns - clock_ns();
            MHD_run_wait(server->daemon, howmany(MAX(left_ns, 0), NS_PER_MS));
        } while (clock_ns() < next_ns);
    }
    return NULL;
}

/* The socket is the server's from here on, whatever this returns. */
static int serve_on(struct server *server, int fd)
{
    if (!listen(fd, SOMAXCONN))
        server->daemon =
            MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, fd,
                             MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT,
                             IDLE_S_MAX, MHD_OPTION_END);
    if (!server->daemon) {
        int status = error_from_errno("starting the monitor");
        close(fd);
        return status;
    }
    /* Giving memory back to the kernel interrupts every core of the process, those that poll too. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
    int code = pthread_create(&server->thread, NULL, keep_serving, server);
    if (code) {
        MHD_stop_daemon(server->daemon);
        return FAIL(code, "starting the monitor: %s", strerror(code));
    }
    pthread_setname_np(server->thread, "monitor");
    return 0;
}

int server_start(struct server **started, const struct monitor_settings *settings, const struct site *site)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(settings->monitor_port), .sin_addr = {settings->monitor_ip}};
    char ip[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &address.sin_addr, ip, sizeof(ip));
    int fd = server_bind(&address);
    if (fd < 0)
        return FAIL(-fd, "%s (%s:%u); choose another %s", error_message(), ip, ntohs(address.sin_port),
                    fd == -EADDRNOTAVAIL ? "--monitor-ip" : "--monitor-port, or 0 for any");

    struct server *server = allocate(1, sizeof(*server));
    *server = (struct server){.site = *site, .on_loopback = is_loopback(address.sin_addr)};
    int status = serve_on(server, fd);
    if (status) {
        free(server);
        return status;
    }
    fprintf(stderr, "warptrig: the monitor is at http://%s:%u/\n", ip, ntohs(address.sin_port));
    *started = server;
    return 0;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    server->stopping = true;
    pthread_join(server->thread, NULL);
    MHD_stop_daemon(server->daemon); /* which closes the socket */
    free(server);
}
