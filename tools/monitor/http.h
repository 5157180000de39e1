/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libmicrohttpd, which is loaded only for --listen. It brings GnuTLS and all that needs, and
 * linking to those would add much to the cost of each plug, event or reset that a test runs.
 */
#ifndef REVFSCTL_HTTP_H
#define REVFSCTL_HTTP_H

#include <microhttpd.h>

/* The library's functions, once http_load() has succeeded. */
extern struct http_library {
	typeof(&MHD_start_daemon) start_daemon;
	typeof(&MHD_get_connection_info) connection_info;
	typeof(&MHD_create_response_from_buffer_with_free_callback_cls) create_response;
	typeof(&MHD_add_response_header) add_header;
	typeof(&MHD_queue_response) queue_response;
	typeof(&MHD_destroy_response) destroy_response;
} http;

/* Returns 0, or -1 after reporting why. */
int http_load(void);

#endif /* REVFSCTL_HTTP_H */
