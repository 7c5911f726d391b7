#pragma once

#include <string>
#include <vector>

#include "common/address.h"
#include "common/clock.h"
#include "kernels/algorithm.h"

namespace adit {

struct Pool {
  Url url;
  std::string user;
  std::string password;
};

struct UpstreamSettings {
  const Algorithm* algorithm = nullptr;
  std::vector<Pool> pools;  // best first
  std::string farm_name;    // at the pool, where its protocol has a place for one
  Seconds timeout = 10s;    // for a connection, a login or a reply
  Seconds retry = 30s;      // between tries of a better pool, and the longest wait before reconnecting
};

}  // namespace adit
