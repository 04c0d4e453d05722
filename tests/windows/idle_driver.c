/* An nvcuda.dll that finds no GPU. */
__declspec(dllexport) int cuInit(unsigned flags);
__declspec(dllexport) int cuDriverGetVersion(int *version);

int cuInit(unsigned flags)
{
    return flags ? 1 : 100;
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}
