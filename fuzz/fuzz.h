/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzers share. It includes nothing, since some of them use the kernel's headers. */
#ifndef REVFS_FUZZ_H
#define REVFS_FUZZ_H

/* libFuzzer calls this with each input. */
#define FUZZER(data, size) \
	int LLVMFuzzerTestOneInput(const char *data, unsigned long size)

/* The C library's assert(). libFuzzer saves the input that fails one. */
void __assert_fail(const char *text, const char *file, unsigned int line, const char *function);
#define REQUIRE(condition) \
	((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __func__))

#endif /* REVFS_FUZZ_H */
