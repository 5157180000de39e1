// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that watches each vCPU between the harness's markers: the
 * instructions that it executes, and the kernel's cache lines that it writes.
 *
 *	qemu-system-x86_64 -plugin count.so,out=FILE
 */
#include <err.h>
#include <stdatomic.h>
#include <string.h>

#include "count.h"
#include "qemu-api.h"

/* A block's callback gets its number and its length in one word. */
#define LENGTH_BITS	16
#define LONGEST_INSTRUCTION	15
/* qemu-api.h has been checked against the versions up to this one. */
#define NEWEST_KNOWN_API	7

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

struct cpu cpus[MAX_CPUS];
uint64_t block_address[MAX_BLOCKS];

static qemu_plugin_id_t plugin;
static atomic_uint blocks = 1;
static atomic_flag reset_asked = ATOMIC_FLAG_INIT;
static bool armed;
static FILE *out;

static bool in_kernel(uint64_t address)
{
	return address >> 63;
}

/* On x86 an instruction is atomic if it has the lock prefix, or exchanges with memory. */
static bool is_atomic(const uint8_t *code, size_t size)
{
	static const uint8_t other_prefixes[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3
	};
	const uint8_t lock = 0xf0, rex = 0x40, xchg = 0x86;

	for (size_t i = 0; i < size; i++) {
		bool prefix = (code[i] & 0xf0) == rex ||
			      memchr(other_prefixes, code[i], sizeof(other_prefixes));

		if (!prefix)
			return code[i] == lock || (code[i] & 0xfe) == xchg;
	}
	return false;
}

static void on_block(unsigned int index, void *data)
{
	uintptr_t length = (uintptr_t)data & ((1 << LENGTH_BITS) - 1);
	struct cpu *cpu = &cpus[index];

	if (!cpu->active)
		return;
	cpu->instructions += length;
	cpu->blocks[(uintptr_t)data >> LENGTH_BITS] += length;
}

/* User addresses are left out: in two processes, one address is two lines. */
static void note_access(struct cpu *cpu, qemu_plugin_meminfo_t info, uint64_t address, void *pc,
			bool atomic)
{
	struct entry *store, *line;

	if (!cpu->active || !in_kernel(address) || !qemu_plugin_mem_is_store(info))
		return;
	store = table_get(&cpu->stores, address, (uintptr_t)pc);
	store->count++;
	store->atomic = atomic;
	line = table_get(&cpu->lines, address >> LINE_SHIFT, 0);
	/* A batch does not show where its operations end, so each store may be another's. */
	if (cpu->batch || line->last_op != cpu->ops + 1)
		line->count++;
	line->last_op = cpu->ops + 1;
}

static void on_access(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *pc)
{
	note_access(&cpus[index], info, address, pc, false);
}

static void on_atomic(unsigned int index, qemu_plugin_meminfo_t info, uint64_t address, void *pc)
{
	note_access(&cpus[index], info, address, pc, true);
}

static void begin(struct cpu *cpu, enum marker marker)
{
	cpu->active = true;
	cpu->batch = marker == MARK_BEGIN_BATCH;
	cpu->role = marker == MARK_BEGIN_WRITER;
	cpu->began = cpu->instructions;
}

static void end(struct cpu *cpu)
{
	size_t count = cpu->length_count;

	if (cpu->active && !cpu->batch) {
		/* Double the array whenever the count is a power of two. */
		if (!(count & (count - 1)))
			cpu->lengths = must_alloc(cpu->lengths, (2 * count + 1) * sizeof(uint64_t));
		cpu->lengths[cpu->length_count++] = cpu->instructions - cpu->began;
		cpu->ops++;
	}
	cpu->active = false;
}

static void instrument(struct qemu_plugin_tb *tb);
static void arm(void);

#if QEMU_PLUGIN_VERSION >= 7
static void on_translate(struct qemu_plugin_tb *tb, void *data)
{
	(void)data;
	instrument(tb);
}

static void on_reset(void *data)
{
	(void)data;
	arm();
}

#define watch_translations()	qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate, NULL)
#define ask_for_reset()		qemu_plugin_reset(plugin, on_reset, NULL)
#else
static void on_translate(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
	(void)id;
	instrument(tb);
}

static void on_reset(qemu_plugin_id_t id)
{
	(void)id;
	arm();
}

#define watch_translations()	qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate)
#define ask_for_reset()		qemu_plugin_reset(plugin, on_reset)
#endif

/* The vCPUs stand still, and a reset has discarded every callback and all translated code. */
static void arm(void)
{
	armed = true;
	watch_translations();
}

static void on_marker(unsigned int index, void *data)
{
	enum marker marker = (uintptr_t)data;

	switch (marker) {
	case MARK_ARM:
		/* There is no way back: QEMU 7.2 can crash when it discards memory callbacks. */
		if (!atomic_flag_test_and_set(&reset_asked))
			ask_for_reset();
		break;
	case MARK_END:
		end(&cpus[index]);
		break;
	case MARK_CREDIT:
		cpus[index].ops++;
		break;
	case MARK_REPORT:
		report(out, blocks);
		break;
	default:
		begin(&cpus[index], marker);
	}
}

/* Copy the first @size bytes of an instruction that has as many. */
static void read_instruction(const struct qemu_plugin_insn *insn, void *to, size_t size)
{
#if QEMU_PLUGIN_VERSION >= 3
	qemu_plugin_insn_data(insn, to, size);
#else
	memcpy(to, qemu_plugin_insn_data(insn), size);
#endif
}

static void watch_stores(struct qemu_plugin_insn *insn, uint64_t pc)
{
	size_t size = qemu_plugin_insn_size(insn);
	uint8_t code[LONGEST_INSTRUCTION];

	size = size < sizeof(code) ? size : sizeof(code);
	read_instruction(insn, code, size);
	qemu_plugin_register_vcpu_mem_cb(insn, is_atomic(code, size) ? on_atomic : on_access,
					 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_RW,
					 (void *)(uintptr_t)pc);
}

static void watch_marker(struct qemu_plugin_insn *insn)
{
	uint32_t words[2];
	uintptr_t marker;

	if (qemu_plugin_insn_size(insn) != sizeof(words))
		return;
	read_instruction(insn, words, sizeof(words));
	marker = words[1] - MARKER_MAGIC;
	if (words[0] == MARKER_OPCODE && marker < MARKERS)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_marker, QEMU_PLUGIN_CB_NO_REGS,
						       (void *)marker);
}

static void watch_block(struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	uintptr_t number = in_kernel(address) ? blocks++ : 0;

	if (number >= MAX_BLOCKS)
		errx(1, "the counting plugin has seen too many blocks of kernel code");
	if (number)
		block_address[number] = address;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS,
					     (void *)(number << LENGTH_BITS |
						      qemu_plugin_tb_n_insns(tb)));
}

static void instrument(struct qemu_plugin_tb *tb)
{
	if (armed)
		watch_block(tb);
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint64_t pc = qemu_plugin_insn_vaddr(insn);

		if (!in_kernel(pc))
			watch_marker(insn);
		else if (armed)
			watch_stores(insn, pc);
	}
}

static const char *objection(const qemu_info_t *info, int argc, char **argv)
{
#ifdef HAND_DECLARED_API
	if (info->version.cur > NEWEST_KNOWN_API)
		return "this QEMU's plugin API is untried; install its qemu-plugin.h";
#endif
	if (!info->system_emulation || strcmp(info->target_name, "x86_64"))
		return "it needs qemu-system-x86_64";
	if (info->system.max_vcpus > MAX_CPUS)
		return "there are too many vCPUs";
	if (argc != 1 || strncmp(argv[0], "out=", 4))
		return "its one argument is out=FILE";
	return NULL;
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	const char *why = objection(info, argc, argv);

	if (why) {
		warnx("the counting plugin cannot load: %s", why);
		return -1;
	}
	out = fopen(argv[0] + 4, "w");
	if (!out) {
		warn("%s", argv[0] + 4);
		return -1;
	}
	for (int i = 0; i < info->system.max_vcpus; i++)
		cpus[i].blocks = must_alloc(NULL, MAX_BLOCKS * sizeof(uint64_t));
	plugin = id;
	watch_translations();
	return 0;
}
