#include "kernels/kernel_set.h"

#include "kernels/registered.h"

namespace adit {

#define ADIT_DECLARE(name, cpu)              \
  namespace name {                           \
  std::vector<CpuKernel> CpuKernels();       \
  std::vector<OpenClKernel> OpenClKernels(); \
  std::vector<CudaKernel> CudaKernels();     \
  }
ADIT_FOR_EACH_KERNEL_SET(ADIT_DECLARE)

#ifdef ADIT_HAS_CUDA
#define ADIT_CUDA_KERNELS(name) name::CudaKernels()
#else
#define ADIT_CUDA_KERNELS(name) \
  {                             \
  }
#endif

KernelSet KernelsFor(std::string_view algorithm) {
#define ADIT_MATCH(name, cpu) \
  if (algorithm == #name) return {cpu, name::OpenClKernels(), ADIT_CUDA_KERNELS(name)};
  ADIT_FOR_EACH_KERNEL_SET(ADIT_MATCH)
  return {};
}

}  // namespace adit
