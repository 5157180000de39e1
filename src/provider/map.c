// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping a provider's file. Every page is inserted by a fault, inside a call,
 * so that removal can wait for the faults and then unmap for good. A page that
 * ->mmap() inserted could escape: its VMA joins the file's list only afterwards.
 *
 * The mapping is of bare frames. Nothing can pin one, so the provider may free
 * its memory as soon as the file is released.
 */
#include "provider/callback.h"

static vm_fault_t revfs_map_fault(struct vm_fault *vmf)
{
	struct revfs_file *file = revfs_file_of(vmf->vma->vm_file);
	vm_fault_t ret = VM_FAULT_SIGBUS;
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	unsigned long pfn;
	int err;

	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return VM_FAULT_SIGBUS;
	err = ops->map(file, vmf->pgoff, &pfn);
	if (err == -ENOMEM)
		ret = VM_FAULT_OOM;
	else if (!err && !revfs_is_gone(file))
		ret = vmf_insert_pfn(vmf->vma, vmf->address, pfn);
	revfs_exit(&call);
	return ret;
}

static const struct vm_operations_struct revfs_vm_ops = {
	.fault	= revfs_map_fault,
};

/* Check a new mapping of @size bytes of bare frames, and set its flags. A size of 0 is no limit. */
int revfs_map_frames(struct vm_area_struct *vma, loff_t size)
{
	u64 pages = DIV_ROUND_UP_ULL(size, PAGE_SIZE);

	/* A bare frame cannot be copied on write, so a private mapping must be read-only. */
	if (!(vma->vm_flags & VM_MAYSHARE) && (vma->vm_flags & VM_WRITE))
		return -EINVAL;
	if (pages && (vma->vm_pgoff >= pages || vma_pages(vma) > pages - vma->vm_pgoff))
		return -ENXIO;
	compat_vm_flags_mod(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP,
			    vma->vm_flags & VM_MAYSHARE ? 0 : VM_MAYWRITE);
	return 0;
}

int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct revfs_file *file = revfs_file_of(filp);
	const struct revfs_file_ops *ops;
	struct revfs_call call;
	int err;

	if (!file->node->tracked || !revfs_as_tracked(file->node)->mappable)
		return -ENODEV;
	ops = revfs_enter_ops(&call, file);
	if (IS_ERR(ops))
		return PTR_ERR(ops);
	err = revfs_map_frames(vma, revfs_as_rich(file->node)->size);
	if (!err)
		vma->vm_ops = &revfs_vm_ops;
	/* A confidential guest shares device memory with its host, unencrypted. */
	if (!err && (ops->flags & REVFS_FILE_MAP_UNCACHED))
		vma->vm_page_prot = pgprot_decrypted(pgprot_noncached(vma->vm_page_prot));
	revfs_exit(&call);
	return err;
}
