#include "pmu/machine.h"

#include "base/os/file.h"
#include "base/text.h"
#include "pmu/encoding.h"

#define DEVICES "/sys/bus/event_source/devices"

// Files in sysfs do not know their own size, so they are read as streams.
static const char *first_line(tine_arena *arena, const char *path)
{
    char line[4096];
    FILE *file = fopen(path, "r");
    bool is_read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return is_read ? tine_arena_copy_bytes(arena, line, strcspn(line, "\r\n")) : NULL;
}

const char *tine_pmu_unit_file(tine_pmu_machine *machine, const tine_pmu_unit *unit,
                               const char *folder, const char *name)
{
    if (strchr(name, '/'))
        return NULL;
    TINE_AUTO_FREE char *path =
        tine_format("%s" DEVICES "/%s/%s/%s", machine->root, unit->name, folder, name);
    return first_line(&machine->arena, path);
}

void tine_pmu_unit_events(const tine_pmu_machine *machine, const tine_pmu_unit *unit,
                          tine_text_list *to)
{
    TINE_AUTO_FREE char *path = tine_format("%s" DEVICES "/%s/events", machine->root, unit->name);
    TINE_AUTO_TEXT_LIST files = {0};
    tine_error_free(tine_folder_list(path, &files));
    TINE_EACH (file, &files)
        if (!strchr(*file, '.')) // NAME.scale and the like describe NAME.
            TINE_PUSH(to, TINE_TAKE(*file));
}

static tine_cpu_model read_x86_model(const tine_pmu_machine *machine)
{
    TINE_AUTO_FREE char *path = tine_format("%s/proc/cpuinfo", machine->root);
    FILE *file = fopen(path, "r");
    tine_cpu_model model = {0};
    for (char line[256]; file && fgets(line, sizeof line, file) && *line != '\n';) {
        const char *colon = strchr(line, ':');
        uint32_t number = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
        if (tine_text_starts_with(line, "vendor_id"))
            model.vendor = strstr(line, "GenuineIntel")   ? TINE_VENDOR_INTEL
                           : strstr(line, "AuthenticAMD") ? TINE_VENDOR_AMD
                                                          : TINE_VENDOR_UNKNOWN;
        else if (tine_text_starts_with(line, "cpu family"))
            model.family = number;
        else if (tine_text_starts_with(line, "model\t"))
            model.model = number;
    }
    if (file)
        fclose(file);
    return model;
}

static tine_cpu_model read_model(tine_pmu_machine *machine, const tine_pmu_unit *unit)
{
    TINE_AUTO_FREE char *path =
        tine_format("%s/sys/devices/system/cpu/cpu%lu/regs/identification/midr_el1", machine->root,
                    strtoul(unit->cpus, NULL, 10));
    const char *text = first_line(&machine->arena, path);
    if (!text) {
        tine_cpu_model model = read_x86_model(machine);
        model.is_small_core = strcmp(unit->name, "cpu_atom") == 0;
        return strcmp(unit->name, "cpu_lowpower") == 0 ? (tine_cpu_model){0} : model;
    }
    uint32_t midr = (uint32_t)strtoull(text, NULL, 16);
    return (tine_cpu_model){TINE_VENDOR_ARM, .family = midr >> 24, .model = midr >> 4 & 0xfff,
                            .revision = (midr >> 16 & 0xf0) | (midr & 0xf)};
}

static void add_unit(tine_pmu_machine *machine, const char *name)
{
    tine_pmu_unit unit = {.name = tine_arena_copy(&machine->arena, name)};
    const char *type = tine_pmu_unit_file(machine, &unit, ".", "type"),
               *cpus = tine_pmu_unit_file(machine, &unit, ".", "cpus"),
               *mask = tine_pmu_unit_file(machine, &unit, ".", "cpumask");
    if (!type || (cpus && !*cpus)) // Every core of that kind is off.
        return;
    unit.type = (uint32_t)strtoul(type, NULL, 10);
    unit.is_core = cpus || strcmp(name, "cpu") == 0;
    // These two have a mask of the CPUs that support them, and yet follow tasks.
    unit.is_uncore = mask && !unit.is_core && !tine_text_starts_with(name, "ibs_") &&
                     !tine_text_starts_with(name, "arm_spe");
    unit.cpus = cpus ? cpus : unit.is_uncore ? mask : "";
    if (unit.is_core)
        unit.family = tine_pmu_family_of(read_model(machine, &unit));
    machine->kinds_of_core += unit.is_core;
    TINE_PUSH(&machine->units, unit);
}

void tine_pmu_machine_read(tine_pmu_machine *out)
{
    const char *root = getenv("TINE_PMU_ROOT");
    *out = (tine_pmu_machine){.root = root ? root : ""};
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error_free(
        tine_folder_list(tine_arena_format(&out->arena, "%s" DEVICES, out->root), &names));
    TINE_EACH (name, &names)
        add_unit(out, *name);
    const char *smt = first_line(
        &out->arena,
        tine_arena_format(&out->arena, "%s/sys/devices/system/cpu/smt/active", out->root));
    out->has_smt = smt && *smt == '1';
}

void tine_pmu_machine_release(tine_pmu_machine *machine)
{
    TINE_RELEASE(&machine->units);
    tine_arena_release(&machine->arena);
}

bool tine_pmu_offers(const char *name)
{
    TINE_AUTO_PMU_MACHINE machine = {0};
    tine_pmu_machine_read(&machine);
    TINE_AUTO_VEC tine_encodings encodings = {0};
    TINE_AUTO(tine_error) err = tine_pmu_encode(&machine, name, "", &encodings);
    return !err;
}
