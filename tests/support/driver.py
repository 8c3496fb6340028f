"""A stand-in for NVIDIA's driver, which answers with whatever status a file holds."""

import subprocess

SOURCE = r"""
#include <stdio.h>
static int status(const char *call) {
    char path[4096];
    int found = 0;
    snprintf(path, sizeof path, "%s/%s", FOLDER, call);
    FILE *file = fopen(path, "r");
    if (file) fscanf(file, "%d", &found), fclose(file);
    return found;
}
int cuInit(int flags) { return status("cuInit"); }
int cuDeviceGetCount(int *count) { *count = 8 - status("gone"); return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return status("retain"); }
int cuDevicePrimaryCtxRelease(int device) { return 0; }
"""
FAULTS = {"busy": ("retain", 46), "no uvm": ("cuInit", 999), "gone": ("gone", 8)}


class StandInDriver:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        options = ["-shared", "-fPIC", "-w", f'-DFOLDER="{folder}"', "-Wl,-soname,libcuda.so.1"]
        command = ["cc", *options, "-o", folder / "libcuda.so.1", "-x", "c", "-"]
        subprocess.run(command, input=SOURCE.encode(), check=True)

    def fail(self, fault):
        name, status = FAULTS[fault]
        (self.folder / name).write_text(str(status))

    def mend(self):
        for name, _ in FAULTS.values():
            (self.folder / name).unlink(missing_ok=True)
