// SPDX-License-Identifier: GPL-2.0
/* A fixture that is a directory. */
#include "copy.h"
#include "layer.h"
#include "real.h"

struct parser {
	struct copy copy;	/* first, so that add() can find the rest */
	struct layer *layer;
	struct buffer udev;
};

static int add(struct copy *copy, const struct tree_entry *entry)
{
	struct parser *parser = (struct parser *)copy;
	const struct walk *walk = &copy->source.walk;
	size_t dir_len = walk->name - walk->path.data;
	struct layer *layer = parser->layer;
	struct device device;

	if (!layer_add(layer, 0, walk->path.data, walk->path.len, entry))
		return -1;
	if (!real_device(layer->at, walk, entry, &device, &parser->udev))
		return 0;
	return layer_add_device(layer, 0, strndupa(walk->path.data, dir_len), dir_len, &device);
}

int parse_directory(struct layer *layer, int dir)
{
	const struct options options = { .fail_if_late = true };
	struct parser parser = {
		.copy.source = { .name = layer->here.fixture, .options = &options },
		.copy.add = add,
		.layer = layer,
	};
	char *place;
	int err;

	if (source_start(&parser.copy.source, dir))
		return report(layer->here.fixture, NULL, "%m");
	place = real_place(layer->here.fixture, dir);
	if (place)
		layer->at = recording_copy(layer->recording, place, strlen(place));
	err = copy_tree(&parser.copy, dir, true);
	source_end(&parser.copy.source);
	free(parser.udev.data);
	free(place);
	return err;
}
