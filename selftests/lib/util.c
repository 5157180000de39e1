// SPDX-License-Identifier: GPL-2.0
/* Small steps that tests share. Those that return no error fail the test instead. */
#include <dirent.h>
#include <grp.h>
#include <linux/openat2.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"

#define TEXT_MAX 8192

static char *scratch(void)
{
	static __thread char texts[8][TEXT_MAX];
	static __thread unsigned int next;
	char *text = texts[next++ % ARRAY_SIZE(texts)];

	*text = '\0';
	return text;
}

char *fmt(const char *format, ...)
{
	char *text = scratch();
	va_list args;

	va_start(args, format);
	vsnprintf(text, TEXT_MAX, format, args);
	va_end(args);
	return text;
}

/* Close @fd, and give back @ret with the errno that came with it. */
static long closing(int fd, long ret)
{
	int error = errno;

	close(fd);
	errno = error;
	return ret;
}

int try_put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	return fd < 0 ? -1 : closing(fd, write(fd, text, strlen(text)));
}

void put(const char *path, const char *text)
{
	if (try_put(path, text) != (int)strlen(text))
		FAIL("writing %s: %m", path);
}

char *try_get(const char *path)
{
	int fd = open(path, O_RDONLY);
	char *text = scratch();
	ssize_t len = fd < 0 ? -1 : closing(fd, read(fd, text, TEXT_MAX - 1));

	if (len < 0)
		return NULL;
	text[len] = '\0';
	return text;
}

char *get(const char *path)
{
	char *text = try_get(path);

	if (!text)
		FAIL("reading %s: %m", path);
	return text;
}

char *get_fd(int fd)
{
	char *text = scratch();

	text[OK(pread(fd, text, TEXT_MAX - 1, 0))] = '\0';
	return text;
}

char *get_link(const char *path)
{
	char *text = scratch();

	text[OK(readlink(path, text, TEXT_MAX - 1))] = '\0';
	return text;
}

static void append(char *text, const char *word, const char *more)
{
	size_t len = strlen(text);

	snprintf(text + len, TEXT_MAX - len, "%s%s%s", len ? " " : "", word, more);
}

char *listing(const char *dir)
{
	struct dirent **names;
	int count = OK(scandir(dir, &names, NULL, alphasort));
	char *text = scratch();

	for (int i = 0; i < count; i++) {
		if (strcmp(names[i]->d_name, ".") && strcmp(names[i]->d_name, ".."))
			append(text, names[i]->d_name, "");
		free(names[i]);
	}
	free(names);
	return text;
}

struct stat stat_of(const char *path)
{
	struct stat st;

	if (lstat(path, &st))
		FAIL("lstat %s: %m", path);
	return st;
}

bool exists(const char *path)
{
	struct stat st;
	int error = ERRNO(lstat(path, &st));

	if (error && error != ENOENT)
		FAIL("lstat %s: %m", path);
	return !error;
}

bool is_cached(const char *path, int error)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_CACHED };
	int fd = syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	return error == (fd < 0 ? errno : close(fd));
}

void check_zeros(const char *from, const char *to)
{
	CHECK(from <= to);
	while (from < to)
		CHECK_EQ(*from++, 0);
}

void mount_at(const char *dir, const char *options)
{
	mkdir(dir, 0755);
	if (mount("none", dir, "revfs", 0, options))
		FAIL("mount -o %s %s: %m", options, dir);
}

void remount(const char *dir, const char *options)
{
	OK(mount(NULL, dir, NULL, MS_REMOUNT, options));
}

struct revfs_stats stats_of(const char *dir)
{
	int fd = OK(open(dir, O_RDONLY | O_DIRECTORY));
	struct revfs_stats stats;

	OK(closing(fd, ioctl(fd, REVFS_IOC_STATS, &stats)));
	return stats;
}

bool has_sockets(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	return fd >= 0 && !close(fd);
}

void skip_without_overlayfs(void)
{
	if (!strstr(get("/proc/filesystems"), "overlay"))
		skip("this kernel has no overlayfs");
}

void drop_caches(void)
{
	/* 4 keeps it out of the log. A dentry that was used lately survives one pass. */
	put("/proc/sys/vm/drop_caches", "4");
	put("/proc/sys/vm/drop_caches", "2");
	put("/proc/sys/vm/drop_caches", "2");
}

long slab_objects(const char *cache)
{
	put(fmt("/sys/kernel/slab/%s/shrink", cache), "1");
	return atol(get(fmt("/sys/kernel/slab/%s/objects", cache)));
}

void enter_cgroup(const char *memory_max)
{
	mkdir("/tmp/cg", 0755);
	OK(mount("none", "/tmp/cg", "cgroup2", 0, ""));
	put("/tmp/cg/cgroup.subtree_control", "+memory");
	mkdir(fmt("/tmp/cg/test%d", getpid()), 0755);
	put(fmt("/tmp/cg/test%d/memory.max", getpid()), memory_max);
	put(fmt("/tmp/cg/test%d/cgroup.procs", getpid()), "0");
}

const char *cgroup_text(const char *file)
{
	return get(fmt("/tmp/cg/test%d/%s", getpid(), file));
}

long cgroup_number(const char *file)
{
	return atol(cgroup_text(file));
}

void become_nobody(void)
{
	OK(setgroups(0, NULL));
	OK(setgid(NOBODY));
	OK(setuid(NOBODY));
}

int sh(const char *format, ...)
{
	char *command;
	va_list args;
	int status;

	va_start(args, format);
	OK(vasprintf(&command, format, args));
	va_end(args);
	status = OK(system(command));
	free(command);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *kernel_log(void)
{
	static int fd;
	char *text = scratch(), line[2048];
	ssize_t len;

	if (!fd) {
		fd = OK(open("/dev/kmsg", O_RDONLY | O_NONBLOCK));
		OK(lseek(fd, 0, SEEK_END));
	}
	while ((len = read(fd, line, sizeof(line) - 1)) > 0) {
		line[len] = '\0';
		append(text, line, "");
	}
	return text;
}

void trace_begin(void)
{
	OK(mkdir("t", 0755));
	OK(mount("none", "t", "tracefs", 0, ""));
	put("t/set_event_pid", fmt("%d", getpid()));
	put("t/trace", "");
	put("t/events/revfs/enable", "1");
}

void trace_end(void)
{
	put("t/events/revfs/enable", "0");
	CHECK_EQ(sh("grep revfs_ t/trace >log"), 0);
}

short poll_now(int fd)
{
	struct pollfd request = { .fd = fd, .events = POLLIN | POLLPRI };

	OK(poll(&request, 1, 0));
	return request.revents;
}

void *await_change(void *fd)
{
	struct pollfd request = { .fd = (long)fd, .events = POLLPRI };

	OK(poll(&request, 1, -1));
	return (void *)(long)request.revents;
}

int watch(int fd, const char *path)
{
	fd = fd < 0 ? OK(inotify_init1(0)) : fd;
	OK(inotify_add_watch(fd, path, IN_ALL_EVENTS & ~(IN_ACCESS | IN_OPEN | IN_CLOSE)));
	return fd;
}

char *watched(int inotify_fd)
{
	static const char *const names[] = {
		"access:", "modify:", "attrib:", "close_write:", "close:", "open:", "from:", "to:",
		"create:", "delete:", "delete_self:", "move_self:", "?", "unmount:", "overflow:",
		"ignored:",
	};
	char buf[4096] __attribute__((aligned(8))), *text = scratch();
	ssize_t len;

	while ((poll_now(inotify_fd) & POLLIN) && (len = OK(read(inotify_fd, buf, sizeof(buf))))) {
		for (char *pos = buf; pos < buf + len;) {
			struct inotify_event *event = (void *)pos;

			append(text, names[__builtin_ctz(event->mask)],
			       event->len ? event->name : "");
			pos += sizeof(*event) + event->len;
		}
	}
	return text;
}

pthread_t spawn(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, fn, arg), 0);
	return thread;
}

long join(pthread_t thread)
{
	void *result;

	CHECK_EQ(pthread_join(thread, &result), 0);
	return (long)result;
}

bool is_running(pthread_t thread)
{
	usleep(150000);
	return pthread_tryjoin_np(thread, NULL) == EBUSY;
}

static struct member {
	pthread_t thread;
	void (*step)(int id);
	int id;
} crowd[64];
static int crowd_size;
static bool crowd_stopping;

static void *crowd_loop(void *arg)
{
	struct member *member = arg;

	do
		member->step(member->id);
	while (!__atomic_load_n(&crowd_stopping, __ATOMIC_RELAXED));
	return NULL;
}

void crowd_start(int count, void (*step)(int id))
{
	for (int id = 0; id < count; id++) {
		struct member *member = &crowd[crowd_size++];

		*member = (struct member){ .step = step, .id = id };
		member->thread = spawn(crowd_loop, member);
	}
}

void crowd_stop(void)
{
	__atomic_store_n(&crowd_stopping, true, __ATOMIC_RELAXED);
	while (crowd_size)
		join(crowd[--crowd_size].thread);
	crowd_stopping = false;
}

struct stall stall_begin(void)
{
	struct stall stall = {
		.fd = OK(syscall(SYS_userfaultfd, 0)),
		.page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0),
	};
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = {
		.range = { (uintptr_t)stall.page, 4096 },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	OK(ioctl(stall.fd, UFFDIO_API, &api));
	OK(ioctl(stall.fd, UFFDIO_REGISTER, &range));
	return stall;
}

void stall_await_fault(const struct stall *stall)
{
	struct uffd_msg message;

	CHECK_EQ(read(stall->fd, &message, sizeof(message)), sizeof(message));
}

void stall_end(const struct stall *stall)
{
	OK(close(stall->fd));
}
