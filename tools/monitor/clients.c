// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "lib/buffer.h"
#include "lib/clock.h"
#include "clients.h"

/* The oldest readers are dropped if they keep both more pages and more bytes than this. */
#define MAX_PAGES	8
#define MAX_PAGE_BYTES	(64 << 20)

struct client {
	LIST_ENTRY(client) entry;
	bool listed;
	int socket;
	long long deadline_ns;
	unsigned long long page;	/* 0 before it has one */
	size_t page_size;
};

LIST_HEAD(client_list, client);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The newest are first. */
static struct client_list asking, reading;

static void unlist(struct client *client)
{
	if (client->listed)
		LIST_REMOVE(client, entry);
	client->listed = false;
}

/* Drop the clients that are late, or beyond a limit. Their threads see that, and clean up. */
static void shed(struct client_list *list)
{
	long long now_ns = clock_ns(CLOCK_MONOTONIC);
	size_t count = 0, pages = 0, bytes = 0;
	unsigned long long last_page = 0;
	struct client *client, *next;

	for (client = LIST_FIRST(list); client; client = next) {
		next = LIST_NEXT(client, entry);
		if (client->page != last_page) {
			last_page = client->page;
			pages++;
			bytes += client->page_size;
		}
		if (++count > MAX_CLIENTS || now_ns > client->deadline_ns ||
		    (pages > MAX_PAGES && bytes > MAX_PAGE_BYTES)) {
			shutdown(client->socket, SHUT_RDWR);
			unlist(client);
		}
	}
}

static void enlist(struct client_list *list, struct client *client, int seconds)
{
	client->deadline_ns = clock_ns(CLOCK_MONOTONIC) + seconds * NS_PER_SECOND;
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(list, client, entry);
	client->listed = true;
	shed(list);
	pthread_mutex_unlock(&lock);
}

struct client *client_add(int socket)
{
	struct client *client = allocate(1, sizeof(*client));

	client->socket = socket;
	enlist(&asking, client, REQUEST_SECONDS);
	return client;
}

void client_waits(struct client *client)
{
	pthread_mutex_lock(&lock);
	unlist(client);
	pthread_mutex_unlock(&lock);
}

void client_reads(struct client *client, unsigned long long page, size_t size)
{
	client->page = page;
	client->page_size = size;
	enlist(&reading, client, PAGE_SECONDS);
}

void client_remove(struct client *client)
{
	client_waits(client);
	free(client);
}

void clients_drop_late(void)
{
	pthread_mutex_lock(&lock);
	shed(&asking);
	shed(&reading);
	pthread_mutex_unlock(&lock);
}
