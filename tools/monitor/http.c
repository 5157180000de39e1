// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "lib/output.h"
#include "http.h"

/* packaging/debian/control and scripts/guest.py name this library too. */
#define LIBRARY "libmicrohttpd.so.12"

struct http_library http;

static void *find(void *library, const char *name, int *err)
{
	void *function = dlsym(library, name);

	if (!function)
		*err = report(LIBRARY, NULL, "too old: it has no %s", name);
	return function;
}

int http_load(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	int err = 0;

	if (!library)
		return report(NULL, NULL, "--listen needs libmicrohttpd: %s", dlerror());
	http.start_daemon = find(library, "MHD_start_daemon", &err);
	http.connection_info = find(library, "MHD_get_connection_info", &err);
	http.create_response =
		find(library, "MHD_create_response_from_buffer_with_free_callback_cls", &err);
	http.add_header = find(library, "MHD_add_response_header", &err);
	http.queue_response = find(library, "MHD_queue_response", &err);
	http.destroy_response = find(library, "MHD_destroy_response", &err);
	return err;
}
