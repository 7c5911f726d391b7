#include "kernels/primitives/primitives.h"

#include <algorithm>
#include <bit>

#include "kernels/primitives/backends.h"

namespace adit {
namespace {

template <class Work>
Status Catching(Work work) try {
  work();
  return OkStatus();
} catch (const std::exception& error) {
  return Failure("{}", error.what());
}

// Devices move 16 aligned bytes at a time fastest. The few words on either side of those go through the host.
struct Lines {
  static StatusOr<Lines> Of(const DeviceWords& words, std::span<const std::uint32_t> element) {
    if (!std::has_single_bit(element.size()) || element.size() > 4 || words.size % element.size() != 0) {
      return Invalid("{} words cannot be filled with elements of {}", words.size, element.size());
    }
    const std::size_t head = std::min((4 - words.offset % 4) % 4, words.size);
    const std::size_t body = (words.size - head) / 4 * 4;
    Lines lines{.body = words.Part(head, body)};
    for (std::size_t i = 0; i < 4; ++i) lines.quad[(words.offset + i) % 4] = element[i % element.size()];
    lines.edges = {words.Part(0, head), words.Part(head + body, words.size - head - body)};
    return lines;
  }

  std::span<const std::uint32_t> ContentOf(const DeviceWords& edge) const {
    return std::span(quad).subspan(edge.offset % 4, edge.size);
  }

  DeviceWords body;
  Primitives::Quad quad{};
  std::array<DeviceWords, 2> edges;
};

bool IsWhole(const Records& records) {
  return records.width > 0 && records.words.size % records.width == 0 && records.count() <= Primitives::kMaxRecords;
}

}  // namespace

StatusOr<Primitives> Primitives::Open(const Device& device) {
  if (device.backend == adit::Backend::kCpu) return Primitives(primitives::OnHost());
  ADIT_ASSIGN(auto backend,
              (device.backend == adit::Backend::kCuda ? primitives::OnCuda : primitives::OnOpenCl)(device));
  return Primitives(std::move(backend));
}

StatusOr<std::size_t> Primitives::SpareWords() const {
  std::size_t size = 0;
  ADIT_TRY(Catching([&] { size = backend_->SpareWords(); }));
  return size;
}

StatusOr<DeviceWords> Primitives::Allocate(std::size_t size) const {
  DeviceWords words{.size = size};
  ADIT_TRY(Catching([&] { words.memory = backend_->Allocate(std::max<std::size_t>(size, 1)); }));
  return words;
}

Status Primitives::Write(const DeviceWords& to, std::span<const std::uint32_t> from) const {
  if (from.size() != to.size) return Invalid("{} words cannot be written to {}", from.size(), to.size);
  return from.empty() ? OkStatus() : Catching([&] { backend_->Write(to, from.data()); });
}

StatusOr<std::vector<std::uint32_t>> Primitives::Read(const DeviceWords& from) const {
  std::vector<std::uint32_t> words(from.size);
  if (from.size > 0) ADIT_TRY(Catching([&] { backend_->Read(from, words.data()); }));
  return words;
}

Status Primitives::Fill(const DeviceWords& words, std::span<const std::uint32_t> element) const {
  ADIT_ASSIGN(const Lines lines, Lines::Of(words, element));
  for (const DeviceWords& edge : lines.edges) ADIT_TRY(Write(edge, lines.ContentOf(edge)));
  return lines.body.size == 0 ? OkStatus() : Catching([&] { backend_->Fill(lines.body, lines.quad); });
}

StatusOr<std::size_t> Primitives::CountMismatches(const DeviceWords& words,
                                                  std::span<const std::uint32_t> element) const {
  ADIT_ASSIGN(const Lines lines, Lines::Of(words, element));
  std::size_t mismatches = lines.body.size / 4;
  if (mismatches > 0) ADIT_TRY(Catching([&] { mismatches -= backend_->CountEqual(lines.body, lines.quad); }));
  for (const DeviceWords& edge : lines.edges) {
    ADIT_ASSIGN(const std::vector<std::uint32_t> content, Read(edge));
    mismatches += std::ranges::equal(content, lines.ContentOf(edge)) ? 0 : 1;
  }
  return mismatches;
}

Status Primitives::SortByKey(const Records& from, const DeviceWords& to) const {
  const std::size_t width = from.width;
  const bool known_width = std::has_single_bit(width) && width >= 2 && width <= 16;
  if (!known_width || !IsWhole(from) || from.words.offset % width != 0 || to.offset % width != 0 ||
      to.size != from.words.size || to.memory == from.words.memory) {
    return Invalid("sorting takes whole, aligned records of 2, 4, 8 or 16 words, and as much room in other memory");
  }
  return to.size == 0 ? OkStatus() : Catching([&] { backend_->SortByKey(from, to); });
}

Status Primitives::FindBounds(const Records& sorted, const Records& sought, const Bounds& bounds) const {
  const std::array results = {bounds.lower, bounds.upper, bounds.count};
  if (!IsWhole(sorted) || !IsWhole(sought) || std::ranges::count(results, sought.count(), &DeviceWords::size) != 3) {
    return Invalid("a bound search takes whole records, and gives three words for each key");
  }
  if (sorted.count() > 0 && sought.count() > 0) return Catching([&] { backend_->FindBounds(sorted, sought, bounds); });
  for (const DeviceWords& result : results) ADIT_TRY(Fill(result, std::array{0U}));
  return OkStatus();
}

}  // namespace adit
