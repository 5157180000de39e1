// SPDX-License-Identifier: GPL-2.0
/* revfsctl metrics */
#include "lib/output.h"
#include "commands.h"
#include "repeat.h"
#include "scrape.h"

struct metrics {
	struct scrape scrape;
	struct buffer out;
	bool started;
};

static int write_sample(void *arg)
{
	struct metrics *metrics = arg;
	const struct options *options = metrics->scrape.options;
	struct buffer *out = &metrics->out;

	if (metrics->started && !options->output && !options->json)
		buffer_add_string(out, "\n");
	metrics->started = true;
	scrape_print(&metrics->scrape, out);
	if (!options->output)
		return output_print(out);
	return output_replace(options->output, options->private ? 0600 : 0644, out);
}

int cmd_metrics(char **operands, const struct options *options)
{
	/* With neither --count nor --interval, take one sample. */
	unsigned long long count = options->count ?: !options->interval_ms;
	struct metrics metrics = { };
	int err = scrape_init(&metrics.scrape, operands, options);

	if (!err && options->listen.text)
		err = serve_metrics(&metrics.scrape, &options->listen);
	else if (!err)
		err = repeat(options->interval_ms, count, write_sample, &metrics);
	scrape_free(&metrics.scrape);
	free(metrics.out.data);
	return err;
}
