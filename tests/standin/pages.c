#include "standin/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin/kernel.h"
#include "support/poison.h"

enum { POISON = 0xff, GUARD_BYTES = 64 << 10 };

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

bool pages_map(guarded_pages *made, size_t size, size_t alignment)
{
    const size_t pages_size = round_up(size ? size : 1, (size_t)sysconf(_SC_PAGESIZE));
    uint8_t *guard = mmap(NULL, GUARD_BYTES + pages_size + GUARD_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (guard == MAP_FAILED)
        return false;
    uint8_t *pages = guard + GUARD_BYTES;
    *made =
        (guarded_pages){pages + pages_size - round_up(size, alignment), pages, size, pages_size};
    pages_set_reachable(made, true);
    memset(pages, POISON, pages_size);
    forbid_bytes(pages, pages_size);
    allow_bytes(made->data, size);
    return true;
}

static void check_slack(const guarded_pages *pages, const uint8_t *first, const uint8_t *end)
{
    for (const uint8_t *byte = first; byte < end; byte++)
        if (*byte != POISON)
            standin_fault("byte %td of a block of %zu bytes was written", byte - pages->data,
                          pages->size);
}

void pages_unmap(const guarded_pages *pages)
{
    pages_set_reachable(pages, true);
    allow_bytes(pages->pages, pages->pages_size);
    check_slack(pages, pages->pages, pages->data);
    check_slack(pages, pages->data + pages->size, pages->pages + pages->pages_size);
    munmap(pages->pages - GUARD_BYTES, GUARD_BYTES + pages->pages_size + GUARD_BYTES);
}

void pages_poison(const guarded_pages *pages)
{
    memset(pages->data, POISON, pages->size);
}

void pages_set_reachable(const guarded_pages *pages, bool reachable)
{
    if (mprotect(pages->pages, pages->pages_size, reachable ? PROT_READ | PROT_WRITE : PROT_NONE))
        standin_fault("cannot change the protection of %zu bytes", pages->pages_size);
}
