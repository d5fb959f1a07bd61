// Runs a program that can reach only the paths that it is given, and no network. It needs no privileges.
//
//   confine DESCRIPTORS [--read PATH | --write PATH | --preload PATH]... -- PROGRAM [ARGUMENT]...
//
// Landlock guards files, and a seccomp filter guards what Landlock leaves open: sockets, other processes and files'
// attributes. Whichever the kernel lacks is left out; `--version` says which. src/base/processes is the only caller.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// Tests lower it, to meet what older kernels do.
#ifndef MAX_LANDLOCK_ABI
#define MAX_LANDLOCK_ABI 6
#endif

// Newer than the headers of some systems that compile this. From 424 on, all architectures share their numbers.
enum { FIRST_SHARED_CALL = 424, CLOSE_RANGE = 436, CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 };
enum { QUERY_ABI = 1, RULE_PATH_BENEATH = 1, SCOPE_ABSTRACT_SOCKETS = 1, SCOPE_SIGNALS = 2, ABI_WITH_SCOPES = 6 };
enum {
  EXECUTE = 1 << 0,
  WRITE_FILE = 1 << 1,
  READ_FILE = 1 << 2,
  READ_DIR = 1 << 3,
  MAKE_CHAR = 1 << 6,
  MAKE_BLOCK = 1 << 11,
  REFER = 1 << 13,
  TRUNCATE = 1 << 14,
  IOCTL_DEV = 1 << 15,
};

static void die(const char *what) {
  fprintf(stderr, "The process could not be confined: %s: %s\n", what, strerror(errno));
  exit(126);
}

static int landlock_abi(void) {
  long abi = syscall(CREATE_RULESET, NULL, 0, QUERY_ABI);
  return abi < 0 ? 0 : abi > MAX_LANDLOCK_ABI ? MAX_LANDLOCK_ABI : abi;
}

static uint64_t rights_known_to(int abi) {
  return (REFER - 1) | (abi >= 2 ? REFER : 0) | (abi >= 3 ? TRUNCATE : 0) | (abi >= 5 ? IOCTL_DEV : 0);
}

static int create_ruleset(int abi) {
  // Files, network and scopes. The filter forbids more of the network than Landlock could.
  uint64_t handled[] = {rights_known_to(abi), 0, abi >= ABI_WITH_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0};
  int ruleset = syscall(CREATE_RULESET, handled, sizeof handled, 0);
  if (ruleset < 0) die("landlock_create_ruleset");
  return ruleset;
}

static void allow_path(int ruleset, const char *path, uint64_t rights) {
  struct stat status;
  int file = open(path, O_PATH);
  // Whoever needs a path that is missing will say so.
  if (file < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP)) return;
  if (file < 0 || fstat(file, &status)) die(path);
  if (!S_ISDIR(status.st_mode)) rights &= EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV;
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t file;
  } rule = {rights, file};
  if (syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0)) die(path);
  // A rule holds for an inode, and /proc makes a new one whenever nothing keeps the old one open.
  if (strncmp(path, "/proc/", 6) != 0) close(file);
}

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#ifdef ARCHITECTURE
static const int FORBIDDEN_CALLS[] = {
    // The network. broker.c makes the connections that are granted.
    SYS_connect, SYS_bind, SYS_listen, SYS_accept, SYS_accept4,
    // Other processes, and leaving the process group, by which the server ends all that this one starts.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_kcmp, SYS_tkill, SYS_migrate_pages, SYS_move_pages,
    SYS_ioprio_set, SYS_setsid, SYS_setpgid,
    // What the user's processes share outside the file system.
    SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget, SYS_msgsnd,
    SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink, SYS_add_key, SYS_request_key, SYS_keyctl,
    // Changes to a file that need no descriptor of it.
    SYS_truncate, SYS_fchmodat, SYS_fchownat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr,
    SYS_lremovexattr, SYS_fremovexattr,
#ifdef SYS_chmod
    SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
#endif
    // Parts of the kernel that no scan needs.
    SYS_unshare, SYS_setns, SYS_open_by_handle_at, SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_fanotify_init,
    SYS_syslog};

/** Their first argument is a process, and 0 is the caller. */
static const int CALLS_ON_SELF[] = {SYS_prlimit64, SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam,
                                    SYS_sched_setattr};
static const int SIGNAL_CALLS[] = {SYS_kill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo};
/** Typing into a terminal, having signals sent (FIOSETOWN, SIOCSPGRP), and a file's flags (SETFLAGS, FSSETXATTR). */
static const uint32_t FORBIDDEN_IOCTLS[] = {TIOCSTI, TIOCLINUX, 0x8901, 0x8902, 0x40086602, 0x401c5820};

#define REFUSE (SECCOMP_RET_ERRNO | EACCES)
#define ALL_BITS UINT32_MAX
#define SOCKET_TYPE_BITS 0xf

static struct sock_filter filter[BPF_MAXINSNS];
static unsigned short filter_length;

static void emit(uint16_t code, uint32_t value, uint8_t skip_if_true, uint8_t skip_if_false) {
  filter[filter_length++] = (struct sock_filter){code, skip_if_true, skip_if_false, value};
}

static void load(uint32_t offset) { emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0); }
static void answer(uint32_t action) { emit(BPF_RET | BPF_K, action, 0, 0); }

// Each rule expects the call's number in the accumulator, and leaves it there.
static void refuse(int call) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
  answer(REFUSE);
}

/** Compares 32 masked bits of the arguments with `value`. */
static void refuse_by_word(int call, uint32_t offset, uint32_t mask, uint32_t value, bool when_equal) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 5);
  load(offset);
  emit(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0);
  emit(BPF_JMP | BPF_JEQ | BPF_K, value, !when_equal, when_equal);
  answer(REFUSE);
  load(offsetof(struct seccomp_data, nr));
}

/** Of its low half, which is all that the kernel reads of an int. */
static uint32_t offset_of(int argument) { return offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t); }

static void refuse_if(int call, int argument, uint32_t mask, uint32_t value) {
  refuse_by_word(call, offset_of(argument), mask, value, true);
}

static void refuse_unless(int call, int argument, uint32_t mask, uint32_t value) {
  refuse_by_word(call, offset_of(argument), mask, value, false);
}

static void filter_sockets(bool connects) {
  // A datagram socket could send to any address without connecting, and so could TCP Fast Open.
  refuse_unless(SYS_socketpair, 0, ALL_BITS, AF_UNIX);
  refuse_unless(SYS_socketpair, 1, SOCKET_TYPE_BITS & ~(SOCK_STREAM ^ SOCK_SEQPACKET), SOCK_STREAM);
  refuse_if(SYS_sendto, 3, MSG_FASTOPEN, MSG_FASTOPEN);
  refuse_if(SYS_sendmsg, 2, MSG_FASTOPEN, MSG_FASTOPEN);
  refuse_if(SYS_sendmmsg, 3, MSG_FASTOPEN, MSG_FASTOPEN);
  if (!connects) return refuse(SYS_socket);
  refuse_unless(SYS_socket, 1, SOCKET_TYPE_BITS, SOCK_STREAM);
  refuse_unless(SYS_socket, 0, ~0xfu, 0);
  for (int family = 0; family <= 0xf; family++) {
    if (family != AF_UNIX && family != AF_INET && family != AF_INET6) refuse_if(SYS_socket, 0, ALL_BITS, family);
  }
  // Of the protocols below 8, only 0 and TCP make a stream.
  refuse_unless(SYS_socket, 2, ~7u, 0);
}

static void filter_processes(int abi) {
  refuse_if(SYS_clone, 0, CLONE_NEWUSER, CLONE_NEWUSER);
  for (size_t at = 0; at < COUNT(CALLS_ON_SELF); at++) refuse_unless(CALLS_ON_SELF[at], 0, ALL_BITS, 0);
  refuse_unless(SYS_setpriority, 0, ALL_BITS, 0);
  refuse_unless(SYS_setpriority, 1, ALL_BITS, 0);
  refuse_if(SYS_fcntl, 1, ALL_BITS, F_SETOWN);
  refuse_if(SYS_fcntl, 1, ALL_BITS, F_SETOWN_EX);
  // Landlock's scope is better, since it lets a plugin end a program that it has started.
  if (abi >= ABI_WITH_SCOPES) return;
  for (size_t at = 0; at < COUNT(SIGNAL_CALLS); at++) refuse_unless(SIGNAL_CALLS[at], 0, ALL_BITS, getpid());
}

static void filter_files(bool writes) {
  // Before its third ABI, Landlock lets whoever may read a file empty it.
  refuse_if(SYS_openat, 2, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);
  refuse_if(SYS_openat, 2, O_ACCMODE, O_ACCMODE);
#ifdef SYS_open
  refuse_if(SYS_open, 1, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);
  refuse_if(SYS_open, 1, O_ACCMODE, O_ACCMODE);
#endif
  for (size_t at = 0; at < COUNT(FORBIDDEN_IOCTLS); at++) refuse_if(SYS_ioctl, 1, ALL_BITS, FORBIDDEN_IOCTLS[at]);
  if (writes) {
    // Copying a file sets the mode, owner and times of the open copy. With a path, this call is for any file.
    refuse_unless(SYS_utimensat, 1, ALL_BITS, 0);
    refuse_by_word(SYS_utimensat, offset_of(1) + sizeof(uint32_t), ALL_BITS, 0, false);
  } else {
    refuse(SYS_fchmod);
    refuse(SYS_fchown);
    refuse(SYS_utimensat);
  }
}

/** False when the kernel has no such filters. */
static bool apply_filter(int abi, bool connects, bool writes) {
  load(offsetof(struct seccomp_data, arch));
  emit(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0);
  answer(SECCOMP_RET_ERRNO | ENOSYS);
  load(offsetof(struct seccomp_data, nr));
  // As on Linux 5.0, which every library copes with. That leaves out io_uring, x32 and all calls yet to come.
  emit(BPF_JMP | BPF_JGE | BPF_K, FIRST_SHARED_CALL, 0, 1);
  answer(SECCOMP_RET_ERRNO | ENOSYS);
  for (size_t at = 0; at < COUNT(FORBIDDEN_CALLS); at++) refuse(FORBIDDEN_CALLS[at]);
  filter_sockets(connects);
  filter_processes(abi);
  filter_files(writes);
  answer(SECCOMP_RET_ALLOW);

  struct sock_fprog program = {filter_length, filter};
  // Before 5.16 a filter also turns on mitigations that slow a process down, unless this flag is given.
  const unsigned long allow_speculation = 4;
  if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, allow_speculation, &program) == 0) return true;
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) return true;
  if (errno == ENOMEM) die("seccomp");
  return false;
}
#else
static bool apply_filter(int abi, bool connects, bool writes) { return false; }
#endif

/** Root keeps only its way past files' owners, which Landlock bounds. */
static void drop_capabilities(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct held[2] = {0}, kept[2] = {0};
  if (syscall(SYS_capget, &header, held) || !(held[0].permitted | held[1].permitted)) return;
  kept[0].permitted = held[0].permitted & (1 << CAP_DAC_OVERRIDE | 1 << CAP_CHOWN | 1 << CAP_FOWNER);
  kept[0].effective = kept[0].permitted;
  if (syscall(SYS_capset, &header, kept)) die("capset");
}

static void close_from(int first) {
  if (syscall(CLOSE_RANGE, first, ~0u, 0) == 0) return;
  for (int descriptor = first; descriptor < 65536; descriptor++) close(descriptor);
}

/** By descriptor, since LD_PRELOAD cannot hold a path with a space. */
static void preload(const char *path) {
  char name[32];
  int library = open(path, O_RDONLY);
  if (library < 0) die(path);
  snprintf(name, sizeof name, "/proc/self/fd/%d", library);
  setenv("LD_PRELOAD", name, 1);
}

int main(int count, char **arguments) {
  int abi = landlock_abi();
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) die("no_new_privs");
  if (count == 2 && strcmp(arguments[1], "--version") == 0) {
    printf("{\"landlock\":%s,\"seccomp\":%s}\n", abi ? "true" : "false", apply_filter(abi, 0, 0) ? "true" : "false");
    return 0;
  }
  if (count < 4) return 2;

  close_from(atoi(arguments[1]));
  int ruleset = abi ? create_ruleset(abi) : -1;
  uint64_t to_read = EXECUTE | READ_FILE | READ_DIR;
  uint64_t to_write = rights_known_to(abi) & ~(MAKE_CHAR | MAKE_BLOCK);
  bool connects = false, writes = false;
  int at = 2;
  for (; at + 2 < count && strcmp(arguments[at], "--") != 0; at += 2) {
    const char *option = arguments[at], *path = arguments[at + 1];
    bool is_write = strcmp(option, "--write") == 0;
    writes |= is_write;
    if (strcmp(option, "--preload") == 0) {
      preload(path);
      connects = true;
    } else if (abi) {
      allow_path(ruleset, path, is_write ? to_write : to_read);
    }
  }
  if (abi) {
    allow_path(ruleset, "/dev/null", READ_FILE | WRITE_FILE);
    if (syscall(RESTRICT_SELF, ruleset, 0)) die("landlock_restrict_self");
    close(ruleset);
  }
  drop_capabilities();
  setpgid(0, 0);
  // A frozen process would not notice that the server has gone.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  apply_filter(abi, connects, writes);
  execv(arguments[at + 1], arguments + at + 1);
  die(arguments[at + 1]);
}
