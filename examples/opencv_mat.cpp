// Denoises a part of a cv::Mat where it lies, with no copy.
//
//     c++ opencv_mat.cpp -I/usr/include/opencv4 -lopencv_core $(pkg-config --cflags --libs visum)
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <opencv2/core.hpp>

#include <visum/visum.h>

static visum_type type_of(const cv::Mat &mat)
{
    switch (mat.depth()) {
    case CV_8U: return VISUM_U8;
    case CV_8S: return VISUM_S8;
    case CV_16U: return VISUM_U16;
    case CV_16S: return VISUM_S16;
    case CV_32S: return VISUM_S32;
    case CV_32F: return VISUM_F32;
    case CV_64F: return VISUM_F64;
    default: throw std::invalid_argument("this depth is not wrapped");
    }
}

// A cv::cuda::GpuMat goes the same way, with `memory` set to VISUM_MEMORY_DEVICE.
static visum_image wrap(const cv::Mat &mat)
{
    return visum_image_wrap(mat.data, type_of(mat), mat.cols, mat.rows, mat.channels(),
                            static_cast<int64_t>(mat.step[0]));
}

static double deviation(const cv::Mat &mat)
{
    cv::Scalar mean, stddev;
    cv::meanStdDev(mat, mean, stddev);
    return stddev[0];
}

int main()
{
    cv::Mat noisy(240, 320, CV_8UC3);
    cv::randn(noisy, cv::Scalar::all(128), cv::Scalar::all(20));
    cv::Mat result = noisy.clone();
    const cv::Rect part(33, 20, 201, 100), beside(0, 0, 33, 240);

    const visum_image src = wrap(noisy(part)), dst = wrap(result(part));
    visum_stream *stream = nullptr;
    const bool is_done =
        visum_stream_create(&stream, "cpu") >= 0 && visum_denoise(stream, &src, &dst, nullptr) >= 0;
    if (is_done)
        std::printf("noise %.1f inside, %.1f beside\n", deviation(result(part)),
                    deviation(result(beside)));
    else
        std::fprintf(stderr, "%s\n", visum_last_error());
    visum_stream_destroy(stream);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
