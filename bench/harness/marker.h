/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the harness talks to the counting plugin: an eight-byte x86 no-op whose
 * displacement is MARKER_MAGIC plus a command. Without the plugin it does nothing.
 */
#ifndef MARKER_H
#define MARKER_H

#define MARKER_OPCODE	0x00841f0fU	/* nopl disp32(%rax,%rax,1) */
#define MARKER_MAGIC	0x72657600U

/* The two sides of a workload that are counted apart, such as walkers and a writer. */
#define ROLES		2

enum marker {
	MARK_ARM,		/* instrument the guest from now on, which slows it */
	MARK_BEGIN,		/* one operation starts on this CPU */
	MARK_BEGIN_WRITER,	/* likewise, for the second role */
	MARK_BEGIN_BATCH,	/* a run of operations starts; MARK_CREDIT says how many */
	MARK_END,
	MARK_CREDIT,		/* the batch held one more operation */
	MARK_REPORT,		/* every CPU has ended: write the counts and forget them */
	MARKERS
};

#ifdef __x86_64__
#define mark(command)							\
	({ asm volatile(".long %c0, %c1" : : "i"(MARKER_OPCODE),	\
			"i"(MARKER_MAGIC + (command)) : "memory"); })
#else
#define mark(command) ((void)(command))
#endif

#endif
