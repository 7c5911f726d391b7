#include <algorithm>
#include <numeric>
#include <ranges>

#include "kernels/primitives/backends.h"

namespace adit::primitives {
namespace {

class Host final : public Primitives::Backend {
 public:
  std::size_t SpareWords() override { return kSpareHostWords; }

  std::shared_ptr<void> Allocate(std::size_t size) override {
    const auto words = std::make_shared<std::vector<std::uint32_t>>(size);
    return {words, words->data()};
  }

  void Write(const DeviceWords& to, const std::uint32_t* from) override { std::copy_n(from, to.size, At(to)); }
  void Read(const DeviceWords& from, std::uint32_t* to) override { std::copy_n(At(from), from.size, to); }

  void Fill(const DeviceWords& words, const Primitives::Quad& quad) override { std::ranges::fill(Quads(words), quad); }
  std::size_t CountEqual(const DeviceWords& words, const Primitives::Quad& quad) override {
    return std::ranges::count(Quads(words), quad);
  }

  void SortByKey(const Records& from, const DeviceWords& to) override {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> order(from.count());
    for (std::uint32_t i = 0; i < order.size(); ++i) order[i] = {KeyOf(from, i), i};
    std::ranges::sort(order);
    for (std::uint32_t* next = At(to); const std::uint32_t index : order | std::views::values) {
      next = std::copy_n(At(from.words) + index * from.width, from.width, next);
    }
  }

  void FindBounds(const Records& sorted, const Records& sought, const Bounds& bounds) override {
    std::vector<std::uint32_t> keys(sorted.count());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = KeyOf(sorted, i);
    for (std::size_t i = 0; i < sought.count(); ++i) {
      const auto equal = std::ranges::equal_range(keys, KeyOf(sought, i));
      At(bounds.lower)[i] = equal.begin() - keys.begin();
      At(bounds.upper)[i] = equal.end() - keys.begin();
      At(bounds.count)[i] = equal.size();
    }
  }

 private:
  static std::uint32_t* At(const DeviceWords& words) {
    return static_cast<std::uint32_t*>(words.memory.get()) + words.offset;
  }
  static std::span<Primitives::Quad> Quads(const DeviceWords& words) {
    return {reinterpret_cast<Primitives::Quad*>(At(words)), words.size / 4};
  }
  static std::uint32_t KeyOf(const Records& records, std::size_t index) {
    return At(records.words)[index * records.width];
  }
};

}  // namespace

std::unique_ptr<Primitives::Backend> OnHost() { return std::make_unique<Host>(); }

}  // namespace adit::primitives
