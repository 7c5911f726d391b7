#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <unordered_map>
#include <vector>

#include "adit/v1/memory.pb.h"
#include "coordinator/farm/worker.h"

namespace adit {

std::string NamesakeWarning(const std::string& name);

// Who is in the farm, and on which stream.
class Roster {
 public:
  static constexpr std::size_t kMaxWorkers = 20'000;
  static constexpr std::size_t kMaxDevices = 200'000;
  static constexpr Seconds kHelloTime = 10s;
  // A worker must be silent this long before a new run of it takes its place.
  static constexpr Seconds kGhostTime = 2500ms;
  // A worker that is away and not expected is kept for kKeptOffline, so that it can return with its hits. The roster
  // keeps kLeastKept of them, or as many as were ever connected at once if that is more, and the oldest go first.
  static constexpr Seconds kKeptOffline = 15min;
  static constexpr std::size_t kLeastKept = 256;

  // `close` is called before a worker, or any of its cards, is forgotten.
  explicit Roster(std::function<void(Worker& worker, Instant now)> close) : close_(std::move(close)) {}

  struct Stream {
    std::string address;
    OwnKey key;
    Instant opened_at;
    Worker* worker = nullptr;  // null until its hello
  };
  void Open(StreamId id, std::string address, OwnKey key, Instant now) {
    streams_[id] = {std::move(address), std::move(key), now};
  }
  const Stream* FindStream(StreamId id) const;
  std::vector<StreamId> StreamsOverdueForHello(Instant now) const;
  Worker* Close(StreamId id, Instant now);  // Returns the stream's worker, or null if it had none.

  // Returns the record that an earlier run of the newcomer has left, or that stands for it while it is at a peer, or
  // null. If that record still has a stream, the stream has fallen silent.
  Worker* PredecessorOf(const v1::Enrolment& newcomer, std::uint64_t instance, bool has_own_key, Instant now);
  // The record of this instance, new if need be. It has no stream, unless the instance has one already.
  StatusOr<Worker*> Admit(const v1::Hello& hello, v1::Enrolment enrolment, bool has_own_key, Instant now);
  void Attach(Worker& worker, StreamId id, Instant now);
  // Adds a record for a worker that is away, in place of any with its name. Returns null if the roster is full.
  Worker* AddAbsent(const std::string& name, const v1::Enrolment& enrolment, Instant now);

  void Forget(Worker& worker, Instant now);  // It must have no stream.
  void ForgetCards(Worker& worker, const std::function<bool(const Card& card)>& goes, Instant now);
  void ForgetLongGone(Instant now);

  std::vector<Worker*> Twins();                       // The connected ones. See Worker::twin_of.
  bool IsLeftAlone(const Worker& twin, Instant now);  // Whether it still runs, and its original has gone.
  void Promote(Worker& twin, Instant now);            // Gives it the name and place of its original.

  Worker* Find(std::uint64_t instance);
  Worker* Named(const std::string& name);
  Worker* HolderOf(const std::string& card);  // by Worker::NameOf
  std::map<std::string, Worker>& by_name() { return workers_; }
  const std::map<std::string, Worker>& by_name() const { return workers_; }
  auto workers() { return workers_ | std::views::values; }
  auto workers() const { return workers_ | std::views::values; }
  std::size_t card_count() const { return card_count_; }
  std::size_t stream_count() const { return streams_.size(); }

 private:
  std::string FreeName(const std::string& wanted) const;
  auto NamesakesOf(const std::string& given_name);
  // Returns the name of the worker whose twin the newcomer is, or an empty string.
  std::string OriginalOf(const v1::Enrolment& newcomer, bool has_own_key);
  void TakeCardsFromOthers(const v1::Enrolment& newcomer, bool is_ephemeral, const Worker* predecessor, Instant now);
  StatusOr<Worker*> Add(std::string name, std::uint64_t instance, const v1::Enrolment& enrolment, Instant now);
  void Replace(Worker& before, Worker& after, Instant now);  // The caller then removes `before` from `workers_`.
  void Register(Worker& worker);
  void Unregister(const Worker& worker);

  const std::function<void(Worker&, Instant)> close_;
  std::map<std::string, Worker> workers_;
  std::unordered_map<StreamId, Stream> streams_;
  std::unordered_map<std::uint64_t, Worker*> by_instance_;
  std::unordered_map<std::size_t, std::uint64_t> instance_by_uuid_;  // keyed by the UUID's hash
  std::uint64_t last_stand_in_ = 0;  // Counts down, to make up an instance for a worker whose own is not known.
  std::size_t card_count_ = 0;
  std::size_t most_kept_ = kLeastKept;
};

}  // namespace adit
