/* The NICs and the GPU: ABI/testing/sysfs-bus-pci. */
#include "common/base/error.h"
#include "rt-config/audit/check.h"
#include "rt-config/pci.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct line driver_of(const char *root, const char *address)
{
    return sysroot_link(root, PATH(PCI_FOLDER "/%s/driver", address));
}

static bool is_dpdk_nic(const char *root, const char *address)
{
    return !strncmp(pci_attribute(root, address, "class").text, "0x02", 4) &&
           !strcmp(driver_of(root, address).text, "vfio-pci");
}

static bool is_nvidia_gpu(const char *root, const char *address)
{
    return !strncmp(pci_attribute(root, address, "class").text, "0x03", 4) &&
           !strcmp(pci_attribute(root, address, "vendor").text, "0x10de");
}

static void add_device(struct rt_devices *devices, size_t *count, const char *address)
{
    size_t index = devices->nic_count + devices->gpu_count;
    snprintf(devices->address[index], sizeof(devices->address[index]), "%.15s", address);
    devices->near[index] = devices->address[index];
    ++*count;
}

static void add_all(struct rt_devices *devices, size_t *count, size_t count_max, const char *root,
                    bool (*matches)(const char *root, const char *address))
{
    FOR_EACH_NAME (address, root, PCI_FOLDER, "*")
        if (*count < count_max && matches(root, address.text))
            add_device(devices, count, address.text);
}

static int add_named(struct rt_devices *devices, size_t *count, const char *root, const char *name)
{
    struct line address = pci_address_of(root, name);
    if (!address.found)
        return FAIL(ENODEV, "'%s' is neither a PCI address in %s" PCI_FOLDER " nor a PCI card's interface",
                    name, root);
    add_device(devices, count, address.text);
    return 0;
}

int rt_find_devices(struct rt_devices *devices, const struct rt_target *target)
{
    *devices = (struct rt_devices){0};
    for (size_t i = 0; i < target->nics->count; i++) {
        int status = add_named(devices, &devices->nic_count, target->root, target->nics->item[i]);
        if (status)
            return status;
    }
    if (!devices->nic_count)
        add_all(devices, &devices->nic_count, VALUE_LIST_MAX, target->root, is_dpdk_nic);
    if (target->finds_on_cpu)
        return 0;
    if (target->gpu[0])
        return add_named(devices, &devices->gpu_count, target->root, target->gpu);
    add_all(devices, &devices->gpu_count, 1, target->root, is_nvidia_gpu);
    return 0;
}

static void check_locality(struct audit *audit)
{
    const char *address = audit->address;
    struct line node = pci_attribute(audit->root, address, "numa_node");
    cpu_set_t local = sysroot_cores(audit->root, PATH(PCI_FOLDER "/%s/local_cpulist", address));
    cpu_set_t remote = cores_without(audit->polled, local);
    bool several_nodes = sysroot_exists(audit->root, "/sys/devices/system/node/node1");
    if (!cores_count(local) || (several_nodes && !strcmp(node.text, "-1")))
        note(audit, RT_UNKNOWN, PATH("the firmware gives %s no NUMA node", address),
             "look up its slot in the server's manual");
    else if (cores_count(remote))
        note(audit, RT_WARN,
             PATH("%s is on node %s, away from cores %s", address, node.text, cores_list(remote).text),
             PATH("poll on cores among %s, or move the card to the other socket's slots",
                  cores_list(local).text));
    else
        NOTE_PASS(audit, "%s is next to the planned cores", address);
}

static void check_link(struct audit *audit)
{
    const char *address = audit->address;
    double width = strtod(pci_attribute(audit->root, address, "current_link_width").text, NULL);
    double width_max = strtod(pci_attribute(audit->root, address, "max_link_width").text, NULL);
    double speed_gts = strtod(pci_attribute(audit->root, address, "current_link_speed").text, NULL);
    double speed_max_gts = strtod(pci_attribute(audit->root, address, "max_link_speed").text, NULL);
    struct path found =
        path_of("%s has x%g of x%g, at %g of %g GT/s", address, width, width_max, speed_gts, speed_max_gts);
    if (!width || !speed_gts)
        note(audit, RT_UNKNOWN, PATH("%s reports no link", address), "check outside any virtual machine");
    else if (width < width_max)
        note(audit, RT_WARN, found.text, "move the card to a slot with all its lanes");
    else if (speed_gts < speed_max_gts)
        note(audit, RT_WARN, found.text,
             "check again under load, as an idle card may slow its link; then move it to a faster slot");
    else
        NOTE_PASS(audit, "%s", found.text);
}

/* DPDK drives Mellanox cards beside their kernel driver. */
static void check_driver(struct audit *audit)
{
    const char *address = audit->address;
    struct line driver = driver_of(audit->root, address);
    struct path found = path_of("%s is bound to %s", address, driver.found ? driver.text : "no driver");
    note(audit, has_word("vfio-pci mlx4_core mlx5_core", driver.text) ? RT_PASS : RT_WARN, found.text,
         PATH("modprobe vfio-pci && dpdk-devbind.py --bind=vfio-pci %s", address));
}

static struct line device_minor(const struct audit *audit)
{
    return sysroot_field(audit->root, PATH("/proc/driver/nvidia/gpus/%s/information", audit->address),
                         "Device Minor:");
}

/* Whether the process has the GPU's device file open; -1 if its files cannot be read. */
static int holds_gpu(const struct audit *audit, const char *process)
{
    struct path device = path_of("nvidia%s", device_minor(audit).text);
    int holds = -1;
    FOR_EACH_NAME (file, audit->root, PATH("%s/fd", process), "*")
        holds = MAX(holds, !strcmp(sysroot_link(audit->root, PATH("%s/fd/%s", process, file.text)).text,
                                   device.text));
    return holds;
}

static void check_sharing(struct audit *audit)
{
    static const struct {
        const char *process, *fix;
    } sharers[] = {
        {"Xorg", "drive the display from another card, or stop it: systemctl isolate multi-user.target"},
        {"nvidia-cuda-mps-server", "stop MPS: echo quit | nvidia-cuda-mps-control"},
    };
    if (!device_minor(audit).found)
        return;
    for (size_t i = 0; i < COUNT_OF(sharers); i++) {
        struct path process = find_process(audit, sharers[i].process);
        int holds = process.text[0] ? holds_gpu(audit, process.text) : 0;
        if (holds < 0)
            note_unreadable(audit, PATH("%s/fd", process.text));
        else if (holds)
            note(audit, RT_FAIL, PATH("%s uses %s", sharers[i].process, audit->address), sharers[i].fix);
    }
    NOTE_PASS(audit, "neither an X server nor MPS uses %s", audit->address);
}

/* In persistence mode NVIDIA's daemon holds the GPU's device file open. It may also run without. */
static void check_persistence(struct audit *audit)
{
    const char *address = audit->address;
    struct path daemon = find_process(audit, "nvidia-persistenced");
    const char *fix = "systemctl enable --now nvidia-persistenced && nvidia-smi -pm 1";
    if (!device_minor(audit).found) {
        note(audit, RT_WARN, PATH("NVIDIA's driver does not have %s", address),
             "install and load the driver");
        return;
    }
    if (!daemon.text[0]) {
        note(audit, RT_WARN, "nvidia-persistenced is not running", fix);
        return;
    }
    int held = holds_gpu(audit, daemon.text);
    if (held < 0)
        note_unreadable(audit, PATH("%s/fd", daemon.text));
    else if (held)
        NOTE_PASS(audit, "nvidia-persistenced holds %s", address);
    else
        note(audit, RT_WARN, PATH("nvidia-persistenced does not hold %s", address), fix);
}

static void check_iommu(struct audit *audit)
{
    if (!sysroot_exists(audit->root, "/sys/kernel"))
        return;
    bool is_on = false;
    FOR_EACH_NAME (unit, audit->root, "/sys/class/iommu", "*")
        is_on = true;
    if (is_on)
        NOTE_PASS(audit, "on");
    else
        note(audit, RT_WARN, "off, or there is none",
             PATH("turn on VT-d or AMD-Vi in the firmware, then %s", boot_fix(IOMMU_ARGUMENTS).text));
}

const struct check bus_checks[] = {
    {"iommu", check_iommu, "vfio needs it to hand a NIC to an unprivileged process safely"},
    {0},
};

const struct check nic_checks[] = {
    {"vfio", check_driver, "DPDK reaches a NIC that the kernel drives only through slower sockets"},
    {"nic_numa", check_locality, "every packet would cross the link between sockets"},
    {"nic_pcie", check_link, "a narrow or slow link drops packets below the line rate"},
    {0},
};

const struct check gpu_checks[] = {
    {"gpu_numa", check_locality, "every frame and every answer would cross the link between sockets"},
    {"gpu_pcie", check_link, "the GPU reads every hit over this link"},
    {"gpu_sharing", check_sharing,
     "a display's watchdog kills a resident kernel, and under MPS not all its blocks may run"},
    {"gpu_persistence", check_persistence,
     "otherwise each start takes seconds longer, and the GPU forgets its clock settings"},
    {0},
};
