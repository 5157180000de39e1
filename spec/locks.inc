/* SPDX-License-Identifier: GPL-2.0 */
/* An rwsem is a short: the number of its readers, or -1 for a writer. */
inline down_read(lock)	{ atomic { lock >= 0 -> lock++ } }
inline up_read(lock)	{ lock-- }
inline down_write(lock)	{ atomic { lock == 0 -> lock = -1 } }
inline up_write(lock)	{ lock = 0 }
