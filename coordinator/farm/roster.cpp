#include "coordinator/farm/roster.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "coordinator/farm/enrolment.h"

namespace adit {
namespace {

bool HasCard(const Worker& worker, const std::string& uuid) {
  return !uuid.empty() &&
         std::ranges::any_of(worker.all_cards(), [&](const Card& card) { return card.info.uuid() == uuid; });
}

bool SharesACard(const Worker& worker, const v1::Enrolment& other) {
  return std::ranges::any_of(other.devices(), [&](const v1::DeviceInfo& each) { return HasCard(worker, each.uuid()); });
}

// A link can outlast the run that opened it.
bool IsAlive(const Worker& worker, Instant now) {
  const auto has_spoken = [now](const Card& card) { return card.reports.HasSpokenSince(now - Roster::kGhostTime); };
  return worker.stream && std::ranges::any_of(worker.cards, has_spoken);
}

Card NewCard(const v1::DeviceInfo& info, bool is_missing, Instant now) {
  return {.info = info,
          .algorithms = ~std::uint64_t{0},
          .reports = CardReports(now),
          .account = {.since = now},
          .is_missing = is_missing};
}

// A restarted worker keeps its attendance, and its cards keep their time in each state and the alarms that were raised.
void Inherit(Worker& before, Worker& after) {
  after.is_expected = before.is_expected;
  after.is_elsewhere = before.is_elsewhere;
  after.instance_elsewhere = before.instance_elsewhere;
  after.lost = before.lost;
  after.left_at = before.left_at;
  for (Card& card : after.all_cards()) {
    for (const Card& old : before.all_cards()) {
      if (!IsSameCard(card.info, old.info)) continue;
      card.account.totals.seconds = old.account.totals.seconds;
      card.standing.alarm = old.standing.alarm;
    }
  }
}

}  // namespace

const Roster::Stream* Roster::FindStream(StreamId id) const {
  const auto found = streams_.find(id);
  return found == streams_.end() ? nullptr : &found->second;
}

std::vector<StreamId> Roster::StreamsOverdueForHello(Instant now) const {
  std::vector<StreamId> mute;
  for (const auto& [id, stream] : streams_) {
    if (stream.worker == nullptr && now - stream.opened_at > kHelloTime) mute.push_back(id);
  }
  return mute;
}

void Roster::Attach(Worker& worker, StreamId id, Instant now) {
  Stream& stream = streams_.at(id);
  stream.worker = &worker;
  worker.stream = id;
  worker.address = stream.address;
  worker.joined_at = now;
  worker.leaving = worker.moving = false;
  spdlog::info("worker {} joined from {} with {} device(s)", worker.name, worker.address, worker.cards.size());
}

Worker* Roster::Close(StreamId id, Instant now) {
  const auto closed = streams_.extract(id);
  Worker* const worker = closed.empty() ? nullptr : closed.mapped().worker;
  if (worker == nullptr) return nullptr;
  spdlog::info("worker {} {}", worker->name, worker->leaving ? "left" : "lost its link");
  worker->stream.reset();
  worker->left_at = now;
  return worker;
}

// Namesakes are "rig", "rig#2" and so on, and '$' is the character after '#'.
auto Roster::NamesakesOf(const std::string& given_name) {
  return std::ranges::subrange(workers_.lower_bound(given_name), workers_.lower_bound(given_name + "$")) |
         std::views::values |
         std::views::filter([&given_name](const Worker& each) { return each.given_name == given_name; });
}

// Rigs cloned from one image all mine, as "rig", "rig#2" and so on. Each keeps its name for as long as it has one of
// its cards. One whose cards have no UUIDs, or have all been changed, is known by its node and host.
Worker* Roster::PredecessorOf(const v1::Enrolment& newcomer, std::uint64_t instance, bool has_own_key, Instant now) {
  Worker* best = nullptr;
  std::tuple<bool, bool, bool> best_rank;
  for (Worker& each : NamesakesOf(newcomer.given_name())) {
    if (IsAlive(each, now)) continue;
    const bool is_same_run = each.instance_elsewhere == instance;
    const bool shares_a_card = SharesACard(each, newcomer);
    const bool is_in_place = each.node == newcomer.node() && each.host == newcomer.host();
    const bool has_no_uuid = std::ranges::all_of(each.cards, [](const Card& card) { return card.info.uuid().empty(); });
    const bool may_be_it = is_in_place || has_own_key || has_no_uuid || each.is_ephemeral();
    // A peer's list of workers lags, so it may still name the last run of a rig that has restarted.
    const bool is_taken = each.stream || (each.is_elsewhere && !(has_no_uuid && is_in_place));
    if (!is_same_run && !shares_a_card && (is_taken || !may_be_it)) continue;
    if (const std::tuple rank(is_same_run, shares_a_card, is_in_place); best == nullptr || rank > best_rank) {
      best = &each;
      best_rank = rank;
    }
  }
  return best;
}

std::string Roster::OriginalOf(const v1::Enrolment& newcomer, bool has_own_key) {
  for (const Worker& each : NamesakesOf(newcomer.given_name())) {
    if (each.twin_of.empty() && (has_own_key || SharesACard(each, newcomer))) return each.name;
  }
  return "";
}

std::vector<Worker*> Roster::Twins() {
  std::vector<Worker*> twins;
  for (Worker& worker : workers()) {
    if (!worker.twin_of.empty() && worker.stream) twins.push_back(&worker);
  }
  return twins;
}

bool Roster::IsLeftAlone(const Worker& twin, Instant now) {
  const Worker* const original = Named(twin.twin_of);
  return IsAlive(twin, now) && (original == nullptr || (!original->stream && !original->is_elsewhere));
}

// The twin keeps its own record, and with that its stream and its leases, so that its cards lose no share.
void Roster::Promote(Worker& twin, Instant now) {
  spdlog::info("the other run of {0} has gone, so {1} is now called {0}", twin.twin_of, twin.name);
  Unregister(twin);
  if (Worker* const original = Named(twin.twin_of)) {
    for (const v1::DeviceInfo& info : MissingCards(*original, EnrolmentOf(twin), twin.says_ephemeral)) {
      twin.missing.push_back(NewCard(info, true, now));
    }
    Replace(*original, twin, now);
    workers_.erase(twin.twin_of);
  }
  auto node = workers_.extract(twin.name);
  node.key() = twin.name = std::exchange(twin.twin_of, "");
  workers_.insert(std::move(node));
  twin.enrolment_is_due = true;
  Register(twin);
}

std::string Roster::FreeName(const std::string& wanted) const {
  std::string name = wanted;
  for (int number = 2; workers_.contains(name); ++number) name = fmt::format("{}#{}", wanted, number);
  return name;
}

StatusOr<Worker*> Roster::Admit(const v1::Hello& hello, v1::Enrolment enrolment, bool has_own_key, Instant now) {
  if (Worker* known = Find(hello.instance())) {
    const bool is_as_before = std::ssize(known->cards) == hello.devices_size() &&
                              known->given_name == enrolment.given_name() &&
                              known->labels == Labels(enrolment.labels().begin(), enrolment.labels().end());
    if (is_as_before) return known;
    return Invalid("the worker came back with other devices, or a key for another name or labels: restart it");
  }
  const Worker* const predecessor = PredecessorOf(enrolment, hello.instance(), has_own_key, now);
  const bool may_be_twin = predecessor == nullptr || !predecessor->twin_of.empty();
  std::string twin_of = may_be_twin ? OriginalOf(enrolment, has_own_key) : "";
  if (!has_own_key) TakeCardsFromOthers(enrolment, hello.ephemeral(), predecessor, now);
  if (predecessor != nullptr) {
    for (const v1::DeviceInfo& info : MissingCards(*predecessor, enrolment, hello.ephemeral())) {
      *enrolment.add_missing() = info;
    }
  }
  std::string name = predecessor != nullptr ? predecessor->name : FreeName(enrolment.given_name());
  ADIT_ASSIGN(Worker* const worker, Add(std::move(name), hello.instance(), enrolment, now));
  worker->says_ephemeral = hello.ephemeral();
  worker->twin_of = std::move(twin_of);
  worker->enrolment_is_due = true;
  for (std::size_t index = 0; const v1::DeviceInfo& sent : hello.devices()) {
    Card& card = worker->cards[index++];
    card.algorithms = 0;
    for (const std::string& algorithm : sent.algorithms()) card.algorithms |= AlgorithmBit(algorithm);
  }
  return worker;
}

// A card that turns up under a new name has left its old worker for good, as when a rig is renamed. An ephemeral
// worker, such as a pod, takes no card from a worker that is expected.
void Roster::TakeCardsFromOthers(const v1::Enrolment& newcomer, bool is_ephemeral, const Worker* predecessor,
                                 Instant now) {
  for (const v1::DeviceInfo& device : newcomer.devices()) {
    const std::string& uuid = device.uuid();
    if (uuid.empty() || (predecessor != nullptr && HasCard(*predecessor, uuid))) continue;
    Worker* const old = HolderOf(uuid);
    if (old == nullptr || old == predecessor || old->is_elsewhere || now < old->hits.barred_until) continue;
    if (is_ephemeral && old->is_expected) continue;
    if (!old->stream && !old->is_expected) {
      Forget(*old, now);
    } else {
      ForgetCards(
          *old, [&](const Card& card) { return card.info.uuid() == uuid && (card.is_missing || !old->stream); }, now);
    }
  }
}

Worker* Roster::AddAbsent(const std::string& name, const v1::Enrolment& enrolment, Instant now) {
  return Add(name, --last_stand_in_, enrolment, now).value_or(nullptr);
}

StatusOr<Worker*> Roster::Add(std::string name, std::uint64_t instance, const v1::Enrolment& enrolment, Instant now) {
  Worker* const before = Named(name);
  const std::size_t cards = card_count_ - (before != nullptr ? before->cards.size() : 0) + enrolment.devices_size();
  if ((before == nullptr && workers_.size() >= kMaxWorkers) || cards > kMaxDevices) {
    return Failure(
        "the coordinator is full, at {} workers or {} devices: retire those that are gone, or start another farm",
        kMaxWorkers, kMaxDevices);
  }
  Worker worker{.instance = instance,
                .name = name,
                .given_name = enrolment.given_name(),
                .node = enrolment.node(),
                .version = enrolment.version(),
                .labels = {enrolment.labels().begin(), enrolment.labels().end()},
                .host = enrolment.host(),
                .left_at = now,
                .accounted_at = now - 1s * static_cast<double>(instance % 60)};  // This staggers the workers' accounts.
  worker.cards.reserve(enrolment.devices_size());
  for (const v1::DeviceInfo& info : enrolment.devices()) worker.cards.push_back(NewCard(info, false, now));
  for (const v1::DeviceInfo& info : enrolment.missing()) worker.missing.push_back(NewCard(info, true, now));
  if (before != nullptr) Replace(*before, worker, now);
  Worker& added = workers_[std::move(name)] = std::move(worker);
  Register(added);
  return &added;
}

void Roster::Replace(Worker& before, Worker& after, Instant now) {
  close_(before, now);
  Inherit(before, after);
  Unregister(before);
}

void Roster::Register(Worker& worker) {
  for (const Card& card : worker.all_cards()) {
    if (card.info.uuid().empty()) continue;
    const auto [entry, is_new] = instance_by_uuid_.try_emplace(std::hash<std::string>()(card.info.uuid()));
    if (is_new || !card.is_missing) entry->second = worker.instance;
  }
  card_count_ += worker.cards.size();
  by_instance_[worker.instance] = &worker;
}

void Roster::Unregister(const Worker& worker) {
  for (const Card& card : worker.all_cards()) {
    const auto holder = instance_by_uuid_.find(std::hash<std::string>()(card.info.uuid()));
    if (holder != instance_by_uuid_.end() && holder->second == worker.instance) instance_by_uuid_.erase(holder);
  }
  card_count_ -= worker.cards.size();
  by_instance_.erase(worker.instance);
}

Worker* Roster::Named(const std::string& name) {
  const auto found = workers_.find(name);
  return found == workers_.end() ? nullptr : &found->second;
}

Worker* Roster::HolderOf(const std::string& card) {
  const auto holder = instance_by_uuid_.find(std::hash<std::string>()(card));
  if (holder != instance_by_uuid_.end()) return Find(holder->second);
  const std::size_t slash = card.rfind('/');
  return slash == std::string::npos ? nullptr : Named(card.substr(0, slash));
}

Worker* Roster::Find(std::uint64_t instance) {
  const auto found = by_instance_.find(instance);
  return found == by_instance_.end() ? nullptr : found->second;
}

void Roster::ForgetLongGone(Instant now) {
  std::vector<Worker*> gone;
  for (Worker& worker : workers_ | std::views::values) {
    if (!worker.stream && !worker.is_expected) gone.push_back(&worker);
  }
  most_kept_ = std::max(most_kept_, streams_.size());
  std::ranges::sort(gone, std::greater(), &Worker::left_at);
  for (std::size_t newer = 0; newer < gone.size(); ++newer) {
    Worker& worker = *gone[newer];
    const bool is_done = worker.is_ephemeral() && worker.leaving;
    if (is_done || newer >= most_kept_ || now - worker.left_at > kKeptOffline) Forget(worker, now);
  }
}

void Roster::Forget(Worker& worker, Instant now) {
  close_(worker, now);
  Unregister(worker);
  workers_.erase(workers_.find(worker.name));
}

void Roster::ForgetCards(Worker& worker, const std::function<bool(const Card& card)>& goes, Instant now) {
  if (std::ranges::none_of(worker.all_cards(), goes)) return;
  close_(worker, now);
  Unregister(worker);
  std::erase_if(worker.missing, goes);
  const std::size_t erased = std::erase_if(worker.cards, goes);
  // The worker's last run numbers its cards differently now, so it must join as a new instance if it returns.
  if (erased > 0) worker.instance = --last_stand_in_;
  worker.enrolment_is_due = true;
  Register(worker);
}

std::string NamesakeWarning(const std::string& name) {
  return fmt::format("two workers have the same name, so one mines as {}: give each its own --name", name);
}

}  // namespace adit
