#include "kernels/dataset/opencl.h"

#include "kernels/dataset/job.h"

namespace adit::etchash {

std::vector<OpenClKernel> OpenClKernels() {
  constexpr const char* kSource =
#include "kernels/etchash/opencl.cl.inc"
      ;
  return dataset::ShuffledAndPortable({.prepare = PrepareWith<dataset::MakeJob>,
                                       .source = dataset::WithFamilyCode("ulong", kSource),
                                       .group_size = 64,
                                       .team_size = 8});
}

}  // namespace adit::etchash
