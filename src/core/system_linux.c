#include "core/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/portable.h"

void *visum_open_library(const char *name, char *problem, size_t size)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(problem, size, "%s", dlerror());
    return library;
}

void *visum_find_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

bool visum_system_has_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0;
}

void *visum_allocate_aligned(size_t size, size_t alignment)
{
    void *block = NULL;
    if (posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size))
        return NULL;
    /* With small pages, the first pass over a large image is mostly page faults. */
    if (size >= 4 << 20) {
        const size_t skipped = -(uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((uint8_t *)block + skipped, size - skipped, MADV_HUGEPAGE);
    }
    return block;
}

void visum_free_aligned(void *block)
{
    free(block);
}

int64_t visum_system_memory(void)
{
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* Reads the first line of a file that starts with `prefix`, without the prefix and the newline. */
static bool read_line(const char *path, const char *prefix, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const size_t length = strlen(prefix);
    bool found = false;
    while (!found && fgets(line, PATH_MAX, file))
        found = strncmp(line, prefix, length) == 0;
    fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = 0;
        memmove(line, line + length, strlen(line + length) + 1);
    }
    return found;
}

/* "max" and -1 both mean that there is no quota. */
static int64_t processors_in_quota(const char *quota, const char *period)
{
    const int64_t allowed = strtoll(quota, NULL, 10), every = strtoll(period, NULL, 10);
    return allowed > 0 && every > 0 ? visum_div_up(allowed, every) : INT_MAX;
}

static int64_t cgroup_v1_limit(void)
{
    char quota[PATH_MAX], period[PATH_MAX];
    if (!read_line("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "", quota) ||
        !read_line("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "", period))
        return INT_MAX;
    return processors_in_quota(quota, period);
}

/* Any ancestor of our group may hold the quota. */
static int64_t cgroup_v2_limit(void)
{
    char group[PATH_MAX], path[PATH_MAX + 32], line[PATH_MAX];
    int64_t limit = INT_MAX;
    if (!read_line("/proc/self/cgroup", "0::", group))
        return limit;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        if (read_line(path, "", line))
            limit = visum_min(limit, processors_in_quota(line, line + strcspn(line, " ")));
    }
    return limit;
}

int visum_cpu_count(void)
{
    cpu_set_t allowed;
    const int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                              ? CPU_COUNT(&allowed)
                              : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)visum_clamp(count, 1, visum_min(cgroup_v1_limit(), cgroup_v2_limit()));
}

bool visum_start_helper(void *(*run)(void *))
{
    /* It inherits the mask. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    const bool has_started =
        pthread_create(&thread, NULL, run, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

void visum_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}

double visum_parse_real(const char *text, char **end)
{
    /* glibc allocates nothing for this locale. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

const char *visum_trusted_variable(const char *name)
{
    return secure_getenv(name);
}

void *visum_find_bytes(const void *data, size_t size, const void *wanted, size_t length)
{
    return memmem(data, size, wanted, length);
}
