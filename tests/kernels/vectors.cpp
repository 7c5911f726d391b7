#include "tests/kernels/vectors.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/expect.h"

namespace adit {

std::vector<Vector> VectorsOf(const Algorithm& algorithm) {
  const auto file = nlohmann::json::parse(std::ifstream(fmt::format("tests/vectors/{}.json", algorithm.name)));
  std::vector<Vector> vectors;
  for (const nlohmann::json& entry : file.at("vectors")) {
    const auto hex = [&](const char* key) { return Must(FromHex(entry.at(key).get<std::string>())); };
    Vector vector{.name = entry.at("name"),
                  .header = {hex("input"), entry.contains("king_address") ? 72 : algorithm.nonce_offset},
                  .digest = Uint256::FromBigEndian(hex(entry.contains("digest") ? "digest" : "hash"))};
    if (entry.contains("target")) vector.target = Uint256::FromBigEndian(hex("target"));
    if (entry.contains("meets_target")) vector.meets_target = entry.at("meets_target").get<bool>();
    vectors.push_back(vector);
  }
  return vectors;
}

Bytes RandomBytes(std::size_t size, std::mt19937_64& random) {
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

}  // namespace adit
