// Connects a confined process's sockets to the addresses that it was granted, and looks up their names.
// The kernel can allow a port, but not one host or one Unix socket, so the process itself may do neither.
//
//   broker [HOST PORT | PATH 0]...
//
// It reads questions from standard input, and ends when the process has.
#define _GNU_SOURCE
#include "broker.h"
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#define ANSWER_TIMEOUT_SECONDS 120

typedef struct {
  const char *name;
  int port;
  /** The latest that the name has had. A service may move while the process runs. */
  ip_address_t addresses[MAX_ADDRESSES];
  unsigned added;
} grant_t;

static grant_t *grants;
static int grant_count;

static bool is_same_host(const ip_address_t *one, const ip_address_t *other) {
  if (one->any.sa_family != other->any.sa_family) return false;
  if (one->any.sa_family == AF_INET) return one->v4.sin_addr.s_addr == other->v4.sin_addr.s_addr;
  return one->any.sa_family == AF_INET6 && IN6_ARE_ADDR_EQUAL(&one->v6.sin6_addr, &other->v6.sin6_addr);
}

static bool has_address(const grant_t *grant, const ip_address_t *address) {
  for (int at = 0; at < MAX_ADDRESSES; at++) {
    if (is_same_host(&grant->addresses[at], address)) return true;
  }
  return false;
}

static bool is_named(const grant_t *grant, const char *name) { return grant->port && !strcasecmp(grant->name, name); }

static answer_t look_up(const char *name, int family, int flags) {
  struct addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_STREAM, .ai_flags = flags}, *found = NULL;
  answer_t answer = {0};
  answer.lookup_error = getaddrinfo(name, NULL, &hints, &found);
  if (answer.lookup_error) {
    answer.error = errno;
    return answer;
  }
  for (struct addrinfo *entry = found; entry && answer.count < MAX_ADDRESSES; entry = entry->ai_next) {
    ip_address_t *address = &answer.addresses[answer.count++];
    memcpy(address, entry->ai_addr, entry->ai_addrlen);
    for (grant_t *grant = grants; grant < grants + grant_count; grant++) {
      if (!is_named(grant, name) || has_address(grant, address)) continue;
      grant->addresses[__atomic_fetch_add(&grant->added, 1, __ATOMIC_RELAXED) % MAX_ADDRESSES] = *address;
    }
  }
  freeaddrinfo(found);
  return answer;
}

/** Any other name is refused, since a query for it would carry data out. */
static answer_t look_up_granted(const char *name, int family) {
  for (int at = 0; at < grant_count; at++) {
    if (is_named(&grants[at], name)) return look_up(name, family, 0);
  }
  return (answer_t){.lookup_error = EAI_SYSTEM, .error = EACCES};
}

static bool allows(const grant_t *grant, const struct sockaddr_storage *address) {
  const ip_address_t *ip = (const void *)address;
  const struct sockaddr_un *local = (const void *)address;
  if (grant->port) return ntohs(ip->v4.sin_port) == grant->port && has_address(grant, ip);
  return address->ss_family == AF_UNIX && strlen(grant->name) < sizeof local->sun_path &&
         strncmp(grant->name, local->sun_path, sizeof local->sun_path) == 0;
}

static answer_t connect_granted(int socket, const struct sockaddr_storage *address) {
  socklen_t length = address->ss_family == AF_UNIX ? sizeof(struct sockaddr_un) : sizeof(ip_address_t);
  for (int at = 0; at < grant_count; at++) {
    if (allows(&grants[at], address)) return (answer_t){.error = connect(socket, (void *)address, length) ? errno : 0};
  }
  return (answer_t){.error = EACCES};
}

static void serve(int asker, int socket) {
  question_t question;
  alarm(ANSWER_TIMEOUT_SECONDS);
  if (recv(asker, &question, sizeof question, MSG_DONTWAIT) != sizeof question) return;
  question.name[sizeof question.name - 1] = '\0';
  answer_t answer =
      *question.name ? look_up_granted(question.name, question.family) : connect_granted(socket, &question.address);
  // First, so that the connection ends as soon as the asker closes it.
  close(socket);
  send(asker, &answer, sizeof answer, MSG_NOSIGNAL);
}

int main(int count, char **arguments) {
  if (count < 3) return 0;
  grant_count = (count - 1) / 2;
  // Shared, because each question has a process of its own: a slow name server holds up no other.
  grants = mmap(NULL, grant_count * sizeof *grants, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (grants == MAP_FAILED) return 1;
  for (int at = 0; at < grant_count; at++) {
    grants[at].name = arguments[1 + 2 * at];
    grants[at].port = atoi(arguments[2 + 2 * at]);
    look_up(grants[at].name, AF_UNSPEC, AI_NUMERICHOST);
  }
  // A terminal signals the server's whole group, and the last scans still need their connections.
  const int ignored[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  for (size_t at = 0; at < sizeof ignored / sizeof *ignored; at++) signal(ignored[at], SIG_IGN);

  for (;;) {
    char byte;
    two_descriptors_t control;
    struct iovec data = {&byte, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    if (recvmsg(STDIN_FILENO, &message, 0) <= 0) return 0;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    int passed[2];
    if (!header || header->cmsg_type != SCM_RIGHTS || header->cmsg_len != CMSG_LEN(sizeof passed)) return 1;
    memcpy(passed, CMSG_DATA(header), sizeof passed);
    if (fork() == 0) {
      serve(passed[0], passed[1]);
      _exit(0);
    }
    close(passed[0]);
    close(passed[1]);
  }
}
