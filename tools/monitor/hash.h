/* SPDX-License-Identifier: GPL-2.0 */
/* The FNV-1a hash. Metric names can contain its results, so it must never change. */
#ifndef REVFSCTL_HASH_H
#define REVFSCTL_HASH_H

#include <stdint.h>

#define HASH_START 2166136261U

/* Continue @hash over @text and its NUL. */
static inline uint32_t hash_string(uint32_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	while (*text++);
	return hash;
}

#endif /* REVFSCTL_HASH_H */
