/* SPDX-License-Identifier: GPL-2.0 */
/* The tests' side of the puppet provider. Paths given to it are from its root. */
#ifndef SELFTESTS_PROVIDER_H
#define SELFTESTS_PROVIDER_H

#include "harness.h"
#include "modules/puppet/puppet.h"

/* Make the tree, and mount it twice, with two superblocks: on a and on b. */
void puppet_start(void);
/* Likewise for the rich puppet. The mount a has tag=1, and b has tag=2. */
void rich_puppet_start(void);
void puppet_stop(void);
/* The tag with which this thread's commands find their paths, or 0. */
extern __thread int k_tag;
#define WITH_TAG(tag, call) ({ k_tag = (tag); long _result = (call); k_tag = 0; _result; })
/* As a system call: -1 and errno on failure. */
int puppet(enum puppet_op op, const char *path, int number, const char *arg);

#define k_create(path, kind, arg)	OK(puppet(PUPPET_CREATE, path, kind, arg))
#define k_mkdir(path)			k_create(path, PUPPET_DIR, "")
#define k_text(path, text)		k_create(path, PUPPET_TEXT, text)
#define k_object(path, class)		k_create(path, PUPPET_OBJECT, class)
#define k_move(from, to)		OK(puppet(PUPPET_MOVE, from, 0, to))
#define k_do(op, path)			OK(puppet(PUPPET_##op, path, 0, ""))
#define k_set(op, path, number)		OK(puppet(PUPPET_##op, path, number, ""))
#define k_count(counter)		k_set(COUNT, "", PUPPET_##counter)

/* For spawn(). Each returns 0 or an errno. */
void *thread_read(void *path);
void *thread_mkdir(void *path);
void *thread_remove(void *puppet_path);
/* Start a thread, and return when it is at the closed gate. */
pthread_t gated(void *(*fn)(void *), void *arg);

#endif /* SELFTESTS_PROVIDER_H */
