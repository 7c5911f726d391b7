// For tests that need files of their own, or another process.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "common/status.h"
#include "io/temporary_folder.h"

namespace adit {

inline std::string ContentOf(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

struct ShellResult {
  int exit_status = 0;
  std::string out;
  std::string err;
};

inline ShellResult Shell(const std::string& command) {
  const TemporaryFolder folder;
  const std::string line = fmt::format("{0} >'{1}/out' 2>'{1}/err'", command, folder.path().string());
  const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe): tests run one at a time
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ContentOf(folder.path() / "out"),
          ContentOf(folder.path() / "err")};
}

}  // namespace adit
