/*
 * The launcher's fast half: client SCRIPT ARGUMENTS… does what `SCRIPT ARGUMENTS…` would. It hands a compile to the
 * server, and starts the compilers that the server asks for, so that they have this process's folder, variables,
 * limits, descriptors and terminal. Whatever goes wrong, it turns into Node, which can do all alone.
 * src/protocol.ts describes the messages, and src/address.ts names the same socket.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* A server that is well speaks every second. */
#define SILENCE_MS 5000
#define MOST_CHILDREN 64
#define CANNOT_RUN 127

static const char *node;
static char **given, **command, compiler[PATH_MAX];
static sigset_t first_mask;
static struct { pid_t pid; int id, is_in_place; } children[MOST_CHILDREN];
static int server = -1, last_status = -1;

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : 0;
}

static const char *base_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

static int matches(const char *patterns, const char *word) { return !fnmatch(patterns, word, FNM_EXTMATCH); }

/* With `alone`, Node will not turn to a server. A client that Node started has had its chance. */
static void become_node(int alone) {
  if (alone || node) setenv("DEFUSE_SERVER", "off", 1);
  sigprocmask(SIG_SETMASK, &first_mask, 0);
  given[0] = node ? (char *)node : "node";
  execvp(given[0], given);
  fprintf(stderr, "defuse: error: cannot run node: %s\n", strerror(errno));
  exit(CANNOT_RUN);
}

static int find_compiler(const char *name, int is_masquerade) {
  const char *path = strchr(name, '/') ? "" : setting("PATH") ? setting("PATH") : "";
  for (const char *end; path; path = *end ? end + 1 : 0) {
    char real[PATH_MAX];
    struct stat state;
    end = strchrnul(path, ':');
    snprintf(compiler, sizeof compiler, "%.*s%s%s", (int)(end - path), path, end > path ? "/" : "", name);
    if (stat(compiler, &state) || !S_ISREG(state.st_mode) || access(compiler, X_OK) || !realpath(compiler, real)) continue;
    if (!matches(is_masquerade ? "@(defuse.js|ccache|sccache)" : "defuse.js", base_name(real))) return 1;
  }
  return 0;
}

/* Whether the command is sure to make nothing that is cached, and nobody wants a result line for it. */
static int is_for_the_compiler(void) {
  int compiles = 0, has_source = 0, is_probe = 0;
  if (setting("DEFUSE_DISABLE") && strcmp(setting("DEFUSE_DISABLE"), "0")) return 1;
  if (setting("DEFUSE_REPORT") || setting("DEFUSE_PASSES")) return 0;
  for (char **word = command + 1; *word; word++) {
    if (matches("@(-X*|-mllvm|-o|-M[FTQ])", word[-1])) continue;
    if (matches("@(-E|-M|-MM|-fsyntax-only|--version|-###)", *word)) return 1;
    if (!strcmp(*word, "-") && !setting("DEFUSE_SPLIT")) return 1;
    compiles |= matches("@(-c|-S|--precompile)", *word);
    has_source |= matches("@(-x*|[@]*|[!-]*.@(c|cc|cp|cpp|cxx|c++|C|i|ii|ll|bc|h|hh|hpp|hxx))", *word);
    is_probe |= matches("conftest.*", *word);
    /* These probes get a new folder each time, so none could hit. */
    if (matches("?([!-]*/)@(meson-private|CMakeScratch|CMakeTmp)/*", *word)) return 1;
  }
  return !compiles && (!has_source || is_probe);
}

static unsigned long inode_of(const char *path) {
  struct stat state;
  return stat(path, &state) ? 0 : state.st_ino;
}

static void connect_to_server(const char *self) {
  char cache[PATH_MAX];
  const char *chosen = setting("DEFUSE_CACHE_DIR"), *caches = setting("XDG_CACHE_HOME"), *home = setting("HOME");
  if (chosen) snprintf(cache, sizeof cache, "%s", chosen);
  else if (caches && *caches == '/') snprintf(cache, sizeof cache, "%s/defuse", caches);
  else snprintf(cache, sizeof cache, "%s/.cache/defuse", home ? home : "");
  struct stat folder, root;
  struct sockaddr_un address = {AF_UNIX};
  if (stat(cache, &folder) || stat("/", &root)) become_node(0);
  unsigned long view[] = {folder.st_dev, folder.st_ino, root.st_dev, root.st_ino, inode_of("/proc/self/ns/mnt"), inode_of("/proc/self/ns/net"),
                          inode_of("/proc/self/ns/pid"), getgid(), prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0, prctl(PR_GET_SECCOMP) > 0};
  unsigned long long hash = 0xcbf29ce484222325;
  for (size_t at = 0; at < sizeof view / sizeof *view; at++) hash = (hash ^ view[at]) * 0x100000001b3;
  snprintf(address.sun_path, sizeof address.sun_path, "%s-%llx.socket", self, hash);
  struct ucred peer;
  socklen_t size = sizeof peer;
  struct timeval patience = {SILENCE_MS / 1000};
  server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (connect(server, (struct sockaddr *)&address, sizeof address)) become_node(0);
  if (getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != getuid()) become_node(1);
}

static char *outgoing;
static size_t outgoing_size;
static FILE *message;

static void begin(const char *kind) {
  message = open_memstream(&outgoing, &outgoing_size);
  fprintf(message, "....%s%c", kind, 0);
}

static void add(const char *word) { fwrite(word, strlen(word) + 1, 1, message); }

/* A server that has gone shows at the next read. */
static void finish(void) {
  fclose(message);
  *(unsigned *)outgoing = outgoing_size - 4;
  for (ssize_t at = 0, sent = 1; at < (ssize_t)outgoing_size && sent > 0; at += sent) sent = send(server, outgoing + at, outgoing_size - at, MSG_NOSIGNAL);
  free(outgoing);
}

static void send_launch(void) {
  struct stat here;
  char *folder = getcwd(0, 0);
  mode_t mask = umask(0);
  umask(mask);
  if (!folder || stat(".", &here)) become_node(1);
  int count = 0;
  while (command[count + 1]) count++;
  begin("launch");
  fprintf(message, "%u%c%d%c%lu:%lu%c%d%c", mask, 0, isatty(2), 0, (unsigned long)here.st_dev, (unsigned long)here.st_ino, 0, count, 0);
  add(folder);
  add(compiler);
  for (char **word = command + 1; *word; word++) add(*word);
  for (char **variable = environ; *variable; variable++) add(*variable);
  finish();
}

static void redirect(int descriptor, const char *path, int flags) {
  int opened = *path ? open(path, flags) : descriptor;
  if (opened < 0) _exit(CANNOT_RUN);
  if (opened != descriptor) dup2(opened, descriptor), close(opened);
}

/* The words are an id, three paths for the streams, a count of variables, those, and a command or nothing for ours. */
static void start_child(char **words) {
  int slot = 0, variables = atoi(words[4]);
  while (slot < MOST_CHILDREN - 1 && children[slot].pid) slot++;
  pid_t pid = fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &first_mask, 0);
    redirect(0, words[1], O_RDONLY);
    for (int stream = 1; stream <= 2; stream++) redirect(stream, words[stream + 1], O_WRONLY);
    for (int at = 0; at < variables; at++) putenv(words[5 + at]);
    char **asked = words[5 + variables] ? words + 5 + variables : command;
    execvp(*asked, asked);
    fprintf(stderr, "defuse: error: cannot run %s: %s\n", *asked, strerror(errno));
    _exit(CANNOT_RUN);
  }
  if (pid < 0) shutdown(server, SHUT_RDWR);
  else children[slot].pid = pid, children[slot].id = atoi(words[0]), children[slot].is_in_place = !*words[2];
}

static void reap(int options) {
  int status;
  for (int slot = 0; slot < MOST_CHILDREN; slot++) {
    if (!children[slot].pid || waitpid(children[slot].pid, &status, options) <= 0) continue;
    children[slot].pid = 0;
    if (children[slot].is_in_place) last_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    begin("ended");
    fprintf(message, "%d%c%d%c", children[slot].id, 0, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), 0);
    finish();
  }
}

/* What runs in place is the command's last step, so it may end by itself, and nothing is done twice. */
static void go_on_alone(void) {
  close(server), server = -1;
  for (int slot = 0; slot < MOST_CHILDREN; slot++)
    if (children[slot].pid && !children[slot].is_in_place) kill(children[slot].pid, SIGTERM);
  sigprocmask(SIG_SETMASK, &first_mask, 0);
  reap(0);
  if (last_status >= 0) exit(last_status);
  become_node(1);
}

static void die_of(int number) {
  char rest[256];
  begin("cancel"), finish();
  for (int slot = 0; slot < MOST_CHILDREN; slot++)
    if (children[slot].pid) kill(children[slot].pid, number);
  reap(0);
  /* The server hangs up once it has removed its temporary files. */
  shutdown(server, SHUT_WR);
  for (struct pollfd wait = {server, POLLIN}; poll(&wait, 1, 500) > 0 && read(server, rest, sizeof rest) > 0;) continue;
  sigprocmask(SIG_SETMASK, &first_mask, 0);
  raise(number);
  exit(128 + number);
}

static void obey(char *body, size_t size) {
  size_t count = 0, kind_size = strlen(body) + 1;
  if (!strcmp(body, "stdout") || !strcmp(body, "stderr")) {
    struct pollfd stream = {body[3] == 'o' ? 1 : 2, POLLOUT};
    for (ssize_t at = kind_size, written; at < (ssize_t)size; at += written > 0 ? written : 0)
      if ((written = write(stream.fd, body + at, size - at)) < 0 && (errno != EAGAIN || poll(&stream, 1, -1) < 0)) break;
    return;
  }
  char **words = calloc(size + 1, sizeof *words);
  for (size_t at = kind_size; at < size; at += strlen(body + at) + 1) words[count++] = body + at;
  if (!strcmp(body, "exit")) exit(atoi(words[0]));
  if (!strcmp(body, "alone")) go_on_alone();
  if (!strcmp(body, "run")) start_child(words);
  for (int slot = 0; slot < MOST_CHILDREN && !strcmp(body, "kill"); slot++)
    if (children[slot].pid && children[slot].id == atoi(words[0])) kill(children[slot].pid, SIGTERM);
  free(words);
}

/* A silent server would keep every other file of the build waiting too, so it is ended, and the next starts anew. */
static void end_server(void) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (!getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid > 1) kill(peer.pid, SIGKILL);
  go_on_alone();
}

static void converse(void) {
  const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  sigset_t caught;
  sigemptyset(&caught);
  sigaddset(&caught, SIGCHLD);
  signal(SIGCHLD, SIG_DFL);
  for (int at = 0; at < 4; at++) {
    struct sigaction action;
    if (!sigaction(endings[at], 0, &action) && action.sa_handler != SIG_IGN) sigaddset(&caught, endings[at]);
  }
  sigprocmask(SIG_BLOCK, &caught, 0);
  struct pollfd waits[] = {{signalfd(-1, &caught, SFD_CLOEXEC), POLLIN}, {server, POLLIN}};
  if (waits[0].fd < 0) go_on_alone();
  size_t size = 0, room = 1 << 16;
  char *received = malloc(room);
  /* In steps, so that time in which we were stopped ourselves does not count. */
  for (int silent_ms = 0;; silent_ms += 500) {
    struct signalfd_siginfo event;
    if (silent_ms >= SILENCE_MS) end_server();
    if (poll(waits, 2, 500) <= 0) continue;
    if (waits[0].revents && read(waits[0].fd, &event, sizeof event) > 0) event.ssi_signo == SIGCHLD ? reap(WNOHANG) : die_of(event.ssi_signo);
    if (!waits[1].revents) continue;
    if (size == room) received = realloc(received, room *= 2);
    ssize_t length = read(server, received + size, room - size);
    if (length <= 0) go_on_alone();
    size += length, silent_ms = 0;
    for (size_t whole; size >= 4 && size >= (whole = 4 + *(unsigned *)received); memmove(received, received + whole, size -= whole))
      obey(received + 4, whole - 4);
  }
}

int main(int count, char **words) {
  if (count < 2) return 0;
  given = words;
  node = setting("DEFUSE_NODE");
  unsetenv("DEFUSE_NODE");
  sigprocmask(SIG_BLOCK, 0, &first_mask);
  const char *name = base_name(words[1]);
  int is_masquerade = matches("*@(cc|++|clang)*", name) && !strstr(name, "defuse");
  size_t skipped = is_masquerade ? 1 : 2, size = (count + 1 - skipped) * sizeof *words;
  command = memcpy(malloc(size), words + skipped, size);
  if (!is_masquerade && (count < 3 || matches("@(-*|help|" COMMANDS ")", *command))) become_node(0);
  if (!find_compiler(is_masquerade ? name : *command, is_masquerade)) become_node(0);
  /* A compiler finds its own files by this name, which must not lead back to a link of ours. */
  command[0] = compiler;
  if (is_for_the_compiler()) execvp(compiler, command), become_node(1);
  if (setting("DEFUSE_SERVER") && !strcmp(setting("DEFUSE_SERVER"), "off")) become_node(1);
  connect_to_server(words[0]);
  send_launch();
  converse();
}
