// SPDX-License-Identifier: GPL-2.0
/* The client's side of a request, which is a served read or write. */
#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "fake/serve.h"

static_assert(sizeof(struct revfs_request) == 40);
static_assert(sizeof(struct revfs_request) + REVFS_VIEW_IO_MAX <= REVFS_REQUEST_MAX);

static struct revfs_pending *revfs_pending_alloc(struct kiocb *iocb, struct revfs_node *node,
						 bool binary, size_t data_len)
{
	struct revfs_pending *pending;

	pending = kzalloc(struct_size(pending, data, data_len), GFP_KERNEL_ACCOUNT);
	if (!pending)
		return NULL;
	refcount_set(&pending->ref, 1);
	init_completion(&pending->answered);
	pending->node = revfs_hold(node);
	pending->origin = revfs_origin(file_inode(iocb->ki_filp));
	if (binary) {
		pending->request.flags = REVFS_REQUEST_BINARY;
		pending->request.offset = iocb->ki_pos;
	}
	return pending;
}

void revfs_pending_put(struct revfs_pending *pending)
{
	if (!refcount_dec_and_test(&pending->ref))
		return;
	revfs_blob_put(pending->value);
	if (unlikely(pending->overwritten))
		bitmap_free(pending->overwritten);
	revfs_put(pending->node);
	kfree(pending);
}

/* Take a request off its server's lists. */
void revfs_withdraw(struct revfs_pending *pending)
{
	struct revfs_server *server = pending->server;

	lockdep_assert_held(&server->tree->serve_lock);

	if (list_empty(&pending->queued))
		rb_erase(&pending->taken, &server->taken);
	else
		list_del_init(&pending->queued);
	hlist_del_init(&pending->taken_write);
	pending->server = NULL;
}

/*
 * Bytes @start to @end of a fake file have been changed, and not through a view.
 *
 * A server often answers a write by setting the file itself, as when "kyber" is to read back
 * as "none [kyber]". Its reply comes after that, and storing the write then would undo it. So
 * each write that a server has taken notes which of its bytes have since been overwritten, and
 * the reply stores only the others. A write that is still queued notes nothing: the server has
 * yet to see it, so it is the later one.
 */
void revfs_overwrite_taken(struct revfs_node *node, loff_t start, loff_t end)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	struct revfs_pending *pending;

	if (hlist_empty(&revfs_as_fake(node)->taken_writes))
		return;
	spin_lock(&tree->serve_lock);
	hlist_for_each_entry(pending, &revfs_as_fake(node)->taken_writes, taken_write) {
		loff_t pos = pending->request.offset;
		unsigned int first = 0, last = pending->request.len;

		/* Text is one value, so any change overwrites all of it. */
		if (pending->request.flags & REVFS_REQUEST_BINARY) {
			first = clamp_t(loff_t, start - pos, 0, last);
			last = clamp_t(loff_t, end - pos, 0, last);
		}
		bitmap_set(pending->overwritten, first, last - first);
	}
	spin_unlock(&tree->serve_lock);
}

/* The client takes serve_lock before it frees the request, so this needs no reference. */
void revfs_fail_request(struct revfs_pending *pending, int err)
{
	revfs_withdraw(pending);
	pending->result = err;
	complete(&pending->answered);
}

/* Like current_in_userns(), but overlayfs cannot lend the caller its mounter's credentials. */
static bool revfs_caller_is_in(const struct user_namespace *wanted)
{
	const struct user_namespace *ns = current_real_cred()->user_ns;

	while (ns && ns != wanted)
		ns = ns->parent;
	return ns;
}

/*
 * Why the client cannot be made to wait for a server, or 0. splice() holds a pipe's
 * lock, and whatever else reads a file from inside the kernel may hold any lock. A
 * server that never answered would leave others stuck on those, unkillably.
 */
static int revfs_cannot_wait(struct kiocb *iocb, struct iov_iter *iter,
			     const struct revfs_server *server)
{
	/*
	 * Otherwise any user could stall root, or watch what root writes. The mount counts
	 * too, since its owner can hand it to a process of theirs outside the namespace.
	 */
	if (!revfs_caller_is_in(server->user_ns) ||
	    !revfs_caller_is_in(file_inode(iocb->ki_filp)->i_sb->s_user_ns))
		return -EACCES;
	if (!user_backed_iter(iter))
		return -EINVAL;
	return iocb->ki_flags & IOCB_NOWAIT ? -EAGAIN : 0;
}

static int revfs_enqueue(struct revfs_pending *pending, int direction, struct kiocb *iocb,
			 struct iov_iter *iter)
{
	struct revfs_service *service = revfs_as_fake(pending->node)->services[direction];
	int err;

	if (IS_ERR_OR_NULL(service) && !revfs_is_visible(pending->node))
		return -ENODEV;
	if (service == REVFS_ABANDONED)
		return PTR_ERR(service);
	if (!service)
		return REVFS_NOT_SERVED;
	err = revfs_cannot_wait(iocb, iter, service->server);
	if (err)
		return err;
	pending->server = service->server;
	pending->request.id = ++service->server->last_id;
	pending->request.cookie = service->cookie;
	pending->request.type = direction == REVFS_READS ? REVFS_CALL_READ : REVFS_CALL_WRITE;
	list_add_tail(&pending->queued, &service->server->queued);
	wake_up_poll(&service->server->wait, EPOLLIN | EPOLLRDNORM);
	return 0;
}

/*
 * Queue a request for revfs_server_read(), and sleep until revfs_server_write() answers it.
 *
 * Only a fatal signal ends the wait. Any other would restart the system call, and the
 * server would see one write twice; Go's runtime sends such signals all the time. A worker of
 * io_uring gets no such signals, and must be woken when its operation is cancelled.
 *
 * The wait is "unsafe" to freeze only in that a write counts against the superblock's
 * freeze protection, and revfs cannot be frozen.
 */
static int revfs_submit(struct revfs_pending *pending, int direction, struct kiocb *iocb,
			struct iov_iter *iter)
{
	unsigned int state = current->flags & PF_IO_WORKER ? TASK_INTERRUPTIBLE : TASK_KILLABLE;
	struct revfs_tree *tree = revfs_tree_of(pending->node);
	int ret;

	spin_lock(&tree->serve_lock);
	ret = revfs_enqueue(pending, direction, iocb, iter);
	spin_unlock(&tree->serve_lock);
	if (ret)
		return ret;
	ret = wait_for_completion_state(&pending->answered, state | TASK_FREEZABLE_UNSAFE);
	spin_lock(&tree->serve_lock);
	if (pending->server)
		revfs_withdraw(pending);
	spin_unlock(&tree->serve_lock);
	return ret ? -EINTR : pending->result;
}

/* Request at most @len bytes. Returns 0 with them in @version, REVFS_NOT_SERVED or an error. */
int revfs_request_read(struct kiocb *iocb, struct iov_iter *to, struct revfs_node *node,
		       bool binary, size_t len, struct revfs_version *version)
{
	struct revfs_pending *pending = revfs_pending_alloc(iocb, node, binary, 0);
	int ret;

	if (!pending)
		return -ENOMEM;
	pending->request.len = len;
	ret = revfs_submit(pending, REVFS_READS, iocb, to);
	if (!ret) {
		version->blob = pending->value;
		version->len = version->blob ? version->blob->len : 0;
		pending->value = NULL;
		/* The blob is charged to the server, and the reader may keep it for ever. */
		revfs_version_unshare(version);
		revfs_blob_allow_eviction(version->blob);
	}
	revfs_pending_put(pending);
	return ret;
}

/*
 * Ask the server, and wait. Returns REVFS_NOT_SERVED, an error, or 0 if the server has accepted
 * the write; its reply has then done any storing. @buf has been copied from @from.
 */
int revfs_request_write(struct kiocb *iocb, struct iov_iter *from, struct revfs_node *node,
			bool binary, const char *buf, size_t len)
{
	struct revfs_pending *pending = revfs_pending_alloc(iocb, node, binary, len);
	int ret;

	if (!pending)
		return -ENOMEM;
	pending->request.len = len;
	pending->request.data_offset = sizeof(pending->request);
	memcpy(pending->data, buf, len);
	pending->overwritten = bitmap_zalloc(len, GFP_KERNEL_ACCOUNT);
	ret = pending->overwritten ? revfs_submit(pending, REVFS_WRITES, iocb, from) : -ENOMEM;
	revfs_pending_put(pending);
	return ret;
}
