// libFuzzer's entry. ADIT_FUZZ_TARGET names the target, whose seeds are put into the folder given last.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/fuzz/targets.h"

namespace {
bool (*feed)(std::string_view input) = nullptr;
}

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const char* const name = secure_getenv("ADIT_FUZZ_TARGET");
  for (const adit::FuzzTarget& target : adit::FuzzTargets()) {
    if (name == nullptr) std::puts(std::string(target.name).c_str());
    if (name == nullptr || target.name != name) continue;
    feed = target.feed;
    for (int index = 0; const std::string& seed : target.seeds) {
      std::ofstream(std::filesystem::path((*argv)[*argc - 1]) / ("seed" + std::to_string(index++))) << seed;
    }
  }
  if (feed != nullptr) return 0;
  static_cast<void>(std::fflush(stdout));
  std::_Exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  feed({data, size});
  return 0;
}
