/* Memory of an exact size, between pages that cannot be touched. */
#ifndef VISUM_STANDIN_PAGES_H
#define VISUM_STANDIN_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct guarded_pages {
    uint8_t *data, *pages;
    size_t size, pages_size;
} guarded_pages;

/* The data is poisoned, and ends as near the last guard as the alignment allows. */
bool pages_map(guarded_pages *made, size_t size, size_t alignment);

/* Faults if the slack around the data has been written. */
void pages_unmap(const guarded_pages *pages);

/* Fills the data with bytes that are NaN in every float type. */
void pages_poison(const guarded_pages *pages);

void pages_set_reachable(const guarded_pages *pages, bool reachable);

#endif
