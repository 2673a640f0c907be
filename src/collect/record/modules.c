#include "collect/record/modules.h"

#include "base/os/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "collect/record/announced.h"
#include "collect/record/held_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DELETED " (deleted)"

typedef struct {
    uint64_t device, inode, namespace;
    int fd;
    int mounts; // Keeps the namespace, whose mounts would otherwise go with its last process.
} root_directory;

// A jitdump file. A runtime maps it before it has any code.
typedef struct {
    uint32_t pid;
    int fd;
} unclaimed_dump;

struct tine_modules {
    tine_writer *writer;
    bool is_live;
    tine_locator *locator;
    tine_arena arena;
    TINE_VEC(tine_code_module *) all;
    tine_strings identities;
    tine_map by_identity; // To the module's number.
    TINE_VEC(root_directory) roots;
    tine_map mounts; // As the collection began.

    pthread_mutex_t use_lock;
    tine_module_id kernel;
    TINE_VEC(tine_code_module *) generating; // Those whose `jit` is still to be tended.
    TINE_VEC(unclaimed_dump) dumps;
    tine_announced_code announced;
};

tine_modules *tine_modules_create(tine_writer *writer, tine_locator *locator)
{
    tine_modules *modules = TINE_NEW(tine_modules);
    modules->writer = writer;
    modules->is_live = !locator;
    modules->locator = locator;
    modules->mounts = tine_held_file_mounts();
    pthread_mutex_init(&modules->use_lock, NULL);
    return modules;
}

static void close_file(tine_code_module *module)
{
    tine_elf_code_free(TINE_TAKE(module->elf));
    if (module->fd >= 0)
        close(module->fd);
    module->fd = -1;
}

void tine_modules_free(tine_modules *modules)
{
    if (!modules)
        return;
    TINE_EACH (module, &modules->all) {
        close_file(*module);
        tine_jit_free((*module)->jit);
    }
    TINE_EACH (dump, &modules->dumps)
        close(dump->fd);
    TINE_RELEASE(&modules->dumps);
    tine_announced_release(&modules->announced);
    TINE_RELEASE(&modules->generating);
    TINE_EACH (root, &modules->roots) {
        close(root->fd);
        if (root->mounts >= 0)
            close(root->mounts);
    }
    TINE_RELEASE(&modules->all);
    TINE_RELEASE(&modules->roots);
    tine_strings_release(&modules->identities);
    tine_map_release(&modules->by_identity);
    tine_map_release(&modules->mounts);
    tine_arena_release(&modules->arena);
    pthread_mutex_destroy(&modules->use_lock);
    free(modules);
}

static tine_code_module *add(tine_modules *modules, enum tine_module_kind kind, const char *path)
{
    tine_code_module *module = tine_arena_alloc(&modules->arena, 1, sizeof *module);
    TINE_PUSH(&modules->all, module);
    *module = (tine_code_module){.number = (uint32_t)modules->all.count, .fd = -1, .root = -1};
    module->record = (tine_module){.kind = kind, .path = tine_arena_copy(&modules->arena, path)};
    return module;
}

static void keep_build_id(tine_modules *modules, tine_code_module *module, tine_bytes id)
{
    module->record.build_id =
        (tine_bytes){tine_arena_copy_bytes(&modules->arena, id.data, id.size), id.size};
}

static root_directory identify_root(const char *process)
{
    TINE_AUTO_FREE char *root = tine_path_join(process, "root");
    TINE_AUTO_FREE char *mounts = tine_path_join(process, "ns/mnt");
    tine_file_info info = tine_file_examine(root);
    return (root_directory){info.device, info.inode, tine_file_examine(mounts).inode, -1, -1};
}

static bool is_same_root(const root_directory *a, const root_directory *b)
{
    return a->device == b->device && a->inode == b->inode && a->namespace == b->namespace;
}

static int hold_root(tine_modules *modules, uint32_t tid)
{
    TINE_AUTO_FREE char *process = tine_format("/proc/%u", tid);
    root_directory own = identify_root("/proc/self"), theirs = identify_root(process);
    if (!modules->is_live || !theirs.inode || is_same_root(&own, &theirs))
        return -1;
    TINE_EACH (root, &modules->roots)
        if (is_same_root(root, &theirs))
            return root->fd;
    TINE_AUTO_FREE char *path = tine_path_join(process, "root");
    theirs.fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (theirs.fd < 0)
        return -1;
    TINE_AUTO_FREE char *mounts = tine_path_join(process, "ns/mnt");
    theirs.mounts = open(mounts, O_RDONLY | O_CLOEXEC);
    TINE_PUSH(&modules->roots, theirs);
    return theirs.fd;
}

// The kernel reports the first 20 bytes of a longer build id at most, and perf pads a shorter one.
static bool is_same_build(tine_bytes found, tine_bytes reported)
{
    return found.size &&
           memcmp(found.data, reported.data, TINE_MIN(found.size, reported.size)) == 0;
}

// Takes `path` only if it is the file that was mapped. `is_certain` if the kernel vouches for that.
static bool try_file(const tine_modules *modules, tine_code_module *module,
                     const tine_mapping *mapping, const char *path, bool is_certain)
{
    tine_file_info info = tine_file_examine(path);
    // Devices are not compared: on overlayfs and btrfs, stat reports others than the kernel maps.
    bool is_other_file = mapping->inode && mapping->inode != info.inode && !is_certain;
    if (info.kind != TINE_FILE_REGULAR || (is_other_file && !mapping->build_id.size))
        return false;
    module->fd = tine_held_file_open(path, module->root < 0 ? &modules->mounts : NULL);
    module->elf = module->fd < 0 ? NULL : tine_elf_code_open(module->fd);
    if (!module->elf || (mapping->build_id.size &&
                         !is_same_build(tine_elf_code_build_id(module->elf), mapping->build_id))) {
        close_file(module);
        return false;
    }
    if (!tine_held_file_may_stay_open(module->fd)) {
        tine_elf_code_forget_descriptor(module->elf);
        close(module->fd);
        module->fd = -1;
    }
    module->record.file_size = info.size;
    module->record.modified = info.modified;
    return true;
}

static bool open_file(tine_modules *modules, tine_code_module *module, uint32_t tid,
                      const tine_mapping *mapping)
{
    const char *path = module->record.path;
    if (modules->locator) {
        if (try_file(modules, module, mapping, path, false))
            return true;
        const char *copy = modules->locator->binary(modules->locator, path, mapping->build_id);
        return copy && try_file(modules, module, mapping, copy, false);
    }
    module->root = hold_root(modules, tid);
    TINE_AUTO_FREE char *in_root = tine_format("/proc/%u/root%s", tid, path);
    TINE_AUTO_FREE char *program = tine_format("/proc/%u/exe", tid);
    TINE_AUTO_FREE char *mapped =
        tine_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end);
    // By now the process may have mapped something else there.
    TINE_AUTO_FREE char *mapped_now = tine_proc_link("%s", mapped);
    bool is_still_mapped = mapped_now && tine_text_starts_with(mapped_now, path);
    return try_file(modules, module, mapping, in_root, false) ||
           try_file(modules, module, mapping, path, false) ||
           try_file(modules, module, mapping, program, false) ||
           try_file(modules, module, mapping, mapped, is_still_mapped);
}

static void copy_vdso(tine_modules *modules, tine_code_module *module, uint32_t tid,
                      const tine_mapping *mapping)
{
    enum {
        LARGEST_VDSO = 1 << 20
    };
    size_t size = TINE_MIN(mapping->end - mapping->start, (uint64_t)LARGEST_VDSO);
    uint8_t *image = tine_arena_alloc(&modules->arena, size, 1);
    // Every 64-bit process has the same one as ours, which needs no permission to read.
    if (mapping->start > UINT32_MAX && (modules->is_live || mapping->build_id.size))
        size = tine_proc_read_memory((uint32_t)getpid(), getauxval(AT_SYSINFO_EHDR), image, size);
    else
        size = modules->is_live ? tine_proc_read_memory(tid, mapping->start, image, size) : 0;
    module->elf = size ? tine_elf_code_from_memory(image, size) : NULL;
    if (module->elf && mapping->build_id.size &&
        !is_same_build(tine_elf_code_build_id(module->elf), mapping->build_id))
        close_file(module);
    module->record.image = (tine_bytes){image, module->elf ? size : 0};
}

static void load(tine_modules *modules, tine_code_module *module, uint32_t tid,
                 const tine_mapping *mapping)
{
    if (module->record.kind == TINE_MODULE_IMAGE)
        copy_vdso(modules, module, tid, mapping);
    else
        open_file(modules, module, tid, mapping);
    keep_build_id(modules, module,
                  module->elf ? tine_elf_code_build_id(module->elf) : mapping->build_id);
    module->record.arch = module->elf ? tine_elf_code_arch(module->elf) : TINE_ARCH_UNKNOWN;
}

static bool is_anonymous(const char *path)
{
    return *path != '/' || tine_text_starts_with(path, "//") ||
           tine_text_starts_with(path, "/dev/zero") ||
           tine_text_starts_with(path, "/anon_hugepage") || tine_text_starts_with(path, "/SYSV");
}

static tine_string_id identify(tine_modules *modules, const char *path, const tine_mapping *mapping)
{
    TINE_AUTO_BUFFER identity = {0};
    tine_text_hex(&identity, mapping->build_id);
    if (!mapping->build_id.size)
        tine_buffer_printf(&identity, "%" PRIx64 " %" PRIx64 " %" PRIx64, mapping->device,
                           mapping->inode, mapping->generation);
    tine_buffer_printf(&identity, " %d%s", *path == '[' && mapping->start > UINT32_MAX, path);
    return tine_strings_intern(&modules->identities, tine_buffer_string(&identity));
}

static void hold_dump(tine_modules *modules, uint32_t tid, const char *path,
                      const tine_mapping *mapping)
{
    unclaimed_dump dump = {(uint32_t)tine_proc_status(tid, "Tgid:", tid),
                           tine_jit_open_dump(tid, path, mapping)};
    if (dump.fd < 0)
        return;
    pthread_mutex_lock(&modules->use_lock);
    unclaimed_dump *earlier = NULL;
    TINE_EACH (each, &modules->dumps)
        earlier = each->pid == dump.pid ? each : earlier;
    if (earlier) {
        close(earlier->fd);
        *earlier = dump;
    } else {
        TINE_PUSH(&modules->dumps, dump);
    }
    pthread_mutex_unlock(&modules->use_lock);
}

tine_code_module *tine_modules_find(tine_modules *modules, uint32_t tid,
                                    const tine_mapping *mapping)
{
    bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
    if (!is_vdso && is_anonymous(mapping->path))
        return NULL;
    size_t size =
        strlen(mapping->path) - (tine_text_ends_with(mapping->path, DELETED) ? strlen(DELETED) : 0);
    TINE_AUTO_FREE char *path = tine_copy_bytes(mapping->path, size);
    if (modules->is_live && tine_jit_is_dump(path))
        hold_dump(modules, tid, path, mapping);
    tine_string_id identity = identify(modules, path, mapping);
    uint32_t number = tine_map_get(&modules->by_identity, identity.index, 0);
    tine_code_module *module = number ? modules->all.items[number - 1] : NULL;

    // A process that ended too soon may have hidden a file that this one can show.
    if (!module || (!module->elf && modules->is_live)) {
        pthread_mutex_lock(&modules->use_lock);
        if (!module || module->id.index)
            module = add(modules, is_vdso ? TINE_MODULE_IMAGE : TINE_MODULE_FILE, path);
        load(modules, module, tid, mapping);
        if (number && !module->elf && module->number != number)
            module = modules->all.items[number - 1];
        tine_map_set(&modules->by_identity, identity.index, 0, module->number);
        pthread_mutex_unlock(&modules->use_lock);
    }
    // Runtimes map generated code twice through a memfd, once to write it and once to run it.
    return !module->elf && tine_text_starts_with(path, "/memfd:") ? NULL : module;
}

tine_code_module *tine_modules_add_dynamic(tine_modules *modules, uint32_t pid, uint32_t tid)
{
    // The file in which runtimes list their code, named by the pid that the process sees.
    long own_pid = modules->is_live ? tine_proc_status(tid, "NStgid:", pid) : pid;
    TINE_AUTO_FREE char *path = tine_format("/tmp/perf-%ld.map", own_pid);
    tine_code_module *module = add(modules, TINE_MODULE_DYNAMIC, path);
    module->pid = pid;
    module->root = hold_root(modules, tid);
    const char *map = modules->locator ? modules->locator->map(modules->locator, path) : path;
    if (map) {
        module->jit =
            tine_jit_create(modules->is_live ? tine_jit_owner_make(pid, tid, module->root, map)
                                             : tine_jit_owner_recorded(pid, map));
        pthread_mutex_lock(&modules->use_lock);
        TINE_PUSH(&modules->generating, module);
        pthread_mutex_unlock(&modules->use_lock);
    }
    return module;
}

// After an exec one pid has several modules, of which the last is the living one.
static void hand_out_dumps(tine_modules *modules)
{
    size_t kept = 0;
    TINE_EACH (dump, &modules->dumps) {
        tine_jit *owner = NULL;
        TINE_EACH (module, &modules->generating)
            owner = (*module)->pid == dump->pid ? (*module)->jit : owner;
        if (owner)
            tine_jit_add_dump(owner, dump->fd);
        else if (tine_jit_owner_is_alive(&(tine_jit_owner){.pid = dump->pid}))
            modules->dumps.items[kept++] = *dump;
        else
            close(dump->fd);
    }
    modules->dumps.count = kept;
}

void tine_modules_announce(tine_modules *modules, uint32_t pid, const tine_given_name *name)
{
    pthread_mutex_lock(&modules->use_lock);
    tine_announced_add(&modules->announced, pid, name);
    pthread_mutex_unlock(&modules->use_lock);
}

static void write_announced(tine_modules *modules)
{
    TINE_AUTO_MAP ids = {0};
    TINE_EACH (module, &modules->generating)
        if ((*module)->id.index)
            tine_map_set(&ids, (*module)->pid, 0, (*module)->id.index);
        else
            tine_map_remove(&ids, (*module)->pid, 0);
    tine_announced_write(&modules->announced, &ids, modules->writer);
}

void tine_modules_name_generated(tine_modules *modules, uint64_t origin, bool is_final)
{
    pthread_mutex_lock(&modules->use_lock);
    hand_out_dumps(modules);
    write_announced(modules);
    for (size_t i = 0; i < modules->generating.count; i++) {
        tine_code_module *module = modules->generating.items[i];
        tine_jit_turn turn = {modules->writer, module->id, origin, is_final};
        // Samples go on arriving while the files are read.
        pthread_mutex_unlock(&modules->use_lock);
        bool goes_on = tine_jit_tend(module->jit, &turn);
        pthread_mutex_lock(&modules->use_lock);
        modules->generating.items[i] = goes_on ? module : NULL;
    }
    size_t kept = 0;
    TINE_EACH (module, &modules->generating)
        if (*module)
            modules->generating.items[kept++] = *module;
    modules->generating.count = kept;
    pthread_mutex_unlock(&modules->use_lock);
}

void tine_modules_use(tine_modules *modules, tine_code_module *module, enum tine_arch arch)
{
    pthread_mutex_lock(&modules->use_lock);
    if (!module->id.index) {
        if (module->record.kind == TINE_MODULE_DYNAMIC)
            module->record.arch = arch;
        module->code = module->elf ? tine_elf_code_load(module->elf) : NULL;
        module->id = tine_writer_module(modules->writer, &module->record);
    }
    pthread_mutex_unlock(&modules->use_lock);
}

tine_module_id tine_modules_kernel(tine_modules *modules)
{
    pthread_mutex_lock(&modules->use_lock);
    if (!modules->kernel.index) {
        TINE_AUTO_FREE char *boot =
            modules->is_live ? tine_proc_text("/proc/sys/kernel/random/boot_id") : NULL;
        tine_module kernel = {.kind = TINE_MODULE_KERNEL, .path = "vmlinux"};
        kernel.build_id = (tine_bytes){(const uint8_t *)boot, boot ? strlen(boot) : 0};
        modules->kernel = tine_writer_module(modules->writer, &kernel);
    }
    tine_module_id id = modules->kernel;
    pthread_mutex_unlock(&modules->use_lock);
    return id;
}

const tine_code_module *tine_modules_at(const tine_modules *modules, size_t index)
{
    return index < modules->all.count ? modules->all.items[index] : NULL;
}
