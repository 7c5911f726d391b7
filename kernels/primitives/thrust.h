// The calls into Thrust and CUB, on pointers to the current card. They take long to compile, and so stand apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace adit::primitives::on_card {

using Word = std::uint32_t;

struct Keys {
  const Word* first;
  std::size_t count;
  std::size_t stride;
};

void Fill(Word* words, std::size_t size, const std::array<Word, 4>& quad);
std::size_t CountEqual(const Word* words, std::size_t size, const std::array<Word, 4>& quad);
// `scratch` gives at least that many words.
void SortByKey(Keys records, Word* to, const std::function<Word*(std::size_t size)>& scratch);
void FindBounds(Keys sorted, Keys sought, Word* lower, Word* upper, Word* count);

}  // namespace adit::primitives::on_card
