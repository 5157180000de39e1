// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics --listen. Each connection has a thread, and one of them samples at a time. */
#include <errno.h>
#include <malloc.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/output.h"
#include "clients.h"
#include "http.h"
#include "scrape.h"

#define THREAD_STACK	(256 << 10)
#define TEXT_FORMAT	"text/plain; version=0.0.4; charset=utf-8"

/* A sample as text. The requests that have waited for it share it. */
struct page {
	atomic_int users;
	unsigned long long serial;
	long long begun_ns;
	struct buffer text;
};

struct server {
	pthread_mutex_t lock;		/* for the other members */
	struct scrape *scrape;
	struct page *latest;		/* it counts as a user */
	unsigned long long nr_pages;
};

static void page_put(void *arg)
{
	struct page *page = arg;

	if (page && !--page->users) {
		free(page->text.data);
		free(page);
	}
}

/* Sample into the last page if nobody is reading it, since new memory is slow to touch. */
static void make_page(struct server *server)
{
	struct page *page = server->latest;

	if (!page || page->users > 1) {
		page_put(page);
		page = allocate(1, sizeof(*page));
		page->users = 1;
		server->latest = page;
	}
	page->serial = ++server->nr_pages;
	page->begun_ns = clock_ns(CLOCK_MONOTONIC);
	page->text.len = 0;
	scrape_print(server->scrape, &page->text);
}

/* A page whose sample began after this call did. The caller owes a page_put(). */
static struct page *page_for(struct server *server, struct client *client)
{
	long long asked_ns = clock_ns(CLOCK_MONOTONIC);
	struct page *page;

	client_waits(client);
	pthread_mutex_lock(&server->lock);
	if (!server->latest || server->latest->begun_ns <= asked_ns)
		make_page(server);
	page = server->latest;
	page->users++;
	client_reads(client, page->serial, page->text.len);
	pthread_mutex_unlock(&server->lock);
	return page;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned int status,
			     struct MHD_Response *response)
{
	enum MHD_Result result;

	if (!response)
		out_of_memory();
	http.add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, TEXT_FORMAT);
	http.add_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		http.add_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = http.queue_response(connection, status, response);
	http.destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status)
{
	static const char text[] = "This server answers only GET /metrics.\n";

	return reply(connection, status,
		     http.create_response(strlen(text), (void *)text, NULL, NULL));
}

/* This is called when a request's header is whole, for each piece of its body, and at its end. */
static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version __unused,
			      const char *body __unused, size_t *body_len, void **client)
{
	const union MHD_ConnectionInfo *info;
	struct page *page;

	if (strcmp(url, "/metrics"))
		return refuse(connection, MHD_HTTP_NOT_FOUND);
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	if (*body_len)
		return MHD_NO;
	if (!*client) {
		info = http.connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
		*client = info->socket_context;
		return MHD_YES;
	}
	page = page_for(server, *client);
	return reply(connection, MHD_HTTP_OK,
		     http.create_response(page->text.len, page->text.data, page_put, page));
}

static void note_connection(void *server __unused, struct MHD_Connection *connection, void **client,
			    enum MHD_ConnectionNotificationCode code)
{
	const union MHD_ConnectionInfo *info;

	if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
		client_remove(*client);
		return;
	}
	info = http.connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	*client = client_add(info->connect_fd);
}

/* Returns the socket, or -1 with errno set. libmicrohttpd could bind it, but hides the cause. */
static int listen_on(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) &&
	    !bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, SOMAXCONN))
		return fd;
	close(fd);
	return -1;
}

/* Add a socket for each of @addresses that this machine has. It may lack IPv4 or IPv6. */
static int listen_on_all(const char *text, const struct addrinfo *addresses, struct buffer *sockets)
{
	for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
		int fd = listen_on(address);

		if (fd >= 0)
			buffer_add(sockets, &fd, sizeof(fd));
		else if (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL)
			return report(text, NULL, "%m");
	}
	return sockets->len ? 0 : report(text, NULL, "%m");
}

/* Without an address, getaddrinfo() gives the loopback ones. */
static int open_sockets(const struct listen_address *address, struct buffer *sockets)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *addresses;
	int err = getaddrinfo(address->host, address->port, &hints, &addresses);

	if (err)
		return report(address->text, NULL, "%s", gai_strerror(err));
	err = listen_on_all(address->text, addresses, sockets);
	freeaddrinfo(addresses);
	return err;
}

static void start_daemon(struct server *server, int fd)
{
	unsigned int flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
			     MHD_USE_ITC;

	if (http.start_daemon(flags, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd,
			      MHD_OPTION_NOTIFY_CONNECTION, note_connection, NULL,
			      MHD_OPTION_CONNECTION_LIMIT, 4 * MAX_CLIENTS,
			      MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK, MHD_OPTION_END))
		return;
	report(NULL, NULL, "cannot start the HTTP server");
	exit(EXIT_FAILURE);
}

int serve_metrics(struct scrape *scrape, const struct listen_address *address)
{
	struct server server = { .lock = PTHREAD_MUTEX_INITIALIZER, .scrape = scrape };
	struct buffer sockets = { };

	if (http_load() || open_sockets(address, &sockets))
		return -1;
	/* Any thread may sample. With a heap for each, every heap would keep a sample's memory. */
	mallopt(M_ARENA_MAX, 1);
	buffer_for_each(int, fd, &sockets)
		start_daemon(&server, *fd);
	for (;;) {
		sleep(1);
		clients_drop_late();
		if (!pthread_mutex_trylock(&server.lock)) {
			scrape_let_go(scrape);
			pthread_mutex_unlock(&server.lock);
		}
	}
}
