// What broker-client.c asks of broker.c.
//
// Threads share one stream to the broker. A question is one byte on it, with two descriptors: a socket pair's end,
// which holds the question and takes the answer, and the socket to connect.
#include <netinet/in.h>
#include <sys/socket.h>

#define BROKER_FD 6
#define MAX_ADDRESSES 32

typedef union {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} ip_address_t;

/** With a name it asks for its addresses, and otherwise for a connection. */
typedef struct {
  char name[256];
  int family;
  struct sockaddr_storage address;
} question_t;

typedef struct {
  /** As getaddrinfo returns it, and errno. */
  int lookup_error, error;
  int count;
  ip_address_t addresses[MAX_ADDRESSES];
} answer_t;

typedef union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(2 * sizeof(int))];
} two_descriptors_t;
