// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded nonsense for set arguments, handles, marks, servers' replies and providers'
 * mount options: first as root, and then in a user namespace, under a memory limit.
 */
#include "lib/mounts.h"
#include "lib/provider.h"
#include "lib/soup.h"

#define ERROR_IS(...) ({							\
	int _error = errno, _known[] = { __VA_ARGS__ };				\
	bool _found = false;							\
	FOR_EACH(_one, _known)							\
		_found |= *_one == _error;					\
	_found ? (void)0 : FAIL("unexpected errno %d", _error); })

static void spoil(void *bytes, size_t size)
{
	for (int left = random_below(3); left--;)
		((char *)bytes)[random_below(size)] = random_below(2) ? random_below(256) : 0;
}

static unsigned long resized(unsigned long request)
{
	if (random_below(2))
		return request;
	return (request & ~IOCSIZE_MASK) | random_below(64) << _IOC_SIZESHIFT;
}

static void fuzz_a_set(void)
{
	static __u64 schema[512];
	__u64 open_arg[8] = { }, schema_arg[8] = { (uintptr_t)schema, sizeof(schema) };
	int dir = OK(open("v", O_RDONLY)), fd;

	spoil(open_arg, 16);
	fd = ioctl(dir, resized(random_below(4) ? REVFS_IOC_OPEN_SET : REVFS_IOC_OPEN_SERVER),
		   open_arg);
	if (fd < 0)
		ERROR_IS(EINVAL, E2BIG);
	close(dir);
	/* Not the address: it might become that of something else of ours. */
	spoil(schema_arg + 1, 24);
	if (fd >= 0 && ioctl(fd, resized(REVFS_IOC_SET_SCHEMA), schema_arg))
		ERROR_IS(EINVAL, E2BIG, ENOBUFS);
	if (fd >= 0 && pread(fd, schema, random_below(300), random_below(2)) < 0)
		ERROR_IS(ENOBUFS);
	close(fd);
}

static void fuzz_a_handle(void)
{
	const struct handle good = handle_of("c/marked");
	struct handle handle = good;
	struct stat st;
	int fd;

	spoil(handle.data, 16);
	handle.bytes -= random_below(4) ? 0 : random_below(17);
	handle.type += random_below(8) ? 0 : random_below(100);
	fd = open_handle("c", &handle, O_PATH);
	if (fd < 0) {
		/* Older kernels let no user namespace open by handle. */
		ERROR_IS(ESTALE, EINVAL, EPERM);
		CHECK(errno == EPERM || memcmp(&handle, &good, sizeof(good)));
		return;
	}
	CHECK(!fstat(fd, &st) && !memcmp(&st.st_ino, handle.data + 8, 8));
	close(fd);
}

static void fuzz_a_mark(void)
{
	static const char *const names[] = { "read_errno", "write_errno", "binary", "keep" };
	const char *name = SOUP(names, 1 + !random_below(4));
	const char *value = random_below(3) ? SOUP(soup_numbers, 2) : random_below(2) ? "1" : NULL;
	char code[32] = "";

	context("%s = %s", name, value ?: "nothing");
	if (try_mark("c/marked", name, value))
		ERROR_IS(EINVAL, ENODATA);
	CHECK_STR(get("c/marked"), "value\n");
	getxattr("c/marked", REVFS_MARK_READ_ERRNO, code, sizeof(code) - 1);
	CHECK_EQ(try_get("v/marked") ? 0 : errno, atoi(code + strcspn(code, "0123456789")));
}

static void *call_the_server(void *write)
{
	return (void *)(long)(write ? ERRNO(try_put("v/served", "1")) :
				      try_get("v/served") ? 0 : errno);
}

static void fuzz_a_reply(int server)
{
	pthread_t caller = spawn(call_the_server, (void *)(long)random_below(2));
	struct { struct revfs_reply head; char value[40]; } reply;
	__u64 id = next_request(server).head.id;

	for (;;) {
		reply = (typeof(reply)){ .head.id = id };
		spoil(&reply, sizeof(reply.head));
		if (write(server, &reply, random_below(2) ? sizeof(reply.head) :
							    1 + random_below(sizeof(reply))) >= 0)
			break;
		ERROR_IS(EINVAL, ENOENT);
	}
	CHECK_EQ(reply.head.id, id);
	CHECK_EQ(join(caller), reply.head.error);
}

static void fuzz_options(void)
{
	static const char *const keys[] = {
		"number=", "number=", "tag=", "number", ",", "=", "view=", "control,number=",
	};
	char *options = fmt("tree=puppet,%s%s", SOUP(keys, 1), SOUP(soup_numbers, 2)), *shown;

	context("%s", options);
	if (mount("none", "m", "revfs", 0, options)) {
		ERROR_IS(EINVAL, ERANGE);
		return;
	}
	shown = strdup(shown_options("/mnt/m"));
	OK(umount("m"));
	mount_at("m", fmt("tree=puppet,%s", shown));
	CHECK_STR(shown_options("/mnt/m"), shown);
	OK(umount("m"));
	free(shown);
}

static void fuzz_all(void)
{
	int server;

	mount_control();
	put("c/marked", "value\n");
	put("c/served", "");
	OK(mkdir("m", 0755));
	server = open_server("c");
	OK(try_serve(server, "c/served", REVFS_CALL_READ | REVFS_CALL_WRITE, 0));
	for (int i = 0; i < 60 || time_left(); i++) {
		fuzz_a_set();
		fuzz_a_handle();
		fuzz_a_mark();
		fuzz_a_reply(server);
		fuzz_options();
	}
}

TEST(nonsense_is_refused_or_means_what_it_says)
{
	rich_puppet_start();
	fuzz_all();
}

static void fuzz_in_a_user_ns(void)
{
	enter_cgroup("32M");
	become_nobody();
	enter_user_ns(0);
	fuzz_all();
}

TEST(the_same_holds_for_an_ordinary_user_with_little_memory)
{
	int status;

	rich_puppet_start();
	OK(chmod(".", 0777));
	set_unprivileged(true);
	status = wait_for(fork_to(fuzz_in_a_user_ns));
	set_unprivileged(false);
	CHECK_EQ(status, 0);
}
