// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a node by its inode number.
 *
 * A tree with REVFS_TREE_HANDLES indexes every node as it is made. An editable tree
 * indexes a node only when a handle is first made for it, so it pays nothing unless
 * handles are used. A directory's entry stands for its lazy children too, whose numbers
 * follow its own. An entry holds no reference, and is freed with its node.
 */
#include "core/tree.h"

struct revfs_number {
	struct rb_node rb;
	struct revfs_node *node;
};

static u64 revfs_number_at(const struct rb_node *rb)
{
	return rb_entry(rb, struct revfs_number, rb)->node->ino;
}

static bool revfs_number_less(struct rb_node *a, const struct rb_node *b)
{
	return revfs_number_at(a) < revfs_number_at(b);
}

/* The entry with the highest number that is not above @ino, or NULL. */
static struct revfs_number *revfs_number_floor(struct revfs_tree *tree, u64 ino)
{
	struct rb_node *rb = tree->numbers.rb_node, *found = NULL;

	lockdep_assert_held(&tree->numbers_lock);

	while (rb) {
		if (revfs_number_at(rb) > ino) {
			rb = rb->rb_left;
		} else {
			found = rb;
			rb = rb->rb_right;
		}
	}
	return rb_entry_safe(found, struct revfs_number, rb);
}

static struct revfs_number *revfs_number_of(struct revfs_tree *tree, const struct revfs_node *node)
{
	struct revfs_number *number = revfs_number_floor(tree, node->ino);

	return number && number->node == node ? number : NULL;
}

/* Add @node to the index of numbers. The caller holds it, and it is not a lazy child's. */
int revfs_index_number(struct revfs_node *node)
{
	struct revfs_number *number = kmalloc(sizeof(*number), GFP_KERNEL_ACCOUNT);
	struct revfs_tree *tree = revfs_tree_of(node);
	bool indexed;

	spin_lock(&tree->numbers_lock);
	indexed = revfs_number_of(tree, node);
	if (!indexed && number) {
		number->node = node;
		rb_add(&number->rb, &tree->numbers, revfs_number_less);
	}
	spin_unlock(&tree->numbers_lock);
	if (indexed)
		kfree(number);
	return indexed || number ? 0 : -ENOMEM;
}

/* The last reference to @node has gone. This runs in reclaim. */
void revfs_forget_number(struct revfs_tree *tree, struct revfs_node *node)
{
	struct revfs_number *number;

	spin_lock(&tree->numbers_lock);
	number = revfs_number_of(tree, node);
	if (number)
		rb_erase(&number->rb, &tree->numbers);
	spin_unlock(&tree->numbers_lock);
	kfree(number);
}

static struct revfs_node *revfs_lazy_by_number(struct revfs_dir *dir, u64 ino)
{
	const struct revfs_lazy_ops *lazy = revfs_lazy_ops_of(&dir->node);
	struct revfs_node *node = ERR_PTR(-ENOENT);
	u64 index = ino - revfs_lazy_ino(dir, 0);

	down_read(&dir->rwsem);
	if (lazy->is_visible(dir, index))
		node = lazy->get(dir, index);
	up_read(&dir->rwsem);
	return node;
}

/* The visible node with this number, held; or an ERR_PTR. */
struct revfs_node *revfs_find_number(struct revfs_tree *tree, u64 ino)
{
	struct revfs_node *near = &tree->root.node, *node = ERR_PTR(-ENOENT);
	struct revfs_number *number;

	spin_lock(&tree->numbers_lock);
	if (ino != near->ino) {
		number = revfs_number_floor(tree, ino);
		near = number ? number->node : NULL;
	}
	if (near && !refcount_inc_not_zero(&near->ref))
		near = NULL;
	spin_unlock(&tree->numbers_lock);

	/* Pairs with revfs_begin_generation(): a node that is visible has been set up. */
	if (near && !(smp_load_acquire(&near->gen) & 1)) {
		if (near->ino == ino)
			return near;
		if (revfs_lazy_ops_of(near))
			node = revfs_lazy_by_number(revfs_as_dir(near), ino);
	}
	revfs_put(near);
	return node;
}

/**
 * revfs_find_by_ino() - find a node by its inode number
 * @tree: a tree with REVFS_TREE_HANDLES
 * @ino: the number, from revfs_ino() or from stat()
 *
 * This finds nodes of every tag; see revfs_tag().
 *
 * Context: May sleep. May be called from a callback.
 * Return: The node, held for revfs_put(), or an ERR_PTR: -ENOENT if there is none
 * or it is hidden, -EOPNOTSUPP without that flag or, for a field, -ENOMEM.
 */
struct revfs_node *revfs_find_by_ino(struct revfs_tree *tree, u64 ino)
{
	struct revfs_node *root = revfs_tree_root(tree);

	if (IS_ERR(root))
		return root;
	if (!(tree->flags & REVFS_TREE_HANDLES))
		return ERR_PTR(-EOPNOTSUPP);
	return revfs_find_number(tree, ino);
}
EXPORT_SYMBOL_GPL(revfs_find_by_ino);
