#include "kernels/gostd/job.h"
#include "kernels/kernel_set.h"

namespace adit::gostd {
namespace {

std::uint64_t TopOfDigest(const Job& job, std::uint32_t nonce) {
  Block head = job.head;
  head[0] |= __builtin_bswap32(nonce);
  for (int pass = 0; pass < kPasses; ++pass) {
    Block chain = Xor(head, kHeadKeys[pass][0]);
    for (int round = 1; round <= kRounds; ++round) chain = Xor(Lps(chain), kHeadKeys[pass][round]);
    chain = Compress(Xor(chain, head), kBlockBits, job.tails[pass]);
    chain = Compress(chain, 0, {LengthOf(pass)});
    head = Compress(chain, 0, Add(head, job.tails[pass]));
  }
  return head[7];
}

}  // namespace

std::vector<CpuKernel> CpuKernels() {
  return {{.name = "tables",
           .prepare = PrepareWith<MakeJob>,
           .search =
               [](const void* job, NonceRange range, std::uint64_t filter, std::vector<std::uint64_t>& hits) {
                 for (std::uint64_t nonce = range.start; range.Contains(nonce); ++nonce) {
                   if (TopOfDigest(*static_cast<const Job*>(job), nonce) <= filter) hits.push_back(nonce);
                 }
               },
           .batch_size = 128}};
}

}  // namespace adit::gostd
