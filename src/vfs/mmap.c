// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping a provider's file. Every page is inserted by a fault, inside a call,
 * so that removal can drain the faults and then unmap for good. Pages put in by
 * ->mmap() could escape that: the VMA is not on the file's list until later.
 *
 * The mapping is of bare frames. Nothing can pin one, so the provider may free
 * its memory as soon as the file is released.
 */
#include "vfs/file.h"

static vm_fault_t revfs_fault(struct vm_fault *vmf)
{
	struct revfs_file *file = &revfs_open_of(vmf->vma->vm_file)->file;
	vm_fault_t ret = VM_FAULT_SIGBUS;
	struct revfs_call call;
	unsigned long pfn;
	int err;

	if (revfs_file_enter(&call, file))
		return VM_FAULT_SIGBUS;
	err = file->node->ops->map(file, vmf->pgoff, &pfn);
	if (err == -ENOMEM)
		ret = VM_FAULT_OOM;
	else if (!err && !revfs_is_gone(file))
		ret = vmf_insert_pfn(vmf->vma, vmf->address, pfn);
	revfs_exit(&call);
	return ret;
}

static const struct vm_operations_struct revfs_vm_ops = {
	.fault	= revfs_fault,
};

static int revfs_check_mapping(const struct revfs_node *node, struct vm_area_struct *vma)
{
	u64 pages;

	if (!node->ops->map)
		return -ENODEV;
	/* A bare frame cannot be copied on write. */
	if (!(vma->vm_flags & VM_MAYSHARE) && (vma->vm_flags & VM_WRITE))
		return -EINVAL;
	pages = DIV_ROUND_UP_ULL(revfs_as_rich(node)->size, PAGE_SIZE);
	return pages && (vma->vm_pgoff >= pages || vma_pages(vma) > pages - vma->vm_pgoff) ?
	       -ENXIO : 0;
}

int revfs_fop_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct revfs_file *file = &revfs_open_of(filp)->file;
	struct revfs_call call;
	int err;

	err = revfs_file_enter(&call, file);
	if (err)
		return err;
	err = revfs_check_mapping(file->node, vma);
	if (!err) {
		compat_vm_flags_mod(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP,
				    vma->vm_flags & VM_MAYSHARE ? 0 : VM_MAYWRITE);
		if (file->node->ops->flags & REVFS_FILE_MAP_UNCACHED)
			vma->vm_page_prot = pgprot_noncached(vma->vm_page_prot);
		vma->vm_ops = &revfs_vm_ops;
	}
	revfs_exit(&call);
	return err;
}
