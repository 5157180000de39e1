// SPDX-License-Identifier: GPL-2.0
#include "values/values.h"

const struct revfs_kind *const revfs_kinds[] = {
	[REVFS_KIND_DIR]	= &revfs_dir_kind,
	[REVFS_KIND_OBJECT]	= &revfs_object_kind,
	[REVFS_KIND_SYMLINK]	= &revfs_symlink_kind,
	[REVFS_KIND_LINK]	= &revfs_link_kind,
	[REVFS_KIND_USER_LINK]	= &revfs_user_link_kind,
	[REVFS_KIND_STORED]	= &revfs_stored_kind,
	[REVFS_KIND_FAKE]	= &revfs_fake_kind,
	[REVFS_KIND_TYPED]	= &revfs_typed_kind,
	[REVFS_KIND_FIELD]	= &revfs_field_kind,
	[REVFS_KIND_TEXT]	= &revfs_text_kind,
	[REVFS_KIND_SEQ]	= &revfs_seq_kind,
	[REVFS_KIND_BINARY]	= &revfs_binary_kind,
};
