// SPDX-License-Identifier: GPL-2.0
/*
 * Devices that belong to network namespaces, as in /sys/class/net. A mount shows
 * those of the namespace that it was made in, and that namespace's owner may make it.
 *
 *   mount -t revfs -o tree=netdevs none DIR
 *   mkdir DIR/eth0                  make a device
 *   echo PID >DIR/eth0/netns        give it to the namespace of a process
 */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/revfs.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

struct netdev {
	struct list_head entry;
	bool taken;			/* off the list, by the one who will free it */
	struct revfs_node *dir;		/* held; its tag is the device's namespace */
	u32 mtu;
};

static struct revfs_tree *netdevs_tree;
/* The list, and the devices' tags. */
static DEFINE_MUTEX(netdevs_mutex);
static LIST_HEAD(netdevs);

static int netns_store(struct revfs_file *file, char *buf, size_t len)
{
	struct netdev *dev = revfs_file_priv(file);
	struct net *net;
	int pid, err;

	err = kstrtoint(buf, 10, &pid);
	net = err ? ERR_PTR(err) : get_net_ns_by_pid(pid);
	if (IS_ERR(net))
		return PTR_ERR(net);
	mutex_lock(&netdevs_mutex);
	/* Another write may have given the device away since this one began. */
	if (revfs_tag(dev->dir) != revfs_mount_tag(revfs_file_mount(file)))
		err = -ENODEV;
	else if (!uid_eq(revfs_file_cred(file)->euid, current_euid()) ||
		 !ns_capable(net->user_ns, CAP_NET_ADMIN))
		err = -EPERM;
	else
		err = revfs_set_tag(dev->dir, net, NULL);
	mutex_unlock(&netdevs_mutex);
	put_net(net);
	return err;
}

static const struct revfs_file_ops netns_ops = { .store = netns_store };

static int netdev_add(struct revfs_node *dir)
{
	struct netdev *dev = kzalloc(sizeof(*dev), GFP_KERNEL_ACCOUNT);
	int err;

	if (!dev)
		return -ENOMEM;
	dev->mtu = 1500;
	err = revfs_delegate(dir) ?:
	      PTR_ERR_OR_ZERO(revfs_create_u32(dir, "mtu", 0644, &dev->mtu)) ?:
	      PTR_ERR_OR_ZERO(revfs_create_file(dir, "netns", 0200, &netns_ops, dev));
	if (err) {
		kfree(dev);
		return err;
	}
	revfs_set_priv(dir, dev);
	dev->dir = revfs_get(dir);
	mutex_lock(&netdevs_mutex);
	list_add(&dev->entry, &netdevs);
	mutex_unlock(&netdevs_mutex);
	return 0;
}

/* revfs has given the new directory the mount's tag. A mount can outlive its namespace. */
static int netdevs_mkdir(struct revfs_node *parent, struct revfs_node *dir, const char *name)
{
	struct net *net = revfs_tag(parent) ? NULL : maybe_get_net((struct net *)revfs_tag(dir));
	int err;

	if (!net)
		return -EPERM;
	err = ns_capable(net->user_ns, CAP_NET_ADMIN) ? netdev_add(dir) : -EPERM;
	put_net(net);
	return err;
}

/* Outside the mutex: this waits for netns_store(), which takes it. */
static void netdev_free(struct netdev *dev)
{
	revfs_remove(dev->dir);
	revfs_put(dev->dir);
	kfree(dev);
}

/* Take @dev off the list, if it is still there and belongs to @net. */
static bool netdev_take(struct netdev *dev, const struct net *net)
{
	lockdep_assert_held(&netdevs_mutex);

	if (dev->taken || revfs_tag(dev->dir) != net)
		return false;
	dev->taken = true;
	list_del(&dev->entry);
	return true;
}

static int netdevs_rmdir(struct revfs_node *dir)
{
	struct netdev *dev = revfs_priv(dir);
	bool taken;

	mutex_lock(&netdevs_mutex);
	taken = netdev_take(dev, revfs_mount_tag(revfs_hook_mount()));
	mutex_unlock(&netdevs_mutex);
	if (taken)
		netdev_free(dev);
	return taken ? 0 : -ENOENT;
}

/* A tag must not outlive what it points to, or the next namespace at that address inherits it. */
static void netdevs_exit_net(struct net *net)
{
	struct netdev *dev, *next;
	LIST_HEAD(doomed);

	mutex_lock(&netdevs_mutex);
	list_for_each_entry_safe(dev, next, &netdevs, entry) {
		if (netdev_take(dev, net))
			list_add(&dev->entry, &doomed);
	}
	mutex_unlock(&netdevs_mutex);
	list_for_each_entry_safe(dev, next, &doomed, entry)
		netdev_free(dev);
}

static struct pernet_operations netdevs_pernet_ops = { .exit = netdevs_exit_net };

static const struct revfs_tree_ops netdevs_ops = {
	.mkdir	= netdevs_mkdir,
	.rmdir	= netdevs_rmdir,
	.flags	= REVFS_TREE_NET_TAGS | REVFS_TREE_TAGGED_ROOT | REVFS_TREE_USERNS_MOUNT,
};

static int __init netdevs_init(void)
{
	int err = register_pernet_subsys(&netdevs_pernet_ops);

	if (err)
		return err;
	netdevs_tree = revfs_tree_create("netdevs", &netdevs_ops, NULL);
	/* Each namespace's owner is another user. The hook decides who may mkdir. */
	err = revfs_set_mode(revfs_tree_root(netdevs_tree), 01777);
	if (err)
		unregister_pernet_subsys(&netdevs_pernet_ops);
	return err;
}

static void __exit netdevs_exit(void)
{
	revfs_tree_destroy(netdevs_tree);
	unregister_pernet_subsys(&netdevs_pernet_ops);
}

module_init(netdevs_init);
module_exit(netdevs_exit);
MODULE_DESCRIPTION("Devices in network namespaces, built on revfs");
MODULE_LICENSE("GPL");
