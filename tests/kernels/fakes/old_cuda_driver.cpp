// As much of a libcuda.so.1 from the days of CUDA 11.4 as a newer runtime calls before it gives up.
extern "C" int cuDriverGetVersion(int* version) {
  *version = 11040;
  return 0;
}
