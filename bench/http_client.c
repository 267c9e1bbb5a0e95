#include "bench/http_client.h"

#include "common/base/error.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool send_request(int fd, const struct request *request)
{
    const char *body = request->body ? request->body : "";
    char *text;
    int length = asprintf(&text, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %zu\r\n\r\n%s",
                          request->method ? request->method : "GET", request->path,
                          request->host ? request->host : "localhost", strlen(body), body);
    if (length < 0)
        return false;
    bool sent = send(fd, text, length, MSG_NOSIGNAL) == length;
    free(text);
    return sent;
}

static int read_answer(FILE *answer, char **body)
{
    char line[1024];
    int status;
    size_t length = 0;
    if (!fgets(line, sizeof(line), answer) || sscanf(line, "HTTP/1.%*d %d", &status) != 1)
        return FAIL(EPROTO, "no answer");
    while (fgets(line, sizeof(line), answer) && line[0] != '\r')
        sscanf(line, "Content-Length: %zu", &length);
    *body = allocate(length + 1, 1);
    return fread(*body, 1, length, answer) == length ? status : FAIL(EPROTO, "the answer is cut short");
}

int client_ask(const struct request *request, char **body)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(request->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *body = NULL;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    FILE *answer = fdopen(fd, "r");
    if (!answer)
        return error_from_errno("a socket");
    int status = connect(fd, (struct sockaddr *)&address, sizeof(address)) || !send_request(fd, request)
                     ? error_from_errno(request->path)
                     : read_answer(answer, body);
    fclose(answer);
    return status;
}
