#include "kernels/vblake/job_template.h"

#include <algorithm>

#include "common/packing.h"
#include "kernels/sha256d/reference.h"

namespace adit::vblake {
namespace {

// The one list of the fields, for both packing and unpacking.
void Fields(auto& work, auto& packer) {
  packer(work.height, work.version, work.ancestors, work.difficulty, work.first_root, work.transactions,
         work.metapackage, work.first_extra_nonce, work.extra_nonces, work.time, work.last_time);
}

auto Big(auto word) { return BytesOf(std::endian::big, word); }

class Template final : public JobTemplate {
 public:
  explicit Template(const Work& work) : work_(work) {}

  const Algorithm& algorithm() const override { return Definition(); }

  std::uint64_t variant_count() const override {
    return work_.extra_nonces * (work_.is_roomy() ? 1 : std::uint64_t{work_.last_time} + 1);
  }

  Header HeaderFor(std::uint64_t variant) const override {
    const std::uint64_t extra_nonce = work_.ExtraNonce(variant);
    const Work::Root root = extra_nonce == work_.first_extra_nonce ? work_.first_root : work_.RootFor(extra_nonce);
    const auto time = static_cast<std::uint32_t>(work_.is_roomy() ? work_.time : variant / work_.extra_nonces);
    return {Joined(Big(work_.height), Big(work_.version), work_.ancestors, root, Big(time), Big(work_.difficulty),
                   Big(std::uint32_t{0})),
            Definition().nonce_offset};
  }

  Bytes Encode() const override {
    Packer packer;
    Fields(work_, packer);
    return packer.bytes;
  }

 private:
  const Work work_;
};

}  // namespace

std::string Work::Space() const {
  Packer content;
  content(height, version, ancestors, difficulty, first_root, extra_nonces);
  return ToHex(content.bytes);
}

Work::Root Work::RootFor(std::uint64_t extra_nonce) const {
  const Hash whole = sha256d::Sha256(Joined(sha256d::Sha256(Joined(metapackage, Big(extra_nonce))), transactions));
  Root root{};
  std::copy_n(whole.begin(), root.size(), root.begin());
  return root;
}

std::shared_ptr<const JobTemplate> MakeTemplate(const Work& work) { return std::make_shared<Template>(work); }

StatusOr<std::shared_ptr<const JobTemplate>> DecodeTemplate(ByteView encoded) {
  Work work;
  Unpacker unpacker(encoded);
  Fields(work, unpacker);
  if (!unpacker.fitted() || work.extra_nonces == 0) {
    return Invalid("a vblake template that this worker cannot read: upgrade it");
  }
  return MakeTemplate(work);
}

}  // namespace adit::vblake
