# A simulated module is one line that says what it was built from. Headers that hold a file `too-new` fail the build.
HEADERS = /lib/modules/$(KERNEL_UNAME)/build
ERROR += $(notdir $(wildcard $(HEADERS)/too-new))

modules:
	echo "$(VERSION) $(TYPE) with $(CC) for $(KERNEL_UNAME)" >>/var/log/simulated-builds
	test -z "$(strip $(ERROR))" || { echo "nvidia/nv.c:1:1: error: $(strip $(ERROR))"; exit 1; }
	for name in nvidia nvidia-uvm nvidia-modeset; do echo "$(VERSION) $(TYPE) $(KERNEL_UNAME)" >$$name.ko; done
