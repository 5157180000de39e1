// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics as a service: its server, and devices and trees that fail under it */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "ctl.h"
#include "lib/provider.h"

#define PORT	9590
#define LISTEN	"--listen=:9590"
#define REQUEST	"GET /metrics HTTP/1.1\r\nHost: h\r\n\r\n"

static int try_connect(const char *address)
{
	struct sockaddr_in to = { AF_INET, htons(PORT), { inet_addr(address) }, { } };
	int fd = OK(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));

	/* With this window, a client that does not read soon holds up its page. */
	OK(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 32768 }, sizeof(int)));
	if (!connect(fd, (struct sockaddr *)&to, sizeof(to)))
		return fd;
	close(fd);
	return -1;
}

static int send_request(const char *request)
{
	int fd = OK(try_connect("127.0.0.1"));

	send(fd, request, strlen(request), MSG_NOSIGNAL);
	return fd;
}

/* Put the whole reply where a command's output goes, and return its status; 0 if there is none. */
static int take_reply(int fd)
{
	int out = OK(creat(CTL_OUT, 0644)), status = 0;
	char piece[16384];
	ssize_t len;

	while ((len = read(fd, piece, sizeof(piece))) > 0) {
		status = status ?: atoi(piece + strlen("HTTP/1.1"));
		CHECK_EQ(write(out, piece, len), len);
	}
	close(out);
	close(fd);
	return status;
}

static bool scrape_has(const char *piece)
{
	CHECK_EQ(take_reply(send_request(REQUEST)), 200);
	return count_in_output(piece);
}

static void be_a_service(void)
{
	become_nobody();
	OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

static pid_t start_with(const char *const *args)
{
	pid_t pid;
	int fd;

	CHECK_EQ(sh("ip link set lo up"), 0);
	EVENTUALLY((fd = try_connect("127.0.0.1")) < 0 || close(fd));
	pid = ctl_spawn(be_a_service, args);
	EVENTUALLY((fd = try_connect("127.0.0.1")) >= 0);
	close(fd);
	return pid;
}

#define start(...) start_with((const char *[]){ "metrics", __VA_ARGS__, NULL })

static void stop(pid_t pid)
{
	OK(kill(pid, SIGTERM));
	CTL_GIVES(-SIGTERM, "", ctl_wait(pid));
}

TEST(each_request_gets_a_new_sample_and_only_on_loopback)
{
	pid_t pid;

	common_start("revfs_devices");
	pid = start(LISTEN, "c");
	CHECK_STR(get(DEVICES "refreshes"), "0\n");
	CHECK(scrape_has("\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"));
	CHECK_EQ(count_in_output("\nrevfs_sample_duration_seconds "), 1);
	put("c/dev1/packets", "8");
	CHECK(scrape_has("} 8\n"));
	CHECK_EQ(take_reply(send_request("GET / HTTP/1.0\r\n\r\n")), 404);
	CHECK_EQ(take_reply(send_request("POST /metrics HTTP/1.0\r\n\r\n")), 405);
	CHECK_STR(get(DEVICES "refreshes"), "2\n");
	FAILS(try_connect("127.0.0.2"), ECONNREFUSED);
	stop(pid);
	pid = start("--listen=0.0.0.0:9590", "c");
	close(OK(try_connect("127.0.0.2")));
	CHECK_EQ(sh("revfsctl metrics " LISTEN " c 2>err"), 1);
	CHECK_STR(get("err"), "revfsctl: :9590: Address already in use\n");
	stop(pid);
	devices_stop();
}

TEST(a_wrong_address_or_a_wrong_mix_of_options_is_refused)
{
	static const char *const wrong[] = {
		"", ":", ":0", ":65536", "host", "::1:80", ":8o", ":-1",
	};

	FOR_EACH(text, wrong) {
		context("%s", *text);
		CHECK_EQ(ctl("metrics", "--listen", *text, "."), 2);
		CHECK(strstr(get(CTL_ERR), "--listen takes :PORT"));
	}
	CHECK_EQ(ctl("metrics", LISTEN, "--output=f", "."), 2);
	CTL_GIVES(1, "revfsctl: 127.0.0.1:80: Permission denied\n",
		  ctl_as(become_nobody, "metrics", "--listen=127.0.0.1:80", "."));
}

static bool is_dropped(int fd)
{
	return poll(&(struct pollfd){ fd, POLLRDHUP, 0 }, 1, 0);
}

TEST(slow_silent_and_oversized_requests_are_dropped_and_delay_no_other)
{
	char *huge = memset(calloc(1, MIB), 'a', MIB - 1);
	int silent[300], slow;
	pid_t pid;

	put("f", "5");
	pid = start(LISTEN, ".");
	CHECK(take_reply(send_request(memcpy(huge, "GET /metrics?", 13))) != 200);
	slow = send_request("GET /metrics HTTP/1.0\r\nContent-Length: 999999999\r\n\r\nx");
	CHECK(take_reply(slow) != 200);
	FOR_EACH(fd, silent)
		*fd = send_request("");
	slow = send_request("GET /metrics HTTP/1.1\r\nHost: ");
	CHECK(scrape_has("{path=\"f\"} 5\n"));
	/* The oldest have made room. The rest, and one that trickles, get until their deadline. */
	CHECK(is_dropped(silent[0]) && !is_dropped(slow));
	EVENTUALLY((send(slow, "h", 1, MSG_NOSIGNAL), is_dropped(slow)));
	FOR_EACH(fd, silent)
		EVENTUALLY(is_dropped(*fd));
	stop(pid);
}

/* Each page is 6 MB, which is more than a socket takes. */
TEST(clients_that_do_not_read_cannot_keep_any_number_of_pages)
{
	int idle[14];
	pid_t pid;

	CHECK_EQ(sh("d=$(printf %%0250d/ $(seq 12)); mkdir -p $d; cd $d;"
		    "for i in $(seq 2000); do echo 1 >$i; done"), 0);
	pid = start(LISTEN, "--timeout=100", ".");
	FOR_EACH(fd, idle) {
		*fd = send_request(REQUEST);
		OK(poll(&(struct pollfd){ *fd, POLLIN, 0 }, 1, -1));
	}
	take_reply(idle[0]);
	CHECK_EQ(count_in_output("\nrevfs_sample_duration_seconds "), 0);
	take_reply(idle[ARRAY_SIZE(idle) - 1]);
	CHECK_EQ(count_in_output("\nrevfs_sample_duration_seconds "), 1);
	stop(pid);
}

TEST(a_refresh_that_fails_is_shown_and_spares_the_other_fields)
{
	common_start("revfs_devices");
	kernel_log();
	/* This errno is also that of a NULL pointer, which is no failure. */
	put(DEVICES "error", fmt("%d", ENODATA));
	CTL_OK("metrics", "--count=5", "--interval=0.01", "c");
	CHECK_EQ(count_in_output("\nrevfs_up{path=\"dev0\"} 0\n"), 5);
	CHECK_EQ(count_in_output("\nrevfs_up{path=\"dev1\"} 1\n"), 5);
	CHECK_EQ(count_in_output("\ndevice_packets_total{path=\"dev0\""), 5);
	CHECK_EQ(count_in_output("\ndevice_errors_total{path=\"dev0\""), 0);
	CHECK_EQ(count_in_output("\ndevice_errors_total{path=\"dev1\""), 5);
	CHECK_STR(get(DEVICES "refreshes"), "5\n");
	CHECK_STR(kernel_log(), "");
	devices_stop();
}

TEST(a_device_that_hangs_costs_only_its_own_series_and_is_not_asked_again)
{
	pid_t pid;

	common_start("revfs_devices");
	pid = start(LISTEN, "c");
	CHECK(scrape_has("\nrevfs_up{path=\"dev0\"} 1\n"));
	put(DEVICES "hang_below", "1");
	for (int i = 0; i < 3; i++) {
		put("c/dev1/packets", fmt("%d", 100 + i));
		/* The last round has a new set. */
		if (i == 2)
			OK(chmod("c/dev0/heat", 0400));
		CHECK(scrape_has(fmt("} %d\n", 100 + i)));
		CHECK_HAS("revfs_up{path=\"dev0\"} 0");
		CHECK_HAS("revfs_up{path=\"dev1\"} 1");
		CHECK_EQ(count_in_output("{path=\"dev0"), 1);
	}
	CHECK_STR(get(DEVICES "refreshes"), "2\n");
	put(DEVICES "hang_below", "0");
	EVENTUALLY(scrape_has("\nrevfs_up{path=\"dev0\"} 1\n"));
	stop(pid);
	devices_stop();
}

TEST(long_text_makes_a_hook_run_twice_only_in_the_first_sample)
{
	common_start("revfs_devices");
	put("c/dev0/log", fmt("%4000d", 1));
	CTL_OK("metrics", "--private", "--count=4", "--interval=0.01", "c");
	CHECK_STR(get(DEVICES "refreshes"), "5\n");
	devices_stop();
}

TEST(many_devices_that_hang_starve_no_other)
{
	common_start_with("revfs_devices", "count=50 hang_below=40");
	CTL_OK("metrics", "--timeout=5", "c");
	for (int i = 0; i < 50; i++)
		CHECK_HAS(fmt("revfs_up{path=\"dev%d\"} %d", i, i >= 40));
	devices_stop();
}

TEST(a_hook_that_hangs_keeps_no_process_pipe_port_or_mount)
{
	pid_t pid;

	common_start_with("revfs_devices", "hang_below=1");
	CHECK_EQ(sh("cd c && revfsctl metrics --timeout=1 . | grep -q 'up{path=.dev0.} 0'"), 0);
	for (int i = 0; i < 2; i++) {
		pid = start(LISTEN, "--timeout=1", "c");
		CHECK(scrape_has("\nrevfs_up{path=\"dev0\"} 0\n"));
		stop(pid);
	}
	OK(umount("c"));
	devices_stop();
}

static bool holds_a_set(pid_t pid)
{
	return !sh("ls -l /proc/%d/fd | grep -q revfs-set", pid);
}

TEST(the_server_outlives_an_unmount_and_a_reload)
{
	pid_t pid;

	CHECK_EQ(sh("mount -t tmpfs none /mnt"), 0);
	OK(chdir("/mnt"));
	common_start("revfs_devices");
	pid = start(LISTEN, "c");
	CHECK(scrape_has("\ndevice_packets_total") && holds_a_set(pid));
	devices_stop();
	CHECK(!scrape_has("path="));
	CHECK_EQ(sh("insmod /modules/revfs_devices.ko"), 0);
	CHECK(scrape_has("\ndevice_packets_total"));
	EVENTUALLY(!umount("c"));
	/* A set would keep revfs from being unloaded. */
	EVENTUALLY(!holds_a_set(pid));
	CHECK(scrape_has("\nrevfs_up{path=\".\"} 0\n") && count_in_output("path=") == 1);
	mount_at("c", "common");
	CHECK(scrape_has("\ndevice_packets_total"));
	stop(pid);
	devices_stop();
}

TEST(a_tree_that_is_mounted_but_destroyed_is_down)
{
	pid_t pid;

	CHECK_EQ(sh("insmod /modules/minimal.ko"), 0);
	mount_at("t", "tree=minimal");
	pid = start(LISTEN, "t");
	CHECK(scrape_has("\nrevfs_up{path=\"hello\"} 1\n"));
	CHECK_EQ(sh("rmmod minimal"), 0);
	CHECK(scrape_has("\nrevfs_up{path=\".\"} 0\n"));
	stop(pid);
}

static bool file_has(const char *piece)
{
	return strstr(try_get("m.prom") ?: "", piece);
}

TEST(the_output_file_has_no_stale_value_after_an_unmount)
{
	pid_t pid;

	CHECK_EQ(sh("mount -t tmpfs none /mnt"), 0);
	OK(chdir("/mnt"));
	mount_at("t", "");
	put("t/f", "5");
	pid = ctl_start(NULL, "metrics", "--interval=0.05", "--output=m.prom", "t");
	EVENTUALLY(file_has("} 5\n"));
	EVENTUALLY(!umount("t"));
	EVENTUALLY(file_has("\nrevfs_up{path=\".\"} 0\n"));
	CHECK(!file_has("} 5\n"));
	mount_at("t", "");
	put("t/f", "6");
	EVENTUALLY(file_has("} 6\n"));
	stop(pid);
}

TEST(an_ordinary_user_opens_only_what_has_appeared)
{
	long lookups;
	pid_t pid;

	puppet_start();
	k_object("stays", "x");
	k_object("goes", "x");
	pid = start(LISTEN, "a");
	k_do(REMOVE, "goes");
	k_object("comes", "x");
	drop_caches();
	lookups = stats_of("a").lookups;
	CHECK(scrape_has("x_x{path=\"comes\""));
	CHECK(count_in_output("x_x{path=\"stays\"") && !count_in_output("goes"));
	/* The new object and its field. */
	CHECK_EQ(stats_of("a").lookups - lookups, 2);
	stop(pid);
}
