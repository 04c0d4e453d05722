#include "pipeline.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { RING_FRAMES = 3, POLL_MILLISECONDS = 50, PATIENCE_MILLISECONDS = 1000 };

typedef struct ring {
    visum_frame host[RING_FRAMES], gpu[RING_FRAMES];
    int64_t filled, emptied;
    bool has_ended;
    visum_stream *stream; /* for a GPU's copies */
    pthread_t thread;
    bool is_running;
} ring;

struct pipeline {
    const job *work;
    visum_video_writer *writer;
    bool holds_interrupts, holds_frame;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ring in, out;
    visum_status status; /* of the first failure, which stops all three */
    saved_error cause;
};

static struct timespec deadline_after(long milliseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    const long nanoseconds = time.tv_nsec + milliseconds * 1000000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* Returns whether `status` is a success. */
static bool note(pipeline *pipe, visum_status status)
{
    pthread_mutex_lock(&pipe->lock);
    if (status < 0 && pipe->status >= 0) {
        pipe->status = status;
        pipe->cause = save_error();
        pthread_cond_broadcast(&pipe->changed);
    }
    pthread_mutex_unlock(&pipe->lock);
    return status >= 0;
}

/* The place of the next frame to fill or to empty; -1 if there will be none. */
static int wait_for(pipeline *pipe, const ring *frames, bool fills)
{
    int place = -1;
    pthread_mutex_lock(&pipe->lock);
    while (pipe->status >= 0 && !is_interrupted()) {
        const int64_t waiting = frames->filled - frames->emptied;
        if (fills ? waiting < RING_FRAMES : waiting > 0)
            place = (int)((fills ? frames->filled : frames->emptied) % RING_FRAMES);
        if (place >= 0 || frames->has_ended)
            break;
        /* A signal's handler cannot wake us. */
        const struct timespec deadline = deadline_after(POLL_MILLISECONDS);
        pthread_cond_timedwait(&pipe->changed, &pipe->lock, &deadline);
    }
    pthread_mutex_unlock(&pipe->lock);
    return place;
}

static void advance(pipeline *pipe, int64_t *count)
{
    pthread_mutex_lock(&pipe->lock);
    ++*count;
    pthread_cond_broadcast(&pipe->changed);
    pthread_mutex_unlock(&pipe->lock);
}

static void end_ring(pipeline *pipe, ring *frames)
{
    pthread_mutex_lock(&pipe->lock);
    frames->has_ended = true;
    pthread_cond_broadcast(&pipe->changed);
    pthread_mutex_unlock(&pipe->lock);
}

static visum_status transfer(const ring *frames, const visum_frame *from, visum_frame *to)
{
    if (!frames->stream)
        return VISUM_OK;
    to->time = from->time;
    to->duration = from->duration;
    TRY(visum_copy(frames->stream, &from->data, &to->data));
    return visum_stream_synchronize(frames->stream);
}

static visum_status judge_reading(const pipeline *pipe, visum_status status, int32_t has_frame)
{
    const command *cmd = pipe->work->cmd;
    if (status >= 0 && !has_frame && !pipe->in.filled)
        return name_inputs(cmd, visum_set_error(VISUM_ERROR_FORMAT, "the video has no frames"));
    if (status != VISUM_ERROR_FORMAT || !pipe->in.filled || !pipe->writer)
        return status;
    if (!cmd->write.allow_loss)
        return visum_set_error(status, "%s; --allow-loss keeps those", visum_last_error());
    print_message("warning: ", visum_last_error());
    return VISUM_OK;
}

static void *read_frames(void *context)
{
    pipeline *pipe = context;
    ring *frames = &pipe->in;
    for (int place; (place = wait_for(pipe, frames, true)) >= 0; advance(pipe, &frames->filled)) {
        int32_t has_frame = 0;
        const visum_status status =
            visum_video_read(pipe->work->video, &frames->host[place], &has_frame);
        if (!note(pipe, judge_reading(pipe, status, has_frame)) || !has_frame ||
            !note(pipe, transfer(frames, &frames->host[place], &frames->gpu[place])))
            break;
    }
    end_ring(pipe, frames);
    return NULL;
}

static void *write_frames(void *context)
{
    pipeline *pipe = context;
    ring *frames = &pipe->out;
    for (int place; (place = wait_for(pipe, frames, false)) >= 0; advance(pipe, &frames->emptied))
        if (note(pipe, transfer(frames, &frames->gpu[place], &frames->host[place])))
            note(pipe, visum_video_write(pipe->writer, &frames->host[place]));
    return NULL;
}

static visum_status start_ring(pipeline *pipe, ring *frames, const visum_video_format *format,
                               void *(*run)(void *))
{
    const int32_t gpu = pipe->work->gpu;
    const visum_allocator *pinned = NULL;
    if (gpu >= 0) {
        TRY(visum_native_allocator(&pinned, VISUM_MEMORY_PINNED, gpu));
        TRY(visum_stream_create(&frames->stream, name_of_gpu(gpu).text));
    }
    for (int i = 0; i < RING_FRAMES; i++) {
        TRY(visum_frame_alloc(&frames->host[i], pinned, format));
        if (gpu >= 0)
            TRY(visum_frame_alloc(&frames->gpu[i], visum_stream_allocator(frames->stream), format));
    }
    frames->is_running = pthread_create(&frames->thread, NULL, run, pipe) == 0;
    return frames->is_running ? VISUM_OK
                              : visum_set_error(VISUM_ERROR_OUT_OF_MEMORY, "cannot start a thread");
}

visum_status start_pipeline(pipeline **made, const job *work, const visum_video_format *in,
                            const visum_video_format *out)
{
    const command *cmd = work->cmd;
    pipeline *pipe = *made = allocate(1, sizeof *pipe);
    pipe->work = work;
    pthread_mutex_init(&pipe->lock, NULL);
    pthread_cond_init(&pipe->changed, NULL);
    if (out) {
        pipe->holds_interrupts = hold_interrupts(only_output(cmd));
        TRY(suggest_allow_loss(cmd, visum_video_create(&pipe->writer, only_output(cmd), out,
                                                       work->video, &cmd->write)));
        TRY(start_ring(pipe, &pipe->out, out, write_frames));
    }
    begin_progress("frames", in->frames);
    return start_ring(pipe, &pipe->in, in, read_frames);
}

static visum_frame *frame_at(ring *frames, int place)
{
    return place < 0 ? NULL : frames->stream ? &frames->gpu[place] : &frames->host[place];
}

const visum_frame *next_frame(pipeline *pipe)
{
    if (pipe->holds_frame && note(pipe, visum_stream_synchronize(pipe->work->stream))) {
        advance(pipe, &pipe->in.emptied);
        advance_progress();
    }
    const visum_frame *frame = frame_at(&pipe->in, wait_for(pipe, &pipe->in, false));
    pipe->holds_frame = frame != NULL;
    return frame;
}

visum_frame *empty_frame(pipeline *pipe)
{
    return frame_at(&pipe->out, wait_for(pipe, &pipe->out, true));
}

visum_status send_frame(pipeline *pipe, int64_t time, int64_t duration)
{
    visum_frame *frame = frame_at(&pipe->out, (int)(pipe->out.filled % RING_FRAMES));
    frame->time = time;
    frame->duration = duration;
    TRY(visum_stream_synchronize(pipe->work->stream));
    advance(pipe, &pipe->out.filled);
    return VISUM_OK;
}

static void free_ring(ring *frames)
{
    for (int i = 0; i < RING_FRAMES; i++) {
        visum_image_free(&frames->host[i].data);
        visum_image_free(&frames->gpu[i].data);
    }
    visum_stream_destroy(frames->stream);
}

visum_status end_pipeline(pipeline *pipe, visum_status status)
{
    if (!pipe)
        return status;
    note(pipe, status);
    end_ring(pipe, &pipe->out);
    if (pipe->out.is_running)
        pthread_join(pipe->out.thread, NULL);
    /* After a failure, the reader may be waiting on a pipe that stays silent. */
    const struct timespec deadline = deadline_after(is_interrupted() ? 0 : PATIENCE_MILLISECONDS);
    const bool is_stuck =
        pipe->in.is_running && pthread_timedjoin_np(pipe->in.thread, NULL, &deadline) != 0;
    if (pipe->status >= 0 && pipe->writer && !is_interrupted())
        note(pipe, visum_video_finish(pipe->writer));
    visum_video_destroy(pipe->writer);
    hide_progress();
    release_interrupts(pipe->holds_interrupts);
    const saved_error cause = pipe->cause;
    status = pipe->status;
    if (is_stuck)
        exit_at_once(restore_error(status, &cause));
    free_ring(&pipe->in);
    free_ring(&pipe->out);
    free(pipe);
    return restore_error(status, &cause);
}
