/* NPP as a peer. It is opened at run time and declared here, so the benchmark needs no toolkit. */
#ifndef VISUM_BENCH_NPP_H
#define VISUM_BENCH_NPP_H

#include "bench.h"

typedef struct npp_size {
    int width, height;
} npp_size;

typedef struct npp_context {
    cu_stream stream;
    int device, multiprocessors, multiprocessor_threads, block_threads;
    size_t block_shared_bytes;
    int major, minor;
    unsigned stream_flags;
    int reserved;
} npp_context;

/* NPP's functions differ in their parameters, so each is cast where it is called. */
typedef void (*npp_function)(void);

/* One row's use of NPP. */
typedef struct npp_run {
    const rotation *ring;
    const struct npp_peer *peer;
    npp_context context;
    npp_size size;
    npp_function function;
    visum_image buffer;
} npp_run;

typedef struct npp_peer {
    const char *operation, *library;
    /* Finds the function and its buffer. Returns false if NPP has none for the case. */
    bool (*prepare)(npp_run *run, void *library);
    int (*call)(const npp_run *run, const operands *slot);
    /* The type that NPP gives an output, for a peer whose types are not visum's; or NULL. */
    visum_type (*output_type)(const npp_run *run, int index);
} npp_peer;

/* The function STEM_TYPE_LAYOUT_Ctx for the row's type, or NULL. */
npp_function find_function(const npp_run *run, void *library, const char *stem, const char *layout);

/* Sets the run's function to one that takes one or three channels. */
bool find_for_channels(npp_run *run, void *library, const char *stem);

/* npp_images.c: colour, geometry and filters. It ends with no operation. */
extern const npp_peer npp_image_peers[];

#endif
