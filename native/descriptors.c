// Passes file descriptors over Unix sockets. Node sends none of a file, and its reads drop those that arrive.
// src/server/clamd/descriptors.ts and src/engines/pool/open-files.ts call it.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

typedef struct {
  uv_poll_t poll;
  int socket;
  napi_env env;
  napi_ref on_readable;
} receiver_t;

static napi_value fail(napi_env env, int error) {
  napi_throw_error(env, uv_err_name(-error), strerror(error));
  return NULL;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
  receiver_t *receiver = poll->data;
  napi_env env = receiver->env;
  napi_handle_scope scope;
  napi_value callback, global, exception;
  uv_poll_stop(poll);
  napi_open_handle_scope(env, &scope);
  napi_get_reference_value(env, receiver->on_readable, &callback);
  napi_get_global(env, &global);
  if (napi_make_callback(env, NULL, global, callback, 0, NULL, NULL) == napi_pending_exception) {
    napi_get_and_clear_last_exception(env, &exception);
    napi_fatal_exception(env, exception);
  }
  napi_close_handle_scope(env, scope);
}

// open(socket, onReadable): a receiver. It has its own descriptor, so that Node can poll the first one for writing.
static napi_value open_receiver(napi_env env, napi_callback_info info) {
  size_t count = 2;
  napi_value arguments[2], handle;
  uv_loop_t *loop;
  int socket;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  if (napi_get_value_int32(env, arguments[0], &socket) != napi_ok) return fail(env, EINVAL);
  socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
  if (socket < 0) return fail(env, errno);
  napi_get_uv_event_loop(env, &loop);
  receiver_t *receiver = calloc(1, sizeof *receiver);
  int error = receiver ? -uv_poll_init(loop, &receiver->poll, socket) : ENOMEM;
  if (error) {
    free(receiver);
    close(socket);
    return fail(env, error);
  }
  receiver->poll.data = receiver;
  receiver->socket = socket;
  receiver->env = env;
  napi_create_reference(env, arguments[1], 1, &receiver->on_readable);
  napi_create_object(env, &handle);
  napi_wrap(env, handle, receiver, NULL, NULL, NULL);
  return handle;
}

static void set_number(napi_env env, napi_value object, const char *name, int number) {
  napi_value value;
  napi_create_int32(env, number, &value);
  napi_set_named_property(env, object, name, value);
}

// The first descriptor of a message, or -1 when the kernel had no room for it. Any others are closed.
static int first_descriptor(struct msghdr *message) {
  int first = -1;
  for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
      int descriptor;
      memcpy(&descriptor, CMSG_DATA(header) + at, sizeof descriptor);
      if (first < 0) first = descriptor;
      else close(descriptor);
    }
  }
  return first;
}

// receive(receiver, buffer): {length, descriptor?}. Undefined when nothing has come yet; onReadable is then called once.
static napi_value receive(napi_env env, napi_callback_info info) {
  size_t count = 2;
  napi_value arguments[2], received;
  receiver_t *receiver;
  struct iovec data;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  if (napi_unwrap(env, arguments[0], (void **)&receiver) != napi_ok) return fail(env, EBADF);
  if (napi_get_buffer_info(env, arguments[1], &data.iov_base, &data.iov_len) != napi_ok) return fail(env, EINVAL);

  union {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(sizeof(int))];
  } control;
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  ssize_t length = recvmsg(receiver->socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (length < 0) {
    if (errno != EAGAIN && errno != EINTR) return fail(env, errno);
    uv_poll_start(&receiver->poll, UV_READABLE, on_poll);
    return NULL;
  }
  napi_create_object(env, &received);
  set_number(env, received, "length", length);
  int descriptor = first_descriptor(&message);
  if (descriptor >= 0 || message.msg_flags & MSG_CTRUNC) set_number(env, received, "descriptor", descriptor);
  return received;
}

static void on_closed(uv_handle_t *poll) { free(poll->data); }

// close(receiver)
static napi_value close_receiver(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value handle;
  receiver_t *receiver;
  napi_get_cb_info(env, info, &count, &handle, NULL, NULL);
  if (napi_remove_wrap(env, handle, (void **)&receiver) != napi_ok) return fail(env, EBADF);
  napi_delete_reference(env, receiver->on_readable);
  uv_close((uv_handle_t *)&receiver->poll, on_closed);
  close(receiver->socket);
  return NULL;
}

// The most that the kernel lets one message carry.
#define MAX_PASSED 253

typedef union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(MAX_PASSED * sizeof(int))];
} passed_t;

// Reads the arguments (socket, descriptors), and makes a message of one byte with room for that Int32Array.
static int *message_for(napi_env env, napi_callback_info info, int *socket, struct msghdr *message, passed_t *passed) {
  static char byte;
  static struct iovec data = {&byte, 1};
  size_t count = 2, length;
  napi_value arguments[2];
  void *descriptors;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  if (napi_get_value_int32(env, arguments[0], socket) != napi_ok) return NULL;
  if (napi_get_typedarray_info(env, arguments[1], NULL, &length, &descriptors, NULL, NULL) != napi_ok) return NULL;
  if (length > MAX_PASSED) return NULL;
  size_t size = length * sizeof(int);
  *passed = (passed_t){.header = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  *message = (struct msghdr){.msg_iov = &data, .msg_iovlen = 1, .msg_control = passed, .msg_controllen = CMSG_SPACE(size)};
  return descriptors;
}

// sendAll(socket, descriptors). It never waits.
static napi_value send_all(napi_env env, napi_callback_info info) {
  int socket;
  struct msghdr message;
  passed_t passed;
  int *descriptors = message_for(env, info, &socket, &message, &passed);
  if (!descriptors) return fail(env, EINVAL);
  memcpy(CMSG_DATA(&passed.header), descriptors, passed.header.cmsg_len - CMSG_LEN(0));
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? fail(env, errno) : NULL;
}

// receiveAll(socket, descriptors): fills the array from one `sendAll`, as far as this process may open more files.
static napi_value receive_all(napi_env env, napi_callback_info info) {
  int socket;
  struct msghdr message;
  passed_t passed;
  int *descriptors = message_for(env, info, &socket, &message, &passed);
  if (!descriptors) return fail(env, EINVAL);
  size_t wanted = passed.header.cmsg_len;
  if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) return fail(env, errno);
  if (CMSG_FIRSTHDR(&message) && passed.header.cmsg_len <= wanted) {
    memcpy(descriptors, CMSG_DATA(&passed.header), passed.header.cmsg_len - CMSG_LEN(0));
  }
  return NULL;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "open", .method = open_receiver},
      {.utf8name = "receive", .method = receive},
      {.utf8name = "close", .method = close_receiver},
      {.utf8name = "sendAll", .method = send_all},
      {.utf8name = "receiveAll", .method = receive_all},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
