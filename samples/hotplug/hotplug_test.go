// SPDX-License-Identifier: GPL-2.0

// Run it in this folder: go test -exec 'revfsctl run machine.json --' hotplug_test.go
package hotplug

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func revfsctl(t *testing.T, arguments ...string) {
	t.Helper()
	if output, err := exec.Command("revfsctl", arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestThePortIsWholeWhenItIsAnnounced(t *testing.T) {
	revfsctl(t, "reset")
	socket, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC,
		syscall.NETLINK_KOBJECT_UEVENT)
	check(t, err)
	defer syscall.Close(socket)
	check(t, syscall.Bind(socket, &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK, Groups: 1}))

	// The kernel's events have been sent by the time plug ends.
	revfsctl(t, "plug", "adapter.json")
	event := make([]byte, 4096)
	for _, want := range []string{"/usb1/1-1", "/usb1/1-1/tty/ttyUSB0"} {
		size, _, err := syscall.Recvfrom(socket, event, syscall.MSG_DONTWAIT)
		check(t, err)
		summary, _, _ := strings.Cut(string(event[:size]), "\x00")
		if summary != "add@/devices/platform/xhci"+want {
			t.Fatalf("got the event %q", summary)
		}
	}
	node, err := os.Stat("/dev/serial/by-id/usb-Toy_Adapter")
	check(t, err)
	if node.Mode()&os.ModeCharDevice == 0 {
		t.Fatalf("the node has the mode %v", node.Mode())
	}
}
