/* One text of PTX serves every GPU. For sm_90 and later it is rewritten as it is loaded. */
#ifndef VISUM_CUDA_RETARGET_H
#define VISUM_CUDA_RETARGET_H

/* The text for sm_90, to free(); or NULL and a message. Its kernels may be launched while the one
 * before them still runs. */
char *visum_retarget_ptx(const char *ptx);

#endif
