// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls on several descriptors of one stored value, checked against a
 * naive model: a byte array that POSIX's rules change at once. The manual adds
 * three rules. While an O_TRUNC is deferred, readers get the old bytes; an
 * O_TRUNC opener's first write replaces the value if it is at offset 0; and a
 * pass that has begun goes on with the version that it began with.
 */
#include "lib/harness.h"

#define MAX_SIZE	(1200 << 10)	/* three levels of tables */

struct bytes {
	size_t len;
	char data[MAX_SIZE];
};

static struct bytes value, old_value, got;
static time_t stamp;			/* the mtime that was set since the last change, or 0 */
static size_t scale;			/* of offsets and lengths in this episode */

static struct descriptor {
	int fd, flags;			/* flags is 0 while it is closed */
	bool deferring, fresh, in_pass;
	bool follows;			/* nothing has cut or replaced the value during its pass */
	struct bytes pass;
} descriptors[4];

static void copy(struct bytes *to, const struct bytes *from)
{
	memcpy(to->data, from->data, to->len = from->len);
}

static bool is_deferred(void)
{
	FOR_EACH(d, descriptors) {
		if (d->deferring)
			return true;
	}
	return false;
}

static const struct bytes *shown_to(const struct descriptor *d)
{
	return is_deferred() && !(d && d->deferring) ? &old_value : &value;
}

static void stop_following(void)
{
	FOR_EACH(d, descriptors)
		d->follows = false;
}

static void end_deferral(void)
{
	if (is_deferred())
		stop_following();
	FOR_EACH(d, descriptors)
		d->deferring = false;
}

static void resize(struct descriptor *d, size_t len)
{
	if (len > value.len)
		memset(value.data + value.len, 0, len - value.len);
	if (len < value.len)
		stop_following();
	value.len = len;
	d->fresh = false;
	d->in_pass = false;
	stamp = 0;
	end_deferral();
}

/* Read from @pos until a read gives 0, and compare with the same part of @want. */
static size_t read_on(int fd, size_t pos, const struct bytes *want)
{
	size_t end = pos, len;

	while ((len = OK(pread(fd, got.data + end, MAX_SIZE - end, end))))
		end += len;
	CHECK(end >= want->len);
	CHECK(pos >= want->len || !memcmp(got.data + pos, want->data + pos, want->len - pos));
	return end;
}

static void do_open(struct descriptor *d)
{
	bool existed = exists("f");

	d->flags = O_RDWR | O_CREAT | (random_below(2) ? O_TRUNC : 0) |
		   (random_below(4) ? 0 : O_APPEND);
	step("%td: open %#o", d - descriptors, d->flags);
	d->fd = OK(open("f", d->flags, 0644));
	d->fresh = d->flags & O_TRUNC;
	d->in_pass = false;
	if (!d->fresh || !existed)
		return;
	if (!is_deferred())
		copy(&old_value, &value);
	d->deferring = true;
	value.len = 0;
	stamp = 0;
}

static void do_close(struct descriptor *d)
{
	step("%td: close", d - descriptors);
	OK(close(d->fd));
	d->flags = 0;
	if (d->deferring)
		end_deferral();
}

static void do_write(struct descriptor *d)
{
	size_t places[] = { 0, value.len, random_below(scale), random_below(scale) & ~4095 };
	size_t pos = d->flags & O_APPEND ? value.len : places[random_below(ARRAY_SIZE(places))];
	size_t len = 1 + random_below(random_below(2) ? 9 : scale / 8);
	uint32_t seed = random_below(256);

	if (pos + len >= MAX_SIZE)
		return;
	step("%td: write %zu at %zu", d - descriptors, len, pos);
	if ((d->fresh && !pos) || (pos < value.len && pos + len > value.len))
		stop_following();
	resize(d, (d->fresh && !pos) || pos + len > value.len ? pos + len : value.len);
	for (size_t i = 0; i < len; i++)
		value.data[pos + i] = (seed + i) % 251 + 1;
	CHECK_EQ(pwrite(d->fd, value.data + pos, len, pos), len);
}

static void do_truncate(struct descriptor *d)
{
	resize(d, random_below(scale) & (random_below(4) ? ~0 : ~4095));
	step("%td: truncate to %zu", d - descriptors, value.len);
	OK(ftruncate(d->fd, value.len));
}

static void do_stamp(struct descriptor *d)
{
	stamp = 1 + random_below(1000000);
	step("%td: set the mtime", d - descriptors);
	OK(futimens(d->fd, (struct timespec[]){ { stamp, 0 }, { stamp, 0 } }));
	end_deferral();
}

static void begin_pass(struct descriptor *d)
{
	step("%td: begin a pass", d - descriptors);
	copy(&d->pass, shown_to(d));
	CHECK_EQ(pread(d->fd, got.data, 1, 0), !!d->pass.len);
	d->in_pass = d->pass.len;
	d->follows = true;
}

/* The rest of the version must come, then all that was appended to it, and nothing else. */
static void end_pass(struct descriptor *d)
{
	const struct bytes *shown = shown_to(d);
	size_t end;

	if (!d->in_pass)
		return;
	step("%td: end the pass", d - descriptors);
	end = read_on(d->fd, 1, &d->pass);
	CHECK_EQ(end, d->follows ? shown->len : d->pass.len);
	CHECK(!memcmp(got.data + d->pass.len, shown->data + d->pass.len, end - d->pass.len));
	d->in_pass = false;
}

static void check_as_a_new_reader(void)
{
	int fd = OK(open("f", O_RDONLY));

	CHECK_EQ(read_on(fd, 0, shown_to(NULL)), shown_to(NULL)->len);
	close(fd);
	CHECK_EQ(stats_of(".").bytes, shown_to(NULL)->len);
	if (stamp)
		CHECK_EQ(stat_of("f").st_mtime, stamp);
}

static long run_episode(int steps)
{
	static void (*const actions[])(struct descriptor *) = {
		do_close, do_close, do_write, do_write, do_write, do_truncate, do_stamp,
		begin_pass, begin_pass, end_pass, end_pass,
	};

	forget_steps();
	value.len = 0;
	stamp = 0;
	for (int i = 0; i < steps; i++) {
		struct descriptor *d = &descriptors[random_below(ARRAY_SIZE(descriptors))];

		if (d->flags)
			actions[random_below(ARRAY_SIZE(actions))](d);
		else
			do_open(d);
		check_as_a_new_reader();
	}
	FOR_EACH(d, descriptors) {
		if (d->flags)
			do_close(d);
	}
	OK(unlink("f"));
	return steps;
}

TEST(descriptors_of_one_file_agree_with_the_model)
{
	/* Small values and flat ones, and tables of one, two and three levels. */
	static const size_t scales[] = { 40, 200, 40, 6000, 200, 40, 90000, 6000, 40, MAX_SIZE };
	size_t episodes = 0;
	long changes = 0;

	do {
		scale = scales[episodes++ % ARRAY_SIZE(scales)];
		changes += run_episode(scale < MAX_SIZE ? 100 : 40);
	} while (time_left() || episodes < ARRAY_SIZE(scales));
	count_changes(changes);
}
