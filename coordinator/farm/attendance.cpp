#include "coordinator/farm/attendance.h"

#include <algorithm>

#include "common/text.h"
#include "coordinator/farm/enrolment.h"

namespace adit {
namespace {

std::string WhyLost(const Worker& worker) {
  if (worker.joined_at == Instant()) return "it is expected, and no coordinator has it";
  return worker.leaving ? "it was shut down, and has not come back" : "it went without a word, and has not come back";
}

}  // namespace

void Attendance::SetPresence(PeerPresence presence, Instant now) {
  if (presence.peers_in_touch < presence_.peers_in_touch) gathering_since_ = now;
  presence_ = std::move(presence);
}

bool Attendance::IsAtPeer(const std::string& worker) const {
  return presence_.workers.contains(PeerPresence::HashOf(worker));
}

void Attendance::Review(Worker& worker, Instant now) {
  const bool was_elsewhere = worker.is_elsewhere;
  worker.is_elsewhere = !worker.stream && IsAtPeer(worker.name);
  if (worker.is_elsewhere) worker.instance_elsewhere = presence_.workers.at(PeerPresence::HashOf(worker.name));
  if (was_elsewhere && !worker.stream) {
    worker.left_at = now;
    worker.joined_at = {};
  }
  if (worker.stream || !worker.is_counted()) {
    if (worker.lost) effects_.OnEvent(MakeEvent("worker_back", "", worker.name));
    worker.lost = false;
    return;
  }
  // Without peers, nobody would ever say what has become of one that has gone to another coordinator.
  if (worker.moving && !presence_.has_peers) {
    worker.is_expected = false;
    worker.enrolment_is_due = true;
    return;
  }
  const bool may_be_on_its_way = worker.joined_at < gathering_since_ && now - gathering_since_ < kGatheringTime;
  if (worker.lost || may_be_on_its_way || now - worker.left_at <= kLostTime) return;
  worker.lost = true;
  effects_.OnEvent(MakeEvent("worker_lost", WhyLost(worker), worker.name));
}

void Attendance::Enrol(Worker& worker, Instant now) {
  if (worker.is_ephemeral()) {
    worker.is_expected = false;
  } else if (!worker.is_expected && std::ranges::count(worker.cards, DeviceState::kHashing, &Card::state) > 0) {
    worker.is_expected = worker.enrolment_is_due = true;
  }
  if (!worker.enrolment_is_due) return;
  worker.enrolment_is_due = false;
  v1::Decision like;
  like.set_worker(worker.name);
  like.set_enrolment("");
  const v1::Decision* const standing = decisions_.Find(like);
  std::string enrolment = worker.is_expected ? Serialized(EnrolmentOf(worker)) : "";
  if (enrolment != (standing != nullptr ? *standing : like).enrolment())
    Decide(worker.name, std::move(enrolment), now).IgnoreError();
}

Status Attendance::Decide(const std::string& name, std::string enrolment, Instant now) {
  v1::Decision decision;
  decision.set_worker(name);
  decision.set_enrolment(std::move(enrolment));
  return decisions_.Make(std::move(decision), now);
}

void Attendance::Sweep(Instant now) {
  std::vector<Worker*> emptied;
  for (Worker& worker : roster_.workers()) {
    if (!worker.stream && worker.is_expected && worker.cards.empty()) emptied.push_back(&worker);
  }
  for (Worker* const worker : emptied) {
    effects_.OnEvent(MakeEvent("worker_retired", "all its cards have turned up in another worker", worker->name));
    Decide(worker->name, "", now).IgnoreError();
    roster_.Forget(*worker, now);
  }
  roster_.ForgetLongGone(now);

  if (now - pruned_at_ < kDay) return;
  pruned_at_ = now;
  for (const SharedDecision& decision : decisions_.OfKind(v1::Decision::kEnrolment)) {
    const Seconds age(decisions_.counter().Read(now) - decision->stamp());
    if (decision->enrolment().empty() && age > kRetirementKept) decisions_.Forget(*decision);
  }
}

StatusOr<v1::RetireReply> Attendance::Retire(const std::string& pattern, Instant now) {
  if (pattern.empty()) return Invalid("name the workers to retire; --worker '*' takes all that are away");
  std::vector<Worker*> matching;
  for (Worker& worker : roster_.workers()) {
    if ((worker.is_counted() || worker.is_elsewhere) && MatchesPattern(pattern, worker.name))
      matching.push_back(&worker);
  }
  if (matching.empty()) return Failure("the farm has no worker '{}': `adit status` lists them", Printable(pattern));

  v1::RetireReply reply;
  for (Worker* const worker : matching) {
    const bool is_connected = worker->stream || worker->is_elsewhere;
    reply.set_connected(reply.connected() + (is_connected ? 1 : 0));
    if (is_connected && worker->missing.empty()) continue;
    ADIT_TRY(Decide(worker->name, "", now));
    if (is_connected) {
      reply.set_missing_devices(reply.missing_devices() + worker->missing.size());
    } else {
      reply.set_workers(reply.workers() + 1);
      effects_.OnEvent(MakeEvent("worker_retired", "", worker->name));
    }
    Dismiss(*worker, now);
  }
  if (reply.workers() + reply.missing_devices() > 0) return reply;
  return Failure("each worker '{}' is connected, and lacks no card: stop it first", Printable(pattern));
}

// The coordinator that has the worker enrols it again, with the cards that it has now.
void Attendance::Dismiss(Worker& worker, Instant now) {
  if (!worker.stream) return roster_.Forget(worker, now);
  roster_.ForgetCards(worker, &Card::is_missing, now);
  worker.enrolment_is_due = true;
  Enrol(worker, now);
}

Worker* Attendance::Follow(const v1::Decision& decision, Instant now) {
  Worker* worker = roster_.Named(decision.worker());
  if (decision.enrolment().empty()) {
    if (worker != nullptr) Dismiss(*worker, now);
    return nullptr;
  }
  v1::Enrolment enrolment;
  if (decision.worker().empty() || !enrolment.ParseFromString(decision.enrolment())) return nullptr;
  const bool is_news =
      worker == nullptr || (!worker->stream && Serialized(EnrolmentOf(*worker)) != decision.enrolment());
  if (is_news) worker = roster_.AddAbsent(decision.worker(), enrolment, now);
  if (worker == nullptr) return nullptr;
  worker->is_expected = true;
  worker->enrolment_is_due |= worker->is_ephemeral();
  return worker;
}

}  // namespace adit
