// For tests that need files of their own, or another process.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "common/status.h"

namespace adit {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "adit-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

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
