/* The devices that --device names, and the streams on them that threads take turns with. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* One works while the other's photo is on its way. More would only take memory. */
enum { STREAMS_PER_GPU = 2 };

typedef struct device_slot {
    phrase name;
    visum_stream *stream; /* made on first use */
    bool is_taken;
} device_slot;

struct device_pool {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    int count, next;
    device_slot slots[];
};

static device_pool *make_pool(int count)
{
    device_pool *pool = allocate(1, sizeof *pool + (size_t)count * sizeof *pool->slots);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->freed, NULL);
    pool->count = count;
    return pool;
}

visum_status create_devices(device_pool **pool, const char *names)
{
    const bool takes_all = strcmp(names, "cuda:all") == 0;
    const int count = takes_all ? visum_gpu_count() : (int)count_parts(names, ',');
    if (!count)
        return VISUM_ERROR_NO_DEVICE;
    *pool = make_pool(count);
    for (int i = 0; i < count; i++) {
        const int length = (int)strcspn(names, ",");
        phrase *name = &(*pool)->slots[i].name;
        *name = takes_all ? make_phrase("cuda:%d", i) : make_phrase("%.*s", length, names);
        names += length + (names[length] == ',');
        visum_device_info info = {.size = sizeof info};
        if (strcmp(name->text, "auto") != 0)
            TRY(visum_device_describe(&info, name->text));
    }
    return VISUM_OK;
}

phrase name_of_gpu(int32_t gpu)
{
    return gpu < 0 ? make_phrase("cpu") : make_phrase("cuda:%d", gpu);
}

visum_status share_devices(device_pool **pool, int threads)
{
    device_pool *named = *pool;
    for (int i = 0; i < named->count; i++)
        TRY(visum_stream_create(&named->slots[i].stream, named->slots[i].name.text));
    device_pool *shared = make_pool(named->count * threads);
    shared->count = 0;
    for (int turn = 0; turn < threads; turn++)
        for (int i = 0; i < named->count; i++) {
            const int32_t gpu = visum_stream_gpu(named->slots[i].stream);
            const phrase *name = &named->slots[i].name;
            if (gpu < 0 || turn < STREAMS_PER_GPU)
                shared->slots[shared->count++].name =
                    strcmp(name->text, "auto") == 0 ? name_of_gpu(gpu) : *name;
        }
    destroy_devices(named);
    *pool = shared;
    return VISUM_OK;
}

/* They go round, so that every device gets work. */
static device_slot *find_free_slot(device_pool *pool)
{
    for (int i = 0; i < pool->count; i++) {
        device_slot *slot = &pool->slots[pool->next];
        pool->next = (pool->next + 1) % pool->count;
        if (!slot->is_taken)
            return slot;
    }
    return NULL;
}

visum_status take_stream(device_pool *pool, visum_stream **stream)
{
    pthread_mutex_lock(&pool->lock);
    device_slot *slot;
    while (!(slot = find_free_slot(pool)))
        pthread_cond_wait(&pool->freed, &pool->lock);
    const visum_status status =
        slot->stream ? VISUM_OK : visum_stream_create(&slot->stream, slot->name.text);
    slot->is_taken = status >= 0;
    *stream = slot->stream;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void give_back_stream(device_pool *pool, const visum_stream *stream)
{
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; i < pool->count; i++)
        pool->slots[i].is_taken &= pool->slots[i].stream != stream;
    pthread_cond_broadcast(&pool->freed);
    pthread_mutex_unlock(&pool->lock);
}

void destroy_devices(device_pool *pool)
{
    for (int i = 0; pool && i < pool->count; i++)
        visum_stream_destroy(pool->slots[i].stream);
    free(pool);
}
