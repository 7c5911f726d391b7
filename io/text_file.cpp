#include "io/text_file.h"

#include <absl/strings/strip.h>

#include <array>
#include <fstream>
#include <system_error>

namespace adit {

StatusOr<std::string> ReadTextFile(const std::string& path, std::string_view what) {
  std::ifstream file(path);
  std::string text;
  for (std::array<char, 4096> piece{}; file && text.size() <= kMaxTextFileBytes;) {
    text.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  }
  if (!file.is_open() || file.bad()) {
    return Invalid("the file of {} cannot be read ({}): check its path", what, std::generic_category().message(errno));
  }
  if (text.size() > kMaxTextFileBytes) return Invalid("the file of {} is over 1 MiB: check its path", what);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    return Invalid("the file of {} is in UTF-16: save it as UTF-8", what);
  }
  return std::string(absl::StripPrefix(text, "\xef\xbb\xbf"));
}

}  // namespace adit
