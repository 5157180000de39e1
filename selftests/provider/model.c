// SPDX-License-Identifier: GPL-2.0
/* Random provider calls and system calls, checked after each against a naive model. */
#include <dirent.h>

#include "lib/mounts.h"
#include "lib/provider.h"

#define NODES	64
#define STEPS	100
#define NAMES	"xyz"

static struct node {
	struct node *parent;
	char name;
	bool alive, dir, hidden;
	bool field;	/* the "x" of an object */
	bool tagged;
	int tag;	/* of a child of a tagged directory: 1 for the mount a, 2 for b */
	mode_t mode;
	ino_t ino;	/* once it has been seen, ... */
	struct handle handle;	/* ... and with it this */
	int value;
} nodes[NODES + 1], *const root = nodes;

static int node_count;

/* Working directories: walks from these never check the ancestors. */
static struct start {
	struct node *node;
	const char *mount;
	int fd;
} starts[4];

static int tag_of(const struct node *node)
{
	return !node->parent ? 0 : node->parent->tagged ? node->tag : tag_of(node->parent);
}

static int mount_tag(const char *mount)
{
	return mount[strlen(mount) - 1] - 'a' + 1;
}

static struct node *child(const struct node *dir, char name, int tag)
{
	for (struct node *node = nodes + 1; node < nodes + node_count; node++) {
		if (node->alive && node->parent == dir && node->name == name &&
		    (!dir->tagged || node->tag == tag))
			return node;
	}
	return NULL;
}

static bool is_seen(const struct node *node)
{
	return node && node->alive && !node->hidden && (node == root || is_seen(node->parent));
}

static bool is_shown(const struct node *node, const char *mount)
{
	return is_seen(node) && (!tag_of(node) || tag_of(node) == mount_tag(mount));
}

static bool is_within(const struct node *node, const struct node *top)
{
	return node && (node == top || is_within(node->parent, top));
}

/* The path from the root, which starts with a slash unless it is empty. */
static char *path_of(const struct node *node)
{
	char *path = node == root ? fmt("%s", "") : path_of(node->parent);

	if (node != root)
		sprintf(path + strlen(path), "/%c", node->name);
	return path;
}

static struct node *any_node(bool dir)
{
	struct node *node;

	do
		node = &nodes[random_below(node_count)];
	while (!node->alive || (dir && !node->dir));
	return node;
}

static char any_name(void)
{
	return NAMES[random_below(strlen(NAMES))];
}

static const char *any_mount(void)
{
	return random_below(2) ? "/mnt/a" : "/mnt/b";
}

/* A change to @node, or one that puts a node at @name in @dir, by the user or the kernel. */
struct change {
	struct node *node, *dir;
	char name;
	int tag;	/* that a new node in @dir has */
	bool by_user;
	char from[256], to[256];
};

static int do_create(const struct change *c)
{
	bool dir = c->by_user || random_below(3), hidden = !c->by_user && !random_below(4);
	bool object = dir && !c->by_user && random_below(2);
	bool tagged = dir && !c->by_user && !object && !c->tag && random_below(2);
	int kind = (object ? PUPPET_OBJECT : dir ? PUPPET_DIR : PUPPET_U32) |
		   (hidden ? PUPPET_HIDDEN : 0) | (tagged ? PUPPET_TAGGED : 0);

	step("create %s kind=%#x tag=%d", c->to, kind, c->tag);
	k_tag = c->tag;
	CHECK_EQ(ERRNO(c->by_user ? mkdir(c->to, 0755) : puppet(PUPPET_CREATE, c->to, kind, "x")),
		 child(c->dir, c->name, c->tag) ? EEXIST : 0);
	if (child(c->dir, c->name, c->tag))
		return 0;
	nodes[node_count++] = (struct node){
		c->dir, c->name, true, dir, hidden, .tagged = tagged, .tag = c->tag,
		.mode = dir ? 0755 : 0644,
	};
	if (object) {
		nodes[node_count] = (struct node){
			&nodes[node_count - 1], 'x', true, .field = true, .mode = 0644,
		};
		node_count++;
	}
	return 1;
}

static int do_remove(const struct change *c)
{
	int error = c->by_user && !c->node->dir ? ENOTDIR : c->node->field ? EINVAL : 0;

	step("remove %s", c->from);
	CHECK_EQ(ERRNO(c->by_user ? rmdir(c->from) : puppet(PUPPET_REMOVE, c->from, 0, "")), error);
	for (int i = 0; i < node_count && !error; i++)
		nodes[i].alive &= !is_within(&nodes[i], c->node);
	return !error;
}

/* A start can keep a directory busy under an old name: see the manual. */
static int user_rename(const char *from, const char *to)
{
	int ret = rename(from, to);

	return ret && errno == ESTALE && exists(from) ? rename(from, to) : ret;
}

static int do_move(const struct change *c)
{
	int tag = tag_of(c->node);
	struct node *target = child(c->dir, c->name, tag);
	bool refused = is_within(c->dir, c->node) || (target && target != c->node) ||
		       (c->dir->tagged ? !tag : tag != tag_of(c->dir)) ||
		       (!c->node->hidden && is_seen(c->dir) != is_seen(c->node)) ||
		       (c->by_user && !c->node->dir && !target) || (!c->by_user && c->node->field);

	step("move %s %s", c->from, c->to);
	CHECK_EQ(0 > (c->by_user ? user_rename(c->from, c->to) :
				   puppet(PUPPET_MOVE, c->from, c->tag, c->to)), refused);
	if (!refused) {
		c->node->parent = c->dir;
		c->node->name = c->name;
		c->node->tag = tag;
	}
	return !refused;
}

/* Give the other tag the child of a tagged directory that the node is, or is below. */
static int do_retag(const struct change *c)
{
	struct node *node = c->node;
	bool taken;

	if (!tag_of(node))
		return do_create(c);
	while (!node->parent->tagged)
		node = node->parent;
	taken = child(node->parent, c->name, 3 - node->tag);
	step("retag %s from %d as %c", path_of(node), node->tag, c->name);
	FAILS(puppet(PUPPET_RETAG, path_of(node), 3 - node->tag, fmt("%c", c->name)),
	      taken ? EEXIST : 0);
	if (!taken) {
		node->tag = 3 - node->tag;
		node->name = c->name;
	}
	return !taken;
}

static int do_toggle(const struct change *c)
{
	c->node->hidden = !c->node->hidden;
	step("%s %s", c->node->hidden ? "hide" : "publish", path_of(c->node));
	if (!c->node->field) {
		OK(puppet(c->node->hidden ? PUPPET_HIDE : PUPPET_PUBLISH, path_of(c->node), 0, ""));
		return 1;
	}
	k_set(UPDATE, path_of(c->node->parent), c->node->hidden ? PUPPET_OMIT_X : 0);
	/* A field that comes back has the mode that its class gives it. */
	c->node->mode = 0644;
	return 1;
}

static int do_modify(const struct change *c)
{
	c->node->mode = 0700 | random_below(0100);
	step("chmod %o %s", c->node->mode, c->from);
	OK(c->by_user ? chmod(c->from, c->node->mode) :
			puppet(PUPPET_CHMOD, c->from, c->node->mode, ""));
	if (c->by_user && !c->node->dir)
		put(c->from, fmt("%d", ++c->node->value));
	return 1;
}

static void set_start(struct start *start, struct node *node, const char *mount)
{
	bool by_handle = node->ino && random_below(2);

	if (start->node)
		close(start->fd);
	start->node = node;
	start->mount = mount;
	step("start %td at %s%s by_handle=%d", start - starts, mount, path_of(node), by_handle);
	start->fd = OK(by_handle ? open_handle(mount, &node->handle, O_RDONLY) :
				   open(fmt("%s%s", mount, path_of(node)), O_RDONLY));
}

static int change_something(void)
{
	static int (*const changes[])(const struct change *) = {
		do_create, do_create, do_create, do_create, do_remove, do_move, do_move, do_move,
		do_toggle, do_modify, do_retag, do_retag,
	};
	struct change c = { .node = any_node(false), .dir = any_node(true), .name = any_name() };
	int which = c.node == root ? 0 : random_below(ARRAY_SIZE(changes));
	const char *mount = any_mount(), *prefix;

	c.by_user = is_shown(c.node, mount) && is_shown(c.dir, mount) && random_below(2);
	c.tag = c.dir->tagged ? mount_tag(mount) : tag_of(c.dir);
	k_tag = tag_of(c.node);
	prefix = c.by_user ? mount : "";
	snprintf(c.from, sizeof(c.from), "%s%s", prefix, path_of(c.node));
	snprintf(c.to, sizeof(c.to), "%s%s/%c", prefix, path_of(c.dir), c.name);
	if (!random_below(8) && is_shown(c.dir, mount))
		set_start(&starts[2 + random_below(2)], c.dir, mount);
	if (!random_below(20)) {
		step("drop caches");
		remount(any_mount(), "");
	}
	return changes[which](&c);
}

static char *model_listing(const struct node *dir, int tag, nlink_t *links)
{
	char *text = fmt("%s", "");

	*links = dir->tagged ? 1 : 2;
	for (const char *name = NAMES; *name; name++) {
		if (is_seen(child(dir, *name, tag))) {
			sprintf(text + strlen(text), "%s%c", *text ? " " : "", *name);
			*links += !dir->tagged && child(dir, *name, tag)->dir;
		}
	}
	return text;
}

static void check_node(struct node *node, const char *path, int tag, const struct stat *st)
{
	nlink_t links = 1;

	CHECK_EQ(st->st_mode, node->mode | (node->dir ? S_IFDIR : S_IFREG));
	if (!node->ino) {
		node->ino = st->st_ino;
		node->handle = handle_of(path);
	}
	CHECK_EQ(st->st_ino, node->ino);
	if (node->dir)
		CHECK_STR(listing(path), model_listing(node, tag, &links));
	else
		CHECK_EQ(atoi(get(path)), node->value);
	CHECK_EQ(st->st_nlink, links);
}

static void check_a_walk(const struct start *start)
{
	struct node *node = start->node;
	char path[64] = ".";
	struct stat st;
	int error;

	do {
		char name = any_name();

		sprintf(path + strlen(path), "/%c", name);
		node = child(node, name, mount_tag(start->mount));
	} while (is_shown(node, start->mount) && node->dir && random_below(3) &&
		 strlen(path) < 60);
	context("from start %td: %s", start - starts, path);
	OK(fchdir(start->fd));
	error = ERRNO(stat(path, &st));
	/* Moves made elsewhere have put the start's old ancestor under it: see the manual. */
	if (error == ELOOP && is_shown(start->node, start->mount)) {
		stat_of(fmt("%s%s", start->mount, path_of(start->node)));
		error = ERRNO(stat(path, &st));
	}
	CHECK_EQ(error, is_shown(node, start->mount) ? 0 : ENOENT);
	if (!error)
		check_node(node, path, mount_tag(start->mount), &st);
}

/* Dead nodes have their turn too. */
static void check_a_handle(void)
{
	const struct node *node = &nodes[random_below(node_count)];
	const char *mount = any_mount();
	struct stat st;
	int fd;

	if (!node->ino)
		return;
	context("the handle of %s in %s", path_of(node), mount);
	FAILS(fd = open_handle(mount, &node->handle, O_PATH), is_shown(node, mount) ? 0 : ESTALE);
	if (fd < 0)
		return;
	CHECK(!fstat(fd, &st) && st.st_ino == node->ino);
	CHECK_STR(get_link(fmt("/proc/self/fd/%d", fd)), fmt("%s%s", mount, path_of(node)));
	close(fd);
}

static long run_episode(void)
{
	long changes = 0;

	forget_steps();
	node_count = 1;
	*root = (struct node){ .alive = true, .dir = true };
	FOR_EACH(start, starts)
		set_start(start, root, any_mount());
	for (int i = 0; i < STEPS && node_count < NODES; i++) {
		changes += change_something();
		FOR_EACH(start, starts)
			check_a_walk(start);
		check_a_handle();
	}
	k_tag = 0;
	for (const char *name = NAMES; *name; name++)
		puppet(PUPPET_REMOVE, fmt("%c", *name), 0, "");
	return changes;
}

TEST(a_providers_tree_agrees_with_the_model)
{
	long changes = 0;

	rich_puppet_start();
	do
		changes += run_episode();
	while (time_left() || changes < 200);
	count_changes(changes);
}
