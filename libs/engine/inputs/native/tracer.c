/*
 * Loaded into a compiler by LD_PRELOAD, it appends to the file that DEFUSE_TRACE names all that the compiler asks of
 * the world, failed searches included. A record is a letter, a name, NUL, a detail, NUL. src/trace.ts reads them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* The hooks pass their arguments on as machine words. */
#if !defined __LP64__ || !defined __linux__
#error "only 64-bit Linux is supported"
#endif

int atoi(const char *);

static char *variable(const char *name) {
  size_t length = strlen(name);
  for (char **each = environ; each && *each; each++)
    if (!strncmp(*each, name, length) && (*each)[length] == '=') return *each + length + 1;
  return 0;
}

static void give_up(void) {
  dprintf(2, "defuse: error: cannot write to a temporary file: %s\n", strerror(errno));
  _exit(71);
}

static void record(char letter, const char *name, const char *detail) {
  static int trace = -1;
  if (trace < 0) {
    const char *path = variable("DEFUSE_TRACE");
    int opened = path ? syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
    /* Out of the way of programs that choose their own descriptors. */
    if (opened < 0 || (trace = fcntl(opened, F_DUPFD_CLOEXEC, 200)) < 0) give_up();
    close(opened);
  }
  struct iovec parts[] = {{&letter, 1}, {(char *)name, strlen(name) + 1}, {(char *)detail, strlen(detail) + 1}};
  /* A record that is lost could hide an input. */
  errno = ENOSPC;
  if (writev(trace, parts, 3) != (ssize_t)(1 + parts[1].iov_len + parts[2].iov_len)) give_up();
}

/* Records what lies at a path, or behind `opened`: its kind, its signature, and the time by the clock that files get. */
static void describe_within(char letter, const char *path, int opened, int tries) {
  struct stat s;
  struct timespec now;
  char detail[200];
  if (opened < 0 ? syscall(SYS_newfstatat, AT_FDCWD, path, &s, 0) : syscall(SYS_fstat, opened, &s)) return record('s', path, "");
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  /* A write within the tick of the last one would keep the signature, so the reader waits for the next tick. */
  long ahead = (s.st_ctim.tv_sec - now.tv_sec) * 1000000 + (s.st_ctim.tv_nsec - now.tv_nsec) / 1000;
  if (letter == 'r' && S_ISREG(s.st_mode) && ahead >= 0 && ahead < 20000 && tries > 0)
    return usleep(1000), describe_within(letter, path, opened, tries - 1);
  snprintf(detail, sizeof detail, "%c %lu %ld %ld %ld %ld %ld %ld %ld", S_ISREG(s.st_mode) ? 'f' : S_ISDIR(s.st_mode) ? 'd' : 'o',
           s.st_ino, s.st_size, s.st_mtim.tv_sec, s.st_mtim.tv_nsec, s.st_ctim.tv_sec, s.st_ctim.tv_nsec, now.tv_sec, now.tv_nsec);
  record(letter, path, detail);
}

static void describe(char letter, const char *path, int opened) { describe_within(letter, path, opened, 30); }

static void sought(const char *path, int failed) {
  if (failed && (errno == ENOENT || errno == ENOTDIR)) record('s', path, "");
  else describe('s', path, -1);
}

static void opened(const char *path, int flags, int file) {
  if (file < 0) return sought(path, 1);
  if ((flags & O_ACCMODE) != O_WRONLY && !(flags & (O_TRUNC | O_EXCL))) describe('r', path, file);
  if ((flags & O_ACCMODE) != O_RDONLY) record('w', path, flags & (O_TRUNC | O_EXCL) ? "new" : "");
}

static void streamed(const char *path, const char *mode, FILE *stream) {
  int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  opened(path, access | (*mode == 'w' ? O_TRUNC : 0), stream ? fileno(stream) : -1);
}

static void linked(const char *path) {
  char target[PATH_MAX];
  long length = syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
  target[length < 0 ? 0 : length] = 0;
  record('l', path, target);
}

/* Whether a path means the same without the descriptor that it was given with. */
static int is_plain(long folder, const char *path) {
  if (!path || !*path) return 0;
  if ((int)folder == AT_FDCWD || *path == '/') return 1;
  record('u', path, "");
  return 0;
}

/* Before 2.36 glibc gives the oldest realpath, and from 2.33 on it keeps the old stat calls under their versions only. */
static void *original(const char *name) {
  void *found = 0;
#ifdef __GLIBC__
  const char *versions[] = {"GLIBC_2.3", "GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
  if (!strcmp(name, "realpath") || strstr(name, "xstat"))
    for (int at = 0; at < 4 && !found; at++) found = dlvsym(RTLD_NEXT, name, versions[at]);
#endif
  return found ? found : dlsym(RTLD_NEXT, name);
}

#define HOOK(name, afterwards)                                       \
  long hook_##name(long, long, long, long, long) __asm__(#name);     \
  long hook_##name(long a, long b, long c, long d, long e) {         \
    static long (*next)(long, long, long, long, long);               \
    if (!next) next = (long (*)(long, long, long, long, long))original(#name); \
    long result = next(a, b, c, d, e);                               \
    int error = errno;                                               \
    afterwards;                                                      \
    errno = error;                                                   \
    return result;                                                   \
  }
#define HOOK64(name, afterwards) HOOK(name, afterwards) HOOK(name##64, afterwards)
#define A ((char *)a)
#define B ((char *)b)
#define C ((char *)c)
#define FAILED ((int)result < 0)

HOOK64(open, opened(A, b, result))
HOOK(__open_2, opened(A, b, result))
HOOK(__open64_2, opened(A, b, result))
HOOK64(openat, if (is_plain(a, B)) opened(B, c, result))
HOOK(__openat_2, if (is_plain(a, B)) opened(B, c, result))
HOOK(__openat64_2, if (is_plain(a, B)) opened(B, c, result))
HOOK64(creat, opened(A, O_WRONLY | O_TRUNC, result))
HOOK64(fopen, streamed(A, B, (FILE *)result))
HOOK64(freopen, if (A) streamed(A, B, (FILE *)result))
HOOK64(stat, sought(A, FAILED))
HOOK64(lstat, sought(A, FAILED); linked(A))
HOOK64(fstatat, if (is_plain(a, B)) sought(B, FAILED))
HOOK64(__xstat, sought(B, FAILED))
HOOK64(__lxstat, sought(B, FAILED); linked(B))
HOOK64(__fxstatat, if (is_plain(b, C)) sought(C, FAILED))
HOOK(statx, if (is_plain(a, B)) sought(B, FAILED))
HOOK(access, sought(A, FAILED))
HOOK(eaccess, sought(A, FAILED))
HOOK(euidaccess, sought(A, FAILED))
HOOK(faccessat, if (is_plain(a, B)) sought(B, FAILED))
HOOK(opendir, if (result) describe('d', A, -1); else sought(A, 1))
HOOK(readlink, linked(A))
HOOK(__readlink_chk, linked(A))
HOOK(readlinkat, if (is_plain(a, B)) linked(B))
HOOK(realpath, record('p', A, result ? (char *)result : ""))
HOOK(__realpath_chk, record('p', A, result ? (char *)result : ""))
HOOK(canonicalize_file_name, record('p', A, result ? (char *)result : ""))
HOOK64(mkstemp, if (!FAILED) record('w', A, "new"))
HOOK64(mkstemps, if (!FAILED) record('w', A, "new"))
HOOK64(mkostemp, if (!FAILED) record('w', A, "new"))
HOOK64(mkostemps, if (!FAILED) record('w', A, "new"))
HOOK(rename, if (!FAILED) record('m', A, B))
HOOK(mkdir, if (!FAILED) record('u', A, ""))
HOOK(chdir, record('u', A, ""))
HOOK(dlopen, if (A && *A == '/' && result) describe('o', A, -1); else if (A) record('u', A, ""))
HOOK(localtime, record('c', "", ""))
HOOK(localtime_r, record('c', "", ""))

char *getenv(const char *name) {
  int error = errno;
  record('v', name, "");
  errno = error;
  return variable(name);
}

static int loaded(struct dl_phdr_info *object, size_t size, void *unused) {
  if (object->dlpi_name[0] == '/') describe('s', object->dlpi_name, -1);
  return 0;
}

__attribute__((constructor)) static void started(void) {
  /* A compiler that stands by would wait for its arguments for ever, if the watcher were killed before it opened the pipe. */
  const char *parent = variable("DEFUSE_STANDS_BY_FOR");
  if (parent && (prctl(PR_SET_PDEATHSIG, SIGKILL), getppid() != atoi(parent))) _exit(71);
  char program[PATH_MAX] = "";
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
  describe('x', program, -1);
  dl_iterate_phdr(loaded, 0);
}
