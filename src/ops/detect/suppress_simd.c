#include "ops/detect/suppress_cpu.h"
#include "simd/samples.h"

/* Vectors find the few kept boxes that touch this one at all. */
static bool is_suppressed(const candidate *box, const candidate *kept, const float *edges,
                          int64_t plane, int64_t count, float threshold)
{
    for (int64_t i = 0; i < count; i += LANES32) {
        const vs32 touches = (vf32_load(edges + i) < box->right) &
                             (vf32_load(edges + plane + i) < box->bottom) &
                             (vf32_load(edges + 2 * plane + i) > box->left) &
                             (vf32_load(edges + 3 * plane + i) > box->top);
        for (uint32_t lanes = vs32_signs(touches); lanes; lanes &= lanes - 1)
            if (i + __builtin_ctz(lanes) < count &&
                suppresses(&kept[i + __builtin_ctz(lanes)], box, threshold))
                return true;
    }
    return false;
}

void VISUM_SIMD(visum_suppress_image)(const void *context, int64_t index, int worker)
{
    const suppress_work *work = context;
    const suppress_task *task = &work->task;
    const int64_t plane = edge_plane_floats(task), first = index * task->lists.capacity;
    float *edges = work->edges + 4 * plane * index;
    candidate *kept = task->candidates + first;
    int64_t count = 0;
    (void)worker;
    memset(edges, 0, (size_t)(4 * plane) * sizeof *edges);
    for (uint32_t i = 0; i < list_length(&task->lists, index); i++) {
        const candidate box =
            read_candidate(task, index, index_in_key(task->lists.sorted[first + i]));
        if (is_suppressed(&box, kept, edges, plane, count, task->threshold))
            continue;
        edges[count] = box.left;
        edges[plane + count] = box.top;
        edges[2 * plane + count] = box.right;
        edges[3 * plane + count] = box.bottom;
        write_index(task, index, count, box.row);
        kept[count++] = box;
    }
    *(int64_t *)visum_row(&task->count, index, 0) = count;
}
