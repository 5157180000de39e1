// SPDX-License-Identifier: GPL-2.0
/* A server's descriptor. include/uapi/linux/revfs.h has the protocol. */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/user_namespace.h>

#include "fake/serve.h"

/* The size of the first version of the ioctl's argument. */
#define REVFS_SERVE_SIZE_V0	offsetofend(struct revfs_serve, cookie)

/* End and free @service. The file gets @left in its place: NULL or REVFS_ABANDONED. */
static void revfs_end_service(struct revfs_service *service, struct revfs_service *left)
{
	struct revfs_server *server = service->server;

	lockdep_assert_held(&server->tree->serve_lock);

	WRITE_ONCE(revfs_as_fake(service->node)->services[service->direction], left);
	list_del(&service->entry);
	kfree(service);
	if (list_empty(&server->services))
		wake_up_all(&server->wait);
}

/*
 * @node has been removed. A request that its server has read goes on: the server
 * may be the remover, as when a write to "remove" takes a device away.
 */
void revfs_end_services(struct revfs_node *node)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	struct revfs_pending *pending, *next;

	spin_lock(&tree->serve_lock);
	for (int direction = 0; direction < REVFS_DIRECTIONS; direction++) {
		struct revfs_service *service = revfs_as_fake(node)->services[direction];

		if (IS_ERR_OR_NULL(service))
			continue;
		list_for_each_entry_safe(pending, next, &service->server->queued, queued) {
			if (pending->node == node)
				revfs_fail_request(pending, -ENODEV);
		}
		revfs_end_service(service, NULL);
	}
	spin_unlock(&tree->serve_lock);
}

static struct revfs_pending *revfs_pending_at(const struct rb_node *rb)
{
	return rb_entry_safe(rb, struct revfs_pending, taken);
}

static int revfs_pending_cmp(const void *id, const struct rb_node *rb)
{
	u64 wanted = *(const u64 *)id, other = revfs_pending_at(rb)->request.id;

	return wanted < other ? -1 : wanted > other;
}

static bool revfs_pending_less(struct rb_node *a, const struct rb_node *b)
{
	return revfs_pending_cmp(&revfs_pending_at(a)->request.id, b) < 0;
}

static __poll_t revfs_server_state(struct revfs_server *server)
{
	__poll_t mask = EPOLLOUT | EPOLLWRNORM;

	spin_lock(&server->tree->serve_lock);
	if (!list_empty(&server->queued))
		mask |= EPOLLIN | EPOLLRDNORM;
	else if (list_empty(&server->services))
		mask |= EPOLLHUP;
	spin_unlock(&server->tree->serve_lock);
	return mask;
}

static __poll_t revfs_server_poll(struct file *filp, poll_table *wait)
{
	struct revfs_server *server = filp->private_data;

	poll_wait(filp, &server->wait, wait);
	return revfs_server_state(server);
}

/* The oldest request, held and now taken; NULL if the server has no file; or -EAGAIN. */
static struct revfs_pending *revfs_take_request(struct revfs_server *server)
{
	struct revfs_pending *pending;

	spin_lock(&server->tree->serve_lock);
	pending = list_first_entry_or_null(&server->queued, struct revfs_pending, queued);
	if (pending) {
		list_del_init(&pending->queued);
		rb_add(&pending->taken, &server->taken, revfs_pending_less);
		if (pending->request.type == REVFS_CALL_WRITE) {
			bitmap_zero(pending->overwritten, pending->request.len);
			hlist_add_head(&pending->taken_write,
				       &revfs_as_fake(pending->node)->taken_writes);
		}
		refcount_inc(&pending->ref);
	} else if (!list_empty(&server->services)) {
		pending = ERR_PTR(-EAGAIN);
	}
	spin_unlock(&server->tree->serve_lock);
	return pending;
}

/* Put a request back at the head of the queue, because copying it to the server failed. */
static void revfs_requeue(struct revfs_server *server, struct revfs_pending *pending)
{
	spin_lock(&server->tree->serve_lock);
	if (pending->server) {
		revfs_withdraw(pending);
		pending->server = server;
		list_add(&pending->queued, &server->queued);
		wake_up_poll(&server->wait, EPOLLIN | EPOLLRDNORM);
	}
	spin_unlock(&server->tree->serve_lock);
}

static ssize_t revfs_server_read(struct file *filp, char __user *buf, size_t size, loff_t *pos)
{
	struct revfs_server *server = filp->private_data;
	struct revfs_pending *pending;
	size_t data_len;
	ssize_t ret;

	if (size < REVFS_REQUEST_MAX)
		return -EINVAL;
	while ((pending = revfs_take_request(server)) == ERR_PTR(-EAGAIN)) {
		/* fcntl() may be changing the flags, and then either answer is right. */
		if (data_race(filp->f_flags) & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible_exclusive(server->wait, revfs_server_state(server) &
						       (EPOLLIN | EPOLLHUP)))
			return -ERESTARTSYS;
	}
	if (!pending)
		return 0;
	data_len = pending->request.type == REVFS_CALL_WRITE ? pending->request.len : 0;
	ret = sizeof(pending->request) + data_len;
	if (copy_to_user(buf, &pending->request, sizeof(pending->request)) ||
	    copy_to_user(buf + sizeof(pending->request), pending->data, data_len)) {
		revfs_requeue(server, pending);
		ret = -EFAULT;
	}
	revfs_pending_put(pending);
	return ret;
}

/* The request that @reply answers with @len bytes, held and off the lists; or an ERR_PTR. */
static struct revfs_pending *revfs_claim_request(struct revfs_server *server,
						 const struct revfs_reply *reply, size_t len)
{
	struct revfs_pending *pending;
	int err = 0;

	spin_lock(&server->tree->serve_lock);
	pending = revfs_pending_at(rb_find(&reply->id, &server->taken, revfs_pending_cmp));
	if (!pending)
		err = -ENOENT;
	else if (len && (reply->error || pending->request.type != REVFS_CALL_READ))
		err = -EINVAL;
	else if (len > pending->request.len)
		err = -EFBIG;
	if (!err) {
		revfs_withdraw(pending);
		refcount_inc(&pending->ref);
	}
	spin_unlock(&server->tree->serve_lock);
	return err ? ERR_PTR(err) : pending;
}

/* Take the server's reply to a request that it has read, and wake the client. */
static ssize_t revfs_server_write(struct kiocb *iocb, struct iov_iter *from)
{
	size_t size = iov_iter_count(from), len = size - sizeof(struct revfs_reply);
	struct revfs_blob *value = NULL;
	struct revfs_pending *pending;
	struct revfs_reply reply;

	if (size < sizeof(reply))
		return -EINVAL;
	if (len > REVFS_REPLY_MAX)
		return -EFBIG;
	if (!copy_from_iter_full(&reply, sizeof(reply), from))
		return -EFAULT;
	if (reply.error > REVFS_ERRNO_MAX || (reply.flags & ~REVFS_REPLY_KEEP))
		return -EINVAL;
	if (len)
		value = revfs_blob_from_iter(from, len);
	if (IS_ERR(value))
		return PTR_ERR(value);
	pending = revfs_claim_request(iocb->ki_filp->private_data, &reply, len);
	if (IS_ERR(pending)) {
		revfs_blob_put(value);
		return PTR_ERR(pending);
	}
	pending->value = value;
	pending->result = -reply.error;
	/*
	 * The write is stored here and not by the client, who wakes later. So writes are stored
	 * in the order of their replies, and before anything that the server does next.
	 */
	if (!reply.error && pending->request.type == REVFS_CALL_WRITE &&
	    !(reply.flags & REVFS_REPLY_KEEP) &&
	    !bitmap_full(pending->overwritten, pending->request.len))
		pending->result = revfs_fake_store(pending->node, pending->data,
						   pending->request.len, pending->request.offset,
						   pending->overwritten, pending->origin);
	complete(&pending->answered);
	revfs_pending_put(pending);
	return size;
}

/* Have @server serve just the directions in arg->calls. A spare that is used becomes NULL. */
static int revfs_change_services(struct revfs_server *server, struct revfs_node *node,
				 const struct revfs_serve *arg, struct revfs_service **spares)
{
	struct revfs_service **services = revfs_as_fake(node)->services;

	lockdep_assert_held(&server->tree->serve_lock);
	BUILD_BUG_ON(BIT(REVFS_READS) != REVFS_CALL_READ || BIT(REVFS_WRITES) != REVFS_CALL_WRITE);

	/* A removal sets the node's state to dead before it takes serve_lock. */
	if (READ_ONCE(node->state) == REVFS_STATE_DEAD)
		return -ENOENT;
	for (int i = 0; i < REVFS_DIRECTIONS; i++) {
		if ((arg->calls & BIT(i)) && !IS_ERR_OR_NULL(services[i]) &&
		    services[i]->server != server)
			return -EBUSY;
	}
	for (int i = 0; i < REVFS_DIRECTIONS; i++) {
		bool is_ours = !IS_ERR_OR_NULL(services[i]) && services[i]->server == server;

		if (!(arg->calls & BIT(i))) {
			/* Taking over the reads does not give back a dead server's writes. */
			if (is_ours)
				revfs_end_service(services[i], NULL);
			else if (services[i] == REVFS_ABANDONED && !arg->calls)
				WRITE_ONCE(services[i], NULL);
			continue;
		}
		if (!is_ours) {
			*spares[i] = (struct revfs_service){
				.server = server, .node = node, .direction = i,
			};
			list_add(&spares[i]->entry, &server->services);
			WRITE_ONCE(services[i], spares[i]);
			spares[i] = NULL;
		}
		services[i]->cookie = arg->cookie;
	}
	return 0;
}

static int revfs_serve_file(struct revfs_server *server, struct file *filp,
			    const struct revfs_serve *arg)
{
	struct revfs_service *spares[REVFS_DIRECTIONS];
	struct inode *inode = file_inode(filp);
	int err = -ENOMEM;

	/* Test i_fop, because a file that was opened with O_PATH has the VFS's own f_op. */
	if (inode->i_fop != &revfs_control_fops)
		return -EINVAL;
	if (revfs_super_of(inode->i_sb)->tree != server->tree)
		return -EXDEV;
	if (!inode_owner_or_capable(compat_file_mnt_idmap(filp), inode))
		return -EPERM;
	if (__mnt_is_readonly(filp->f_path.mnt))
		return -EROFS;
	spares[REVFS_READS] = kmalloc(sizeof(**spares), GFP_KERNEL_ACCOUNT);
	spares[REVFS_WRITES] = kmalloc(sizeof(**spares), GFP_KERNEL_ACCOUNT);
	if (spares[REVFS_READS] && spares[REVFS_WRITES]) {
		spin_lock(&server->tree->serve_lock);
		err = revfs_change_services(server, revfs_node_of(inode), arg, spares);
		spin_unlock(&server->tree->serve_lock);
	}
	kfree(spares[REVFS_READS]);
	kfree(spares[REVFS_WRITES]);
	return err;
}

/* An abandoned file behaves in a new way. Show that, as a new mark does, in its ctime. */
static void revfs_touch_abandoned(struct revfs_node *node)
{
	spin_lock(&node->lock);
	revfs_touch(node, false);
	spin_unlock(&node->lock);
	revfs_put(node);
}

/* Users choose how many files and requests there are, so the lock is dropped after each. */
static void revfs_end_all_services(struct revfs_server *server, struct revfs_service *left)
{
	struct revfs_service *service;

	do {
		struct revfs_node *abandoned = NULL;

		spin_lock(&server->tree->serve_lock);
		service = list_first_entry_or_null(&server->services, struct revfs_service, entry);
		if (service && left)
			abandoned = revfs_hold(service->node);
		if (service)
			revfs_end_service(service, left);
		spin_unlock(&server->tree->serve_lock);
		if (abandoned)
			revfs_touch_abandoned(abandoned);
		cond_resched();
	} while (service);
}

static void revfs_fail_all_requests(struct revfs_server *server)
{
	struct revfs_pending *pending;

	do {
		spin_lock(&server->tree->serve_lock);
		pending = list_first_entry_or_null(&server->queued, struct revfs_pending, queued);
		if (!pending)
			pending = revfs_pending_at(server->taken.rb_node);
		if (pending)
			revfs_fail_request(pending, -EIO);
		spin_unlock(&server->tree->serve_lock);
		cond_resched();
	} while (pending);
}

static long revfs_server_ioctl(struct file *filp, unsigned int cmd, unsigned long address)
{
	struct revfs_serve arg;
	struct file *served;
	int err;

	if (cmd == REVFS_IOC_GIVE_BACK) {
		revfs_end_all_services(filp->private_data, NULL);
		return 0;
	}
	if ((cmd & ~IOCSIZE_MASK) != (REVFS_IOC_SERVE & ~IOCSIZE_MASK))
		return -ENOTTY;
	if (_IOC_SIZE(cmd) < REVFS_SERVE_SIZE_V0)
		return -EINVAL;
	err = copy_struct_from_user(&arg, sizeof(arg), (void __user *)address, _IOC_SIZE(cmd));
	if (err)
		return err;
	if (arg.calls & ~(REVFS_CALL_READ | REVFS_CALL_WRITE))
		return -EINVAL;
	served = fget_raw(arg.fd);
	if (!served)
		return -EBADF;
	err = revfs_serve_file(filp->private_data, served, &arg);
	fput(served);
	return err;
}

static int revfs_server_release(struct inode *inode, struct file *filp)
{
	struct revfs_server *server = filp->private_data;

	revfs_end_all_services(server, REVFS_ABANDONED);
	revfs_fail_all_requests(server);
	put_user_ns(server->user_ns);
	revfs_put(&server->tree->root.node);
	kfree(server);
	return 0;
}

/* A server outlives the mount that it came from, so it has to pin revfs itself. */
static const struct file_operations revfs_server_fops = {
	.owner		= THIS_MODULE,
	.read		= revfs_server_read,
	.write_iter	= revfs_server_write,
	.poll		= revfs_server_poll,
	.unlocked_ioctl	= revfs_server_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
	.release	= revfs_server_release,
};

/* The file for REVFS_IOC_OPEN_SERVER on @dir, or an ERR_PTR. */
static struct file *revfs_server_file(struct file *dir, u32 flags)
{
	struct revfs_super *super = revfs_super_of(file_inode(dir)->i_sb);
	struct revfs_server *server;
	struct file *file;

	if (flags || super->type != &revfs_control_mount)
		return ERR_PTR(-EINVAL);
	server = kzalloc(sizeof(*server), GFP_KERNEL_ACCOUNT);
	if (!server)
		return ERR_PTR(-ENOMEM);
	file = anon_inode_getfile("[revfs-server]", &revfs_server_fops, server, O_RDWR);
	if (IS_ERR(file)) {
		kfree(server);
		return file;
	}
	server->tree = super->tree;
	revfs_hold(&server->tree->root.node);
	server->user_ns = get_user_ns(current_user_ns());
	INIT_LIST_HEAD(&server->services);
	INIT_LIST_HEAD(&server->queued);
	init_waitqueue_head(&server->wait);
	return file;
}

long revfs_open_server(struct file *dir, void __user *arg, size_t size)
{
	return revfs_open_descriptor(dir, arg, size, revfs_server_file);
}
