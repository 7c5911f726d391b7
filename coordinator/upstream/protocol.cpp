#include "coordinator/upstream/protocol.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"
#include "coordinator/upstream/registered.h"

namespace adit {

#define ADIT_DECLARE(name)      \
  namespace name {              \
  const Protocol& Definition(); \
  }
ADIT_FOR_EACH_PROTOCOL(ADIT_DECLARE)

StatusOr<const Protocol*> FindProtocol(const Algorithm& algorithm, Url& url) {
  std::vector<std::string_view> schemes;
#define ADIT_LIST(name) &name::Definition(),
  for (const Protocol* protocol : {ADIT_FOR_EACH_PROTOCOL(ADIT_LIST)}) {
    if (std::ranges::count(protocol->algorithms, algorithm.name) == 0) continue;
    if (url.scheme.empty() && protocol->is_usual) url.scheme = protocol->schemes.front();
    if (std::ranges::count(protocol->schemes, url.scheme) > 0) return protocol;
    schemes.insert(schemes.end(), protocol->schemes.begin(), protocol->schemes.end());
  }
  if (schemes.empty()) return Invalid("no pool protocol brings {} jobs: choose another algorithm", algorithm.name);
  return Invalid("{} is not mined through '{}://': start the URL with {}://", algorithm.name, Printable(url.scheme),
                 fmt::join(schemes, "://, "));
}

}  // namespace adit
