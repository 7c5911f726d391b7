#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "kernels/algorithm.h"

namespace adit {

// An entry of tests/vectors/ALGORITHM.json, where each names its source.
struct Vector {
  std::string name;
  Header header;
  Uint256 digest;
  std::optional<Uint256> target;
  std::optional<bool> meets_target;
};

std::vector<Vector> VectorsOf(const Algorithm& algorithm);

Bytes RandomBytes(std::size_t size, std::mt19937_64& random);

}  // namespace adit
