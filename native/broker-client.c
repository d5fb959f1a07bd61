// Preloaded into a confined process that has been granted addresses. It takes the place of the C library's calls,
// and has broker.c do their work, so that `net`, `fetch` and native libraries need no change. It enforces nothing.
#define _GNU_SOURCE
#include "broker.h"
#include <errno.h>
#include <netdb.h>
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNINTERRUPTED(result, call) \
  do result = (call);               \
  while (result < 0 && errno == EINTR)

/** A program that this process starts has no way to the broker. */
__attribute__((constructor)) static void stop_preloading(void) { unsetenv("LD_PRELOAD"); }

static answer_t ask(const question_t *question, int socket) {
  answer_t answer, unanswered = {.lookup_error = EAI_SYSTEM, .error = EIO};
  int pair[2];
  ssize_t length;
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair)) return unanswered;
  int passed[2] = {pair[1], socket < 0 ? pair[1] : socket};
  two_descriptors_t control = {
      .header = {.cmsg_len = CMSG_LEN(sizeof passed), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), passed, sizeof passed);
  struct iovec data = {"?", 1};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  send(pair[0], question, sizeof *question, MSG_NOSIGNAL);
  UNINTERRUPTED(length, sendmsg(BROKER_FD, &message, MSG_NOSIGNAL));
  close(pair[1]);
  if (length > 0) UNINTERRUPTED(length, recv(pair[0], &answer, sizeof answer, 0));
  close(pair[0]);
  return length == sizeof answer ? answer : unanswered;
}

// Under another name, since C libraries declare its address in different ways.
int connect_by_broker(int socket, const struct sockaddr *address, socklen_t length) __asm__("connect");

int connect_by_broker(int socket, const struct sockaddr *address, socklen_t length) {
  question_t question = {0};
  memcpy(&question.address, address, length < sizeof question.address ? length : sizeof question.address);
  int error = ask(&question, socket).error;
  errno = error;
  return error ? -1 : 0;
}

typedef struct {
  struct addrinfo info;
  ip_address_t address;
} entry_t;

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  question_t question = {.family = hints ? hints->ai_family : AF_UNSPEC};
  if (!name || !*name || strlen(name) >= sizeof question.name) return EAI_NONAME;
  strcpy(question.name, name);
  answer_t answer = ask(&question, -1);
  errno = answer.error;
  if (answer.lookup_error) return answer.lookup_error;
  entry_t *entries = calloc(answer.count, sizeof *entries);
  if (!entries) return EAI_MEMORY;
  for (int at = 0; at < answer.count; at++) {
    ip_address_t *address = &entries[at].address;
    *address = answer.addresses[at];
    address->v4.sin_port = htons(service ? atoi(service) : 0);
    entries[at].info = (struct addrinfo){
        .ai_family = address->any.sa_family,
        .ai_socktype = SOCK_STREAM,
        .ai_addr = &address->any,
        .ai_addrlen = address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6,
        .ai_next = at + 1 < answer.count ? &entries[at + 1].info : NULL,
    };
  }
  *found = &entries->info;
  return 0;
}

void freeaddrinfo(struct addrinfo *found) { free(found); }

// An addon in form only, so that an install can tell whether it loads.
NAPI_MODULE_INIT() { return exports; }
