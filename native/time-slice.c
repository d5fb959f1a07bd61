// Sets the calling thread's time slice, for which Node has no call. src/base/give-way.ts uses it.
#define _GNU_SOURCE
#include <node_api.h>
#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

// The first version of the kernel's struct sched_attr, which older C libraries do not declare.
typedef struct {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t runtime, deadline, period;
} attributes_t;

// set(milliseconds). Linux before 6.12 ignores it.
static napi_value set(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value argument;
  uint32_t milliseconds;
  attributes_t attributes = {0};
  napi_get_cb_info(env, info, &count, &argument, NULL, NULL);
  if (napi_get_value_uint32(env, argument, &milliseconds) != napi_ok) return NULL;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER) return NULL;
  attributes.runtime = milliseconds * UINT64_C(1000000);
  syscall(SYS_sched_setattr, 0, &attributes, 0);
  return NULL;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor function = {.utf8name = "set", .method = set};
  napi_define_properties(env, exports, 1, &function);
  return exports;
}
