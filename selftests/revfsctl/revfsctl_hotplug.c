// SPDX-License-Identifier: GPL-2.0
/* Devices under run, as libudev and Debian's programs see them: plug, unplug, event and reset. */
#include "machine.h"

#define STATE "state() { for top in $REVFS_CONTROL $REVFS_DEV /run/udev; do revfsctl dump --json" \
	      " $top | sed 's/\"ino\":[0-9]*,//; s/\"atime.*ctime_ns\":[0-9]*//;" \
	      " s/,\"format\":2//; s/,\"last\":true//' | sort; done;" \
	      " find /sys -path '/sys/class/*/*'; };"
/* Wait until all earlier events have been heard. */
#define SETTLE "revfsctl event online " BAT0 "; await '^UDEV.*online'; await '^KERNEL.*online';"

TEST(lsblk_lists_a_fake_disk)
{
	make_fixtures();
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "disk",
				    "/usr/bin/lsblk -nro NAME,MAJ:MIN,SIZE,TYPE; ls /sys/dev"),
			  "nvme7n1 259:7 1G disk\nblock\n");
}

TEST(libudev_has_the_fixtures_properties_tags_and_links)
{
	make_fixtures();
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "hub adapter",
				    "udevadm info -q property /dev/serial/by-id/toy | sort;"
				    "udevadm trigger -nv --tag-match=uaccess;"
				    "udevadm wait --timeout=20 /dev/ttyUSB0; udevadm settle;"
				    "udevadm trigger -nv --initialized-nomatch"),
			  "CURRENT_TAGS=:uaccess:\nDEVLINKS=/dev/serial/by-id/toy\n"
			  "DEVNAME=/dev/ttyUSB0\nDEVPATH=" USB1 "/1-1/tty/ttyUSB0\nID_SERIAL=toy\n"
			  "MAJOR=188\nMINOR=0\nSUBSYSTEM=tty\nTAGS=:uaccess:\n"
			  "/sys" USB1 "/1-1/tty/ttyUSB0\n");
}

TEST(both_kinds_of_listener_hear_parents_come_first_and_go_last)
{
	const char *events = "add 1-1\nadd ttyUSB0\nchange ttyUSB0\nremove ttyUSB0\nremove 1-1\n"
			     "online BAT0\n";

	make_fixtures();
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "hub battery",
				    "listen; revfsctl plug hub adapter;"
				    "revfsctl event change /dev/serial/by-id/toy;"
				    "revfsctl unplug " USB1 "/1-1;" SETTLE "heard KERNEL;"
				    "heard UDEV"),
			  fmt("%s%s", events, events));
}

TEST(a_listener_may_filter_by_subsystem_type_and_tag)
{
	make_fixtures();
	CHECK_STR(inside("hub", "for filter in -susb/usb_device -tuaccess; do listen -uk $filter;"
			 "revfsctl plug adapter; revfsctl unplug " USB1 "/1-1;"
			 "await '^UDEV.*remove';"
			 "heard UDEV; kill $!; done"),
		  "add 1-1\nremove 1-1\nadd ttyUSB0\nremove ttyUSB0\n");
}

TEST(a_write_to_uevent_sends_one_event_with_the_present_properties)
{
	make_fixtures();
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "battery",
				    "listen -p; echo LEVEL=low >>$REVFS_CONTROL" BAT0 "/uevent;"
				    "udevadm trigger -w -c change;" SETTLE "heard UDEV;"
				    "grep -c LEVEL=low events; grep -c SYNTH_UUID events;"
				    "grep SEQNUM events | sort -u | wc -l;"
				    "cat /sys" BAT0 "/uevent"),
			  "change BAT0\nonline BAT0\n4\n2\n2\nPOWER_SUPPLY_NAME=BAT0\nLEVEL=low\n");
}

TEST(uevent_takes_what_the_real_one_takes)
{
	const char *writes =
		"id=01234567-89ab-cdef-0123-456789ABCDEF; for text in bind bad 'add ' 'add x' Add"
		" \"add $id\" \"add ${id}0\" \"add $id A=1 b=2\" \"add $id A=\" \"add $id A=1-\""
		" \"add $id  A=1\"; do echo \"$text\" 2>/dev/null >$uevent && echo y || echo n;"
		"done";

	make_fixtures();
	CHECK_EQ(sh("uevent=/sys/devices/virtual/mem/full/uevent; { %s; } >real", writes), 0);
	CHECK_STR(inside("battery", strdupa(fmt("uevent=/sys" BAT0 "/uevent; %s", writes))),
		  get("real"));
}

TEST(a_uevent_that_was_replaced_is_taken_over_at_the_next_event)
{
	make_fixtures();
	CHECK_STR(inside("hub adapter battery",
			 "cd $REVFS_CONTROL/class/tty/ttyUSB0; sed -i s/toy/new/ uevent; cd /mnt;"
			 "listen; revfsctl event bind /sys/class/tty/ttyUSB0;"
			 "echo unbind >/sys/class/tty/ttyUSB0/uevent;" SETTLE "heard UDEV;"
			 "udevadm info -q property /dev/ttyUSB0 | grep ID_;"
			 "cd $REVFS_CONTROL/class/tty;"
			 "sed -i /ID_/d ttyUSB0/uevent; revfsctl event change $PWD/ttyUSB0;"
			 "udevadm info -q property /dev/ttyUSB0 | fails grep ID_"),
		  "bind ttyUSB0\nunbind ttyUSB0\nonline BAT0\nID_SERIAL=new\n");
}

TEST(trigger_waits_for_more_events_than_a_socket_holds)
{
	FILE *file = fopen("many", "w");

	for (int i = 0; i < 600; i++)
		fprintf(file, "{\"path\":\"/devices/virtual/toy/t%d\",\"subsystem\":\"toy\"}\n", i);
	fclose(file);
	CHECK_STR(inside("many", "timeout 100 udevadm trigger -wv | grep -c ^settle"), "600\n");
}

TEST(a_listener_that_stalls_for_a_second_loses_nothing)
{
	make_fixtures();
	CHECK_STR(inside("battery", "listen -uk; kill -STOP $!;"
			 "for _ in $(seq 600); do echo change >/sys" BAT0 "/uevent; done;"
			 "sleep 1; kill -CONT $!;"
			 "revfsctl event online " BAT0 "; await '^UDEV.*online';"
			 "heard UDEV | wc -l"), "601\n");
}

TEST(a_listener_that_has_stopped_does_not_hold_up_the_others)
{
	make_fixtures();
	CHECK_STR(inside("battery", "listen; kill -STOP $!; stopped=$!; rm events; listen;"
			 "for _ in $(seq 500); do echo change; done |"
			 "while read -r action; do echo $action >/sys" BAT0 "/uevent; done;" SETTLE
			 "heard UDEV | wc -l; kill -KILL $stopped"), "501\n");
}

TEST(a_plug_that_waits_for_its_fixture_holds_up_no_other_command)
{
	make_fixtures();
	CHECK_STR(inside("hub battery", "{ sleep 1; timeout 20 revfsctl unplug " BAT0 " &&"
			 " cat adapter; } | revfsctl plug -; ls /dev/ttyUSB0"), "/dev/ttyUSB0\n");
}

TEST(listeners_hear_each_of_many_racing_plugs_in_order)
{
	const char *script =
		"cycle() { for _ in 1 2 3; do revfsctl plug $1; test -e $2;"
		" revfsctl unplug $3; test ! -e $2; done; };"
		"laps() { heard $1 | grep -E $2 | xargs -n$3 | uniq -c | xargs; };"
		"listen; while :; do udevadm info -e || :; done >/dev/null 2>&1 &"
		"cycle adapter /dev/serial/by-id/toy " USB1 "/1-1 &"
		"cycle disk /sys/block/nvme7n1 /dev/nvme7n1; wait $!;" SETTLE
		"for source in KERNEL UDEV; do laps $source '1-1|USB' 8; laps $source nvme 4; done";
	const char *laps = "3 add 1-1 add ttyUSB0 remove ttyUSB0 remove 1-1\n"
			   "3 add nvme7n1 remove nvme7n1\n";

	make_fixtures();
	do {
		const char *heard = inside_as(random_below(2), "hub battery", script);

		CHECK_STR(heard, fmt("%s%s", laps, laps));
	} while (time_left());
}

TEST(lsusb_sees_a_device_that_is_plugged_in_meanwhile)
{
	make_fixtures();
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "hub", "fails /usr/bin/lsusb;"
				    "until /usr/bin/lsusb; do :; done | cut -c-32 &"
				    "revfsctl plug adapter; wait"),
			  "Bus 001 Device 002: ID 0403:6001\n");
}

TEST(unplug_leaves_nothing_of_the_device)
{
	make_fixtures();
	CHECK_STR(inside("hub", "revfsctl plug adapter;"
			 "ln -s ../devices/platform/xhci/usb1/1-1/tty $REVFS_CONTROL/class/alias;"
			 "revfsctl unplug " USB1 "/1-1; find /sys /dev/ /run/udev |"
			 "grep -e 1-1 -e USB0 -e '18[89]' -e alias -e /dev/serial -e /dev/bus ||"
			 "ls /sys/bus/usb/devices"), "usb1\n");
}

TEST(a_node_can_be_filled_read_and_served)
{
	make_fixtures();
	put("filled", "{\"path\":\"/dev/ttyUSB0\",\"value\":\"ready\\n\"}");
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "hub adapter filled",
				    "cat /dev/ttyUSB0; echo AT >/dev/serial/by-id/toy;"
				    "cat $REVFS_DEV/ttyUSB0; stat -c %a /dev/ttyUSB0;"
				    "(revfsctl serve --read='echo OK' $REVFS_DEV/ttyUSB0 &) |"
				    " grep -m1 y;"
				    "head -n1 /dev/ttyUSB0"), "ready\nAT\n660\nready\nOK\n");
}

TEST(reset_brings_back_the_starting_state_and_tells_the_listeners)
{
	make_fixtures();
	put("more", "{\"path\":\"config\",\"value\":\"ab\",\"binary\":true,\"size\":99999}"
	    "{\"path\":\"bad\",\"errno\":\"EIO\",\"mode\":444}"
	    "{\"path\":\"link\",\"target\":\"bad\"}"
	    "{\"path\":\"/devices/virtual/toy/a\",\"subsystem\":\"toy\"}"
	    "{\"path\":\"/devices/virtual/toy/b\",\"subsystem\":\"toy\"}");
	FOR_ROOT_AND_USER(as_user)
		CHECK_STR(inside_as(as_user, "more hub battery disk", STATE
				    "revfsctl reset; before=$(state);"
				    "exec 5</sys" BAT0 "/energy_now;"
				    "revfsctl plug adapter; revfsctl unplug /devices/virtual/toy/a;"
				    "echo x | dd of=/dev/nvme7n1 seek=99999 2>/dev/null;"
				    "cd $REVFS_CONTROL;"
				    "echo 1 >." BAT0 "/energy_now; ln -sf config link;"
				    "chmod 700 class bad;"
				    "setfattr -x user.revfs.read_errno bad; mkdir -p new/dir;"
				    "echo x | dd of=/sys/config bs=1 seek=9000 conv=notrunc"
				    " 2>/dev/null;"
				    "setfattr -n user.revfs.keep -v 1 ." BAT0 "/type; cd /mnt;"
				    "listen; revfsctl reset; revfsctl reset;"
				    "echo move >/sys/class/toy/a/uevent;"
				    SETTLE "heard UDEV; cat <&5; echo \"$before\" >/run/before;"
				    "state | diff /run/before -"),
			  "remove ttyUSB0\nremove 1-1\nadd a\nchange BAT0\nmove a\nonline BAT0\n"
			  "40000000\n");
}

/* The first reset reads every file. The later ones go by what has a new ctime. */
TEST(a_later_reset_notices_each_kind_of_change)
{
	static const char *const changes[] = {
		"echo 2 >a/f", "echo 2 >/sys/a/f", ": >a/f", "chmod 600 a/f", "chmod 700 a",
		"chown 5 a/f", "setfattr -n user.revfs.read_errno -v 5 a/f", "touch a/new",
		"rm a/l", "mv a/f x; mv b/f a/f; mv x b/f", "mv a x; mv b a; mv x b",
	};
	char *script = STATE "state >/run/before; cd $REVFS_CONTROL;";

	put("two", "{\"path\":\"a/f\",\"value\":1}{\"path\":\"b/f\",\"value\":3}"
	    "{\"path\":\"a/l\",\"target\":\"f\"}");
	FOR_EACH(change, changes)
		OK(asprintf(&script, "%s revfsctl reset; revfsctl reset; %s; revfsctl reset;"
			    "state | cmp -s /run/before - || echo '%s';",
			    script, *change, *change));
	CHECK_STR(inside("two", script), "");
}

TEST(reset_replaces_a_device_that_was_plugged_in_for_a_recorded_one)
{
	make_fixtures();
	put("other", "{\"path\":\"" USB1 "\",\"subsystem\":\"usb\",\"attributes\":{\"new\":1}}");
	CHECK_STR(inside("hub battery", "revfsctl unplug " USB1 "; revfsctl plug other; listen;"
			 "revfsctl reset; revfsctl reset;" SETTLE "heard UDEV; ls /sys" USB1),
		  "remove usb1\nadd usb1\nonline BAT0\nsubsystem\nuevent\n");
}

TEST(reset_leaves_alone_what_has_not_changed)
{
	make_fixtures();
	put("bus", "{\"path\":\"bus/usb/uevent\",\"value\":\"\"}"
	    "{\"path\":\"/devices/platform/last/f\",\"value\":1}");
	CHECK_STR(inside("hub battery bus", "revfsctl unplug " USB1 "; listen;"
			 "when() { stat -c %z /sys/devices/platform/last; }; before=$(when);"
			 "sleep .1;"
			 "revfsctl reset;" SETTLE "heard UDEV; test \"$(when)\" = \"$before\""),
		  "add usb1\nonline BAT0\n");
}

TEST(a_device_that_is_made_by_hand_is_announced_and_removed)
{
	make_fixtures();
	CHECK_STR(inside("battery", "mkdir $REVFS_CONTROL/devices/d; listen;"
			 "echo SUBSYSTEM=toy >$REVFS_CONTROL/devices/d/uevent;"
			 "revfsctl event add /devices/d; revfsctl reset;" SETTLE "heard UDEV"),
		  "add d\nremove d\nonline BAT0\n");
}

TEST(a_plugged_path_may_lead_through_the_machines_links)
{
	make_fixtures();
	put("part", "{\"path\":\"/sys/block/nvme7n1/p1\",\"subsystem\":\"block\","
	    "\"attributes\":{\"dev\":\"259:8\",\"partition\":1}}");
	CHECK_STR(inside("disk", "revfsctl plug part; realpath /sys/class/block/p1; ls /sys/block"),
		  "/sys/devices/pci0000:00/0000:00:05.0/nvme/nvme7/nvme7n1/p1\nnvme7n1\n");
}

TEST(a_served_stream_answers_each_command)
{
	make_fixtures();
	CHECK_STR(inside("hub adapter", "setfattr -n user.revfs.binary -v 1 $REVFS_DEV/ttyUSB0;"
			 "revfsctl serve --write='cat >/run/last' --read='cat /run/last'"
			 " $REVFS_DEV/ttyUSB0 >events & await ready; exec 3<>/dev/ttyUSB0;"
			 "for word in one two; do echo $word >&3; dd count=1 status=none <&3;"
			 "done"),
		  "one\ntwo\n");
}

TEST(reset_gives_back_the_files_of_a_dead_server)
{
	make_fixtures();
	CHECK_STR(inside("battery", "revfsctl serve --read='echo 1' $REVFS_CONTROL" BAT0 "/type"
			 " >events & await ready; revfsctl reset; cat /sys" BAT0 "/type;"
			 "kill -9 $!;"
			 "wait 2>/dev/null; revfsctl reset;"
			 "cat /sys" BAT0 "/type"), "1\nBattery\n");
}

TEST(a_request_that_cannot_be_met_names_its_cause_and_changes_nothing)
{
	static const struct { const char *command, *message; } rows[] = {
		{ "plug hub", "hub: no new device: each is plugged in already" },
		{ "plug same_node",
		  "same_node: line 1: cannot plug it in: /dev/ttyUSB0 belongs to" },
		{ "plug same_name", "/sys/class/tty/ttyUSB0 belongs to another device" },
		{ "plug disk leaves", "leaves: line 1: the link \"l\" leads out of /sys" },
		{ "plug disk missing", "missing: No such file or directory" },
		{ "unplug /devices/none", "/devices/none: no such device" },
		{ "unplug /sys/class", "/sys/class: not a device" },
		{ "unplug " USB1, "something that --keep names is in the device" },
		{ "event change /../tmp", "/../tmp: not a device" },
		{ "event change /devices/long", "its uevent is too long for an event" },
		{ "event chnage " USB1, "chnage: an ACTION is add, remove, change" },
	};
	char *script = STATE "state >/run/before;";
	const char *output;

	make_fixtures();
	put("same_node", "{\"path\":\"/devices/x\",\"subsystem\":\"tty\",\"node\":\"ttyUSB0\","
	    "\"attributes\":{\"dev\":\"188:9\"}}");
	put("same_name", "{\"path\":\"/devices/x/ttyUSB0\",\"subsystem\":\"tty\"}");
	put("leaves", "{\"path\":\"l\",\"target\":\"/etc\"}");
	put("long", fmt("{\"path\":\"/devices/long\",\"subsystem\":\"toy\","
			"\"properties\":{\"A\":\"%02100d\"}}", 1));
	CHECK_EQ(sh("mount -t tmpfs none /sys/devices && mkdir -p /sys" USB1 "/kept"), 0);
	FOR_EACH(row, rows)
		OK(asprintf(&script, "%s fails revfsctl %s;", script, row->command));
	OK(asprintf(&script, "%s state | diff /run/before -", script));
	output = inside("--keep=/sys" USB1 "/kept hub adapter long", script);
	FOR_EACH(row, rows) {
		context("%s: %s", row->command, output);
		CHECK(strstr(output, row->message));
	}
	CTL_GIVES(1, "revfsctl: this command is for use inside \"revfsctl run\"\n", ctl("reset"));
}

TEST(a_plug_that_finds_no_room_leaves_nothing)
{
	make_fixtures();
	put("huge", "{\"path\":\"" USB1 "/1-1/memory\",\"binary\":true,\"size\":2e15}");
	CHECK_STR(inside("hub", STATE "state >/run/before; fails revfsctl plug adapter huge;"
			 "state | diff /run/before -;"
			 "ls -A $REVFS_CONTROL/.. | grep -c revfsctl || :"),
		  "revfsctl: /sys" USB1 "/1-1/memory: File too large (see the mount's"
		  " max_value=)\n0\n");
}
