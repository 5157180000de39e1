// SPDX-License-Identifier: GPL-2.0
/* Tables of descriptors that appear together. */
#include "provider/provider.h"

struct revfs_group_table {
	const struct revfs_group *group;
	void *priv;
};

static bool revfs_group_has(const struct revfs_group *group, const struct revfs_desc *file,
			    void *priv)
{
	return !group->visible || group->visible(file, priv);
}

static bool revfs_describe_member(void *arg, size_t index, struct revfs_desc *desc)
{
	const struct revfs_group_table *table = arg;
	const struct revfs_desc *file = &table->group->files[index];

	*desc = *file;
	desc->priv = file->priv ?: table->priv;
	return revfs_group_has(table->group, file, table->priv);
}

/**
 * revfs_create_group() - create a table of files, whole or not at all
 * @parent: the directory to put them in
 * @group: the table
 * @priv: the ``priv`` of each entry that has none of its own
 *
 * Context: May sleep. May be called from a callback.
 * Return: 0, or the first error that revfs_create() would give.
 */
int revfs_create_group(struct revfs_node *parent, const struct revfs_group *group, void *priv)
{
	int err = revfs_check_dir(parent) ?: group && group->files ? 0 : -EINVAL;
	struct revfs_group_table table = { group, priv };
	size_t total = 0;

	if (err)
		return err;
	while (group->files[total].name)
		total++;
	return revfs_create_all(parent, total, revfs_describe_member, &table, false);
}
EXPORT_SYMBOL_GPL(revfs_create_group);

/**
 * revfs_remove_group() - remove the files of a table, by name
 * @parent: the directory that they are in
 * @group: the table; its visibility hook must answer as it did before
 * @priv: for that hook
 *
 * Removing the directory removes them too.
 *
 * Context: As revfs_remove().
 */
void revfs_remove_group(struct revfs_node *parent, const struct revfs_group *group, void *priv)
{
	if (!group || !group->files)
		return;
	for (const struct revfs_desc *file = group->files; file->name; file++) {
		if (revfs_group_has(group, file, priv))
			revfs_remove_by_name(parent, file->name);
	}
}
EXPORT_SYMBOL_GPL(revfs_remove_group);
