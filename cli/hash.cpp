#include <memory>

#include "cli/command.h"

namespace adit::cli {
namespace {

struct HashOptions {
  const Algorithm* algorithm = nullptr;
  std::string input;
};

Status Run(const HashOptions& options) {
  const Algorithm& algorithm = *options.algorithm;
  ADIT_ASSIGN(const Bytes input, HexOfSize(options.input, algorithm.input_size, "the input"));
  fmt::print("{}\n", algorithm.hash(input).ToHex().substr(0, 2 * algorithm.digest_size));
  return OkStatus();
}

}  // namespace

Command Hash() {
  const auto options = std::make_shared<HashOptions>();
  return {.name = "hash",
          .summary = "Print the hash of one input, most significant byte first",
          .example = "adit hash -a erc918 $(printf '00%.0s' {1..84})",
          .flags = {{Required(AlgorithmFlag(options->algorithm)),
                     Required({"input", "HEX", "The whole input", Into(options->input)})}},
          .run = [options] { return Run(*options); }};
}

}  // namespace adit::cli
