#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/status.h"
#include "coordinator/journal/records.h"

namespace adit {

struct JournalSettings {
  std::filesystem::path folder;
  Seconds retention = 30 * 24h;  // of single shares
};

// Writes on a thread of its own, so no call waits for the disk. While that fails, records wait in memory.
class Journal {
 public:
  static constexpr Seconds kBatchTime = 250ms;
  static constexpr Seconds kRetryTime = 2s;
  static constexpr std::size_t kMaxWaiting = 250'000;  // past this, records are dropped and counted

  // Fails only if another process has the folder, or a newer release has written it.
  static StatusOr<std::unique_ptr<Journal>> Open(const JournalSettings& settings, records::Past& past);
  explicit Journal(JournalSettings settings) : settings_(std::move(settings)) {}
  ~Journal();  // writes what is waiting
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // `then` runs on the journal's thread once the share is on disk, or that has failed. It hurries the batch.
  void Sent(const Share& share, std::function<void()> then = {});
  void Settled(const Receipt& receipt, Outcome outcome, std::string_view reason);
  void Used(const Usage& usage);
  void Remember(v1::Memory memory);

  void Flush(Seconds patience);  // waits for one try at what is waiting
  std::string problem() const;   // for the operator; empty while all is well
  const std::filesystem::path& folder() const { return settings_.folder; }

 private:
  using Write = std::function<void(Database& database)>;

  void Add(Write write, std::function<void()> then = {});
  void Work(const std::stop_token& stop);
  Status Commit(const std::deque<Write>& batch, const std::optional<v1::Memory>& memory, bool prunes);
  Status Try(const Write& write);
  Status Connect();
  void SetAside(const std::string& damage);

  const JournalSettings settings_;
  int lock_ = -1;
  std::optional<Database> database_;
  bool last_run_is_closed_ = false;
  Instant prune_at_;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Write> waiting_;
  std::vector<std::function<void()>> thens_;
  std::optional<v1::Memory> memory_;
  bool memory_is_due_ = false;
  std::size_t in_hand_ = 0;
  std::size_t dropped_ = 0;
  std::string failure_;
  std::string damage_;
  Instant damaged_at_;
  std::optional<Instant> writing_since_;
  std::jthread thread_;
};

}  // namespace adit
