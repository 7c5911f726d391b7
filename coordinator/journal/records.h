// What goes into the journal's tables, and what comes back out of them at a start.
#pragma once

#include <string>
#include <vector>

#include "adit/v1/memory.pb.h"
#include "coordinator/job.h"
#include "coordinator/journal/database.h"
#include "coordinator/usage.h"

namespace adit::records {

inline constexpr Seconds kHoursKept = 400 * 24h;
inline constexpr std::int64_t kMaxShares = 10'000'000;  // about 2 GB; the oldest go first

struct Past {
  v1::Memory memory;
  Tally shares;
  double accepted_hashes = 0;
  std::vector<Share> solutions;  // that no node has settled
};

// The pool shares that the last run left unanswered become unknown.
void CloseLastRun(Database& database);
Past ReadPast(Database& database);

void WriteSent(Database& database, const Share& share, double time);
// Of several outcomes for one id, the first counts.
void WriteOutcome(Database& database, const Receipt& receipt, Outcome outcome, const std::string& reason, double time);
void WriteUsage(Database& database, const Usage& usage, double end_time);
void WriteMemory(Database& database, const v1::Memory& memory);
// Deletes a part of what is past its time. True if there is more.
bool Prune(Database& database, Seconds retention, double time);

}  // namespace adit::records
