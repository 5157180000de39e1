// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "mounts.h"

char sink[REVFS_REQUEST_MAX];

struct handle handle_of(const char *path)
{
	struct handle handle = { .bytes = sizeof(handle.data) };
	int mount_id;

	OK(name_to_handle_at(AT_FDCWD, path, (void *)&handle, &mount_id, 0));
	return handle;
}

int open_handle(const char *dir, const struct handle *handle, int flags)
{
	int mount = OK(open(dir, O_RDONLY));
	int fd = open_by_handle_at(mount, (void *)handle, flags), error = errno;

	close(mount);
	errno = error;
	return fd;
}

char *shown_options(const char *dir)
{
	char *line = strstr(get("/proc/self/mounts"), fmt(" %s ", dir));

	CHECK(line);
	line = strstr(line, "max_negative");
	return fmt("%.*s", (int)strcspn(line, " "), line);
}

void mount_idmapped(const char *dir, const char *to, int first)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP };
	int tree = OK(open_tree(AT_FDCWD, dir, OPEN_TREE_CLONE));
	pid_t child = OK(fork());

	if (!child) {
		OK(unshare(CLONE_NEWUSER));
		raise(SIGSTOP);
		_exit(0);
	}
	OK(waitpid(child, NULL, WUNTRACED));
	put(fmt("/proc/%d/uid_map", child), fmt("0 %d 1000", first));
	put(fmt("/proc/%d/gid_map", child), fmt("0 %d 1000", first));
	attr.userns_fd = OK(open(fmt("/proc/%d/ns/user", child), O_RDONLY));
	kill(child, SIGKILL);
	wait_for(child);
	OK(mount_setattr(tree, "", AT_EMPTY_PATH, &attr, sizeof(attr)));
	mkdir(to, 0755);
	OK(move_mount(tree, "", AT_FDCWD, to, MOVE_MOUNT_F_EMPTY_PATH));
	close(attr.userns_fd);
	close(tree);
}

pid_t fork_to(void (*fn)(void))
{
	pid_t child = OK(fork());

	if (child)
		return child;
	fn();
	_exit(0);
}

int wait_for(pid_t child)
{
	int status;

	OK(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void enter_user_ns(int more)
{
	int uid = getuid(), gid = getgid();

	/* A change of ids has made /proc/self root's. */
	OK(prctl(PR_SET_DUMPABLE, 1));
	OK(unshare(CLONE_NEWUSER | CLONE_NEWNS | more));
	put("/proc/self/setgroups", "deny");
	put("/proc/self/uid_map", fmt("0 %d 1", uid));
	put("/proc/self/gid_map", fmt("0 %d 1", gid));
}

void set_unprivileged(bool on)
{
	put("/sys/module/revfs/parameters/unprivileged", on ? "1" : "0");
}

void mount_control(void)
{
	mount_at("c", "control");
	mount_at("v", "view=c,emulate=sysfs");
}

void enter_control(void)
{
	mount_control();
	OK(chdir("c"));
}

int try_mark(const char *path, const char *name, const char *value)
{
	name = fmt(REVFS_MARK_PREFIX "%s", name);
	return value ? setxattr(path, name, value, strlen(value), 0) : removexattr(path, name);
}

void put_read_errno(const char *path, int error)
{
	put(path, "unseen");
	mark(path, "read_errno", fmt("%d", error));
}

void make_binary(const char *path, off_t size)
{
	put(path, "");
	mark(path, "binary", "1");
	OK(truncate(path, size));
}

void *map_shared(const char *path, size_t size)
{
	int fd = OK(open(path, O_RDWR));
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(map != MAP_FAILED);
	close(fd);
	return map;
}

static __thread sigjmp_buf after_fault;

static void on_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

bool faults(const char *address)
{
	signal(SIGBUS, on_fault);
	if (sigsetjmp(after_fault, 1))
		return true;
	(void)__atomic_load_n(address, __ATOMIC_SEQ_CST);
	return false;
}

int open_server(const char *dir)
{
	int fd = OK(open(dir, O_RDONLY));
	int server = OK(ioctl(fd, REVFS_IOC_OPEN_SERVER, &(struct revfs_open_server){ 0 }));

	close(fd);
	return server;
}

int try_serve(int server, const char *path, int calls, __u64 cookie)
{
	struct revfs_serve serve = { open(path, O_PATH | O_NOFOLLOW), calls, cookie };
	int ret = serve.fd < 0 ? -1 : ioctl(server, REVFS_IOC_SERVE, &serve), error = errno;

	close(serve.fd);
	errno = error;
	return ret;
}

struct server_request next_request(int server)
{
	struct server_request request = { };

	CHECK(OK(read(server, &request, REVFS_REQUEST_MAX)) >= (long)sizeof(request.head));
	return request;
}

int try_reply(int server, __u64 id, int error, const char *value)
{
	struct revfs_reply reply = { .id = id, .error = error };
	struct iovec parts[] = { { &reply, sizeof(reply) }, { (void *)value, strlen(value) } };

	return writev(server, parts, ARRAY_SIZE(parts));
}
