// SPDX-License-Identifier: GPL-2.0
/* The caller's side of a served read or write. */
#include <linux/bitmap.h>
#include <linux/cred.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <linux/user_namespace.h>

#include "serve/serve.h"
#include "vfs/vfs.h"

static_assert(sizeof(struct revfs_request) == 40);
static_assert(sizeof(struct revfs_request) + REVFS_VIEW_IO_MAX <= REVFS_REQUEST_MAX);

static struct revfs_question *revfs_question_alloc(struct kiocb *iocb, struct revfs_node *node,
						   bool binary, size_t data_len)
{
	struct revfs_question *question;

	question = kzalloc(struct_size(question, data, data_len), GFP_KERNEL_ACCOUNT);
	if (!question)
		return NULL;
	refcount_set(&question->ref, 1);
	init_completion(&question->answered);
	question->node = revfs_hold(node);
	question->origin = revfs_origin(file_inode(iocb->ki_filp));
	if (binary) {
		question->request.flags = REVFS_REQUEST_BINARY;
		question->request.offset = iocb->ki_pos;
	}
	return question;
}

void revfs_question_put(struct revfs_question *question)
{
	if (!refcount_dec_and_test(&question->ref))
		return;
	revfs_blob_put(question->value);
	if (unlikely(question->overwritten))
		bitmap_free(question->overwritten);
	revfs_put(question->node);
	kfree(question);
}

/* Take a question off its server's lists. */
void revfs_withdraw(struct revfs_question *question)
{
	struct revfs_server *server = question->server;

	lockdep_assert_held(&server->tree->serve_lock);

	if (list_empty(&question->queued))
		rb_erase(&question->taken, &server->taken);
	else
		list_del_init(&question->queued);
	hlist_del_init(&question->taken_write);
	question->server = NULL;
}

void __revfs_overwrite_taken(struct revfs_node *node, loff_t start, loff_t end)
{
	struct revfs_tree *tree = revfs_tree_of(node);
	struct revfs_question *question;

	spin_lock(&tree->serve_lock);
	hlist_for_each_entry(question, &revfs_as_fake(node)->taken_writes, taken_write) {
		loff_t pos = question->request.offset;
		unsigned int first = 0, last = question->request.len;

		/* Text is one value, so any change overwrites all of it. */
		if (question->request.flags & REVFS_REQUEST_BINARY) {
			first = clamp_t(loff_t, start - pos, 0, last);
			last = clamp_t(loff_t, end - pos, 0, last);
		}
		bitmap_set(question->overwritten, first, last - first);
	}
	spin_unlock(&tree->serve_lock);
}

/* Its caller frees the question only after taking the lock, so this needs no reference. */
void revfs_fail_question(struct revfs_question *question, int err)
{
	revfs_withdraw(question);
	question->result = err;
	complete(&question->answered);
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
 * Why the caller cannot be made to wait for a server, or 0. splice() holds a pipe's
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

static int revfs_enqueue(struct revfs_question *question, int direction, struct kiocb *iocb,
			 struct iov_iter *iter)
{
	struct revfs_service *service = revfs_as_fake(question->node)->services[direction];
	int err;

	if (IS_ERR_OR_NULL(service) && !revfs_is_visible(question->node))
		return -ENODEV;
	if (service == REVFS_ABANDONED)
		return PTR_ERR(service);
	if (!service)
		return REVFS_NOT_SERVED;
	err = revfs_cannot_wait(iocb, iter, service->server);
	if (err)
		return err;
	question->server = service->server;
	question->request.id = ++service->server->last_id;
	question->request.cookie = service->cookie;
	question->request.type = direction == REVFS_READS ? REVFS_CALL_READ : REVFS_CALL_WRITE;
	list_add_tail(&question->queued, &service->server->queued);
	wake_up_poll(&service->server->wait, EPOLLIN | EPOLLRDNORM);
	return 0;
}

/*
 * Only a fatal signal ends the wait. Any other would restart the call, and the server
 * would see one write twice; Go's runtime sends such signals all the time. A worker of
 * io_uring gets no such signals, and must be woken when its request is cancelled.
 *
 * The wait is "unsafe" to freeze only in that a write counts against the superblock's
 * freeze protection, and revfs cannot be frozen.
 */
static int revfs_ask(struct revfs_question *question, int direction, struct kiocb *iocb,
		     struct iov_iter *iter)
{
	unsigned int state = current->flags & PF_IO_WORKER ? TASK_INTERRUPTIBLE : TASK_KILLABLE;
	struct revfs_tree *tree = revfs_tree_of(question->node);
	int ret;

	spin_lock(&tree->serve_lock);
	ret = revfs_enqueue(question, direction, iocb, iter);
	spin_unlock(&tree->serve_lock);
	if (ret)
		return ret;
	ret = wait_for_completion_state(&question->answered, state | TASK_FREEZABLE_UNSAFE);
	spin_lock(&tree->serve_lock);
	if (question->server)
		revfs_withdraw(question);
	spin_unlock(&tree->serve_lock);
	return ret ? -EINTR : question->result;
}

/* Ask for at most @len bytes. Returns 0 with them in @version, REVFS_NOT_SERVED or an error. */
int revfs_ask_read(struct kiocb *iocb, struct iov_iter *to, struct revfs_node *node, bool binary,
		   size_t len, struct revfs_version *version)
{
	struct revfs_question *question = revfs_question_alloc(iocb, node, binary, 0);
	int ret;

	if (!question)
		return -ENOMEM;
	question->request.len = len;
	ret = revfs_ask(question, REVFS_READS, iocb, to);
	if (!ret) {
		version->blob = question->value;
		version->len = version->blob ? version->blob->len : 0;
		question->value = NULL;
		/* The server has paid for it, and the reader may keep it for ever. */
		revfs_version_unshare(version);
		revfs_blob_allow_eviction(version->blob);
	}
	revfs_question_put(question);
	return ret;
}

/* Returns 0, REVFS_NOT_SERVED or an error. @buf has been copied from @from. */
int revfs_ask_write(struct kiocb *iocb, struct iov_iter *from, struct revfs_node *node, bool binary,
		    const char *buf, size_t len)
{
	struct revfs_question *question = revfs_question_alloc(iocb, node, binary, len);
	int ret;

	if (!question)
		return -ENOMEM;
	question->request.len = len;
	question->request.data_offset = sizeof(question->request);
	memcpy(question->data, buf, len);
	question->overwritten = bitmap_zalloc(len, GFP_KERNEL_ACCOUNT);
	ret = question->overwritten ? revfs_ask(question, REVFS_WRITES, iocb, from) : -ENOMEM;
	revfs_question_put(question);
	return ret;
}
