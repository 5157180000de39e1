/* SPDX-License-Identifier: GPL-2.0 */
/*
 * QEMU's plugin API: its own header where that is installed, else the little
 * that is used. Debian has no package with the header.
 *
 * Without it, the build names the version to declare, in QEMU_PLUGIN_VERSION.
 * Three changes matter here: version 2 stopped loading older plugins, 3 made
 * qemu_plugin_insn_data() copy, and 7 changed the arguments of two callbacks.
 */
#ifndef QEMU_API_H
#define QEMU_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __has_include("qemu-plugin.h")
#undef QEMU_PLUGIN_VERSION
#include <qemu-plugin.h>
#else

#define QEMU_PLUGIN_EXPORT	__attribute__((visibility("default")))
#define HAND_DECLARED_API

#define qemu_plugin_id_t	uint64_t
#define qemu_plugin_meminfo_t	uint32_t
#define qemu_info_t		struct qemu_info

struct qemu_plugin_insn;
struct qemu_plugin_tb;

struct qemu_info {
	const char *target_name;
	struct {
		int min, cur;
	} version;
	bool system_emulation;
	struct {
		int smp_vcpus, max_vcpus;
	} system;
};

enum qemu_plugin_cb_flags { QEMU_PLUGIN_CB_NO_REGS };
enum qemu_plugin_mem_rw { QEMU_PLUGIN_MEM_RW = 3 };

#if QEMU_PLUGIN_VERSION >= 7
void qemu_plugin_reset(uint64_t id, void (*done)(void *data), void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*call)(struct qemu_plugin_tb *tb, void *data),
					   void *data);
#else
void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*call)(uint64_t id, struct qemu_plugin_tb *tb));
#endif
#if QEMU_PLUGIN_VERSION >= 3
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *to, size_t size);
#else
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
#endif
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
					  void (*call)(unsigned int cpu, void *data),
					  enum qemu_plugin_cb_flags flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    void (*call)(unsigned int cpu, void *data),
					    enum qemu_plugin_cb_flags flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn,
				      void (*call)(unsigned int cpu, uint32_t info,
						   uint64_t address, void *data),
				      enum qemu_plugin_cb_flags flags, enum qemu_plugin_mem_rw rw,
				      void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
bool qemu_plugin_mem_is_store(uint32_t info);

#endif
#endif
