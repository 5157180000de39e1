/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The connections of metrics --listen. libmicrohttpd drops one only if it is silent, and at its
 * limit refuses the newest. So a few clients that send or read slowly could keep all others out,
 * or hold any amount of memory. Here each has a deadline, and the oldest give way.
 */
#ifndef REVFSCTL_CLIENTS_H
#define REVFSCTL_CLIENTS_H

#include <stddef.h>

/* The most clients that can be sending their request, and the most that can be reading a page. */
#define MAX_CLIENTS	256
#define REQUEST_SECONDS	10
#define PAGE_SECONDS	60

/* A client makes one request. Any thread may call these. */
struct client *client_add(int socket);
/* Its request is whole, so the time until the page is ready is not its fault. */
void client_waits(struct client *client);
/* It is being sent the page with this serial number and size. */
void client_reads(struct client *client, unsigned long long page, size_t size);
/* Call this before its socket is closed. */
void client_remove(struct client *client);
void clients_drop_late(void);

#endif /* REVFSCTL_CLIENTS_H */
