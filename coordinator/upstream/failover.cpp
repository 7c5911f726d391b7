#include "coordinator/upstream/failover.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace adit {

StatusOr<std::unique_ptr<Failover>> Failover::Create(UpstreamSettings settings, OpenNetwork open_network, Random random,
                                                     Listener& listener) {
  std::unique_ptr<Failover> self(
      new Failover(std::move(settings), std::move(open_network), std::move(random), listener));
  for (Pool& pool : self->settings_.pools) {
    ADIT_ASSIGN(const Protocol* protocol, ProtocolFor(self->settings_, pool));
    std::string name = pool.url.WithoutSecrets();
    if (std::ranges::count(self->candidates_, name, &Candidate::name) > 0) {
      name += fmt::format("#{}", self->candidates_.size() + 1);  // the same server, under another login
    }
    self->candidates_.push_back({pool, *protocol, name, Backoff(kFirstRetry, self->settings_.retry)});
  }
  return self;
}

Failover::Failover(UpstreamSettings settings, OpenNetwork open_network, Random random, Listener& listener)
    : settings_(std::move(settings)),
      open_network_(std::move(open_network)),
      random_(std::move(random)),
      listener_(listener) {}

void Failover::Submit(const Share& share) {
  const auto link = std::ranges::find(links_, share.job->session, &Link::id);
  if (link == links_.end() || link->has_ended()) return listener_.OnOutcome(share, Outcome::kStale);
  link->Submit(share);
}

void Failover::Tick() {
  std::erase_if(leaving_, [this](const Leaving& leaving) {
    const Seconds waited = listener_.Now() - leaving.since;
    if (!leaving.link->has_ended() && waited > kLinger + (leaving.link->is_settled() ? 0s : settings_.timeout)) {
      leaving.link->End();
      listener_.OnJobsVoid(leaving.link->id());
    }
    return leaving.link->has_ended();
  });
  links_.remove_if([](const Link& link) { return link.has_ended(); });
  Steer();
}

void Failover::EndAll() {
  for (Link& link : links_) link.End();
}

void Failover::Describe(v1::FarmStatus& status) const {
  status.set_algorithm(std::string(settings_.algorithm->name));
  for (const Candidate& candidate : candidates_) {
    v1::UpstreamStatus& upstream = *status.add_upstreams();
    upstream.set_url(candidate.name);
    upstream.set_problem(candidate.problem);
    if (&candidate == active_) {
      upstream.set_state("mining");
    } else if (!candidate.problem.empty()) {
      upstream.set_state("down");
    } else {
      upstream.set_state(candidate.link != nullptr && !candidate.link->job() ? "connecting" : "standby");
    }
  }
}

// The whole policy. Mine on the best pool that is ready; keep trying each better one; let go of the worse.
void Failover::Steer() {
  const Instant now = listener_.Now();
  const std::vector<Candidate*> ranking = Ranking(now);
  const auto best = std::ranges::find_if(ranking, [&](const Candidate* each) { return IsReady(*each, now); });
  if (best != ranking.end() && *best != active_) MineOn(**best);

  const bool content = active_ != nullptr && now >= active_->shunned_until;
  for (Candidate* candidate : std::span(ranking.begin(), best)) {
    const bool failed = !candidate->problem.empty();
    const Seconds wait = content && !candidate->memory.redirect ? settings_.retry : candidate->wait;
    const bool due = !failed || now >= candidate->failed_at + wait;
    if (candidate->link == nullptr && due) Connect(*candidate);
    if (!failed) break;  // the next is not troubled while this one may yet work
  }
  if (best != ranking.end()) std::for_each(best + 1, ranking.end(), [this](Candidate* worse) { Leave(*worse); });
}

std::vector<Failover::Candidate*> Failover::Ranking(Instant now) {
  std::vector<Candidate*> ranking;
  ranking.reserve(candidates_.size());
  for (Candidate& candidate : candidates_) ranking.push_back(&candidate);
  std::ranges::stable_partition(ranking, [now](const Candidate* each) { return now >= each->shunned_until; });
  return ranking;
}

bool Failover::IsReady(const Candidate& candidate, Instant now) const {
  if (candidate.link == nullptr || !candidate.link->job()) return false;
  if (active_ == nullptr || active_ == &candidate || now < active_->shunned_until) return true;
  return now - candidate.link->first_job_at() >= std::min(kProbation, settings_.retry);
}

void Failover::Connect(Candidate& candidate) {
  Link::Handlers handlers = {
      .on_job = [this, &candidate](Link& link) { OnJob(candidate, link); },
      .on_failure = [this, &candidate](Link& link, const std::string& problem) { OnFailure(candidate, link, problem); },
      .on_outcome = [this, &candidate](const Share& share, Outcome outcome,
                                       std::string_view reason) { OnOutcome(candidate, share, outcome, reason); }};
  candidate.link = &links_.emplace_back(++last_session_, candidate.protocol, settings_, candidate.pool,
                                        candidate.memory, open_network_, random_, handlers);
}

void Failover::MineOn(Candidate& candidate) {
  spdlog::info("mining {} on {}", settings_.algorithm->name, candidate.name);
  active_ = &candidate;
  listener_.OnJob(*candidate.link->job());
}

void Failover::Leave(Candidate& candidate) {
  if (candidate.link != nullptr) leaving_.push_back({std::exchange(candidate.link, nullptr), listener_.Now()});
}

void Failover::OnJob(Candidate& candidate, const Link& link) {
  if (!link.job()) {
    if (active_ == &candidate && &link == candidate.link) active_ = nullptr;
    return listener_.OnJobsVoid(link.id());
  }
  if (&link != candidate.link) return;
  if (listener_.Now() >= candidate.shunned_until) candidate.problem.clear();
  if (&candidate == active_) return listener_.OnJob(*link.job());
  Steer();
}

void Failover::OnFailure(Candidate& candidate, const Link& link, const std::string& problem) {
  if (&link == candidate.link) {
    if (problem != candidate.problem)
      spdlog::warn("{} has failed, and will be tried again: {}", candidate.name, problem);
    candidate.problem = problem;
    candidate.failed_at = listener_.Now();
    if (link.job() && candidate.failed_at - link.first_job_at() > settings_.retry) candidate.backoff.Reset();
    candidate.wait = candidate.backoff.Next();
    if (const auto& redirect = candidate.memory.redirect) {
      candidate.wait = std::clamp(redirect->wait, candidate.wait, settings_.retry);
    }
    candidate.link = nullptr;
    if (&candidate == active_) active_ = nullptr;
    Steer();
  }
  listener_.OnJobsVoid(link.id());  // last, so that a pool in waiting takes over without a gap
}

void Failover::OnOutcome(Candidate& candidate, const Share& share, Outcome outcome, std::string_view reason) {
  listener_.OnOutcome(share, outcome);
  spdlog::debug("share {} by {}: {}", kOutcomeNames[static_cast<std::size_t>(outcome)], candidate.name, reason);
  if (outcome == Outcome::kAccepted) {
    candidate.rejects_in_a_row = 0;
    candidate.backoff.Reset();
  }
  const bool ignored = outcome == Outcome::kUnknown && candidate.link != nullptr && !candidate.link->has_ended();
  if (outcome != Outcome::kRejected && outcome != Outcome::kDuplicate && !ignored) return;
  if (++candidate.rejects_in_a_row == 1) spdlog::warn("{} did not take a share: {}", candidate.name, reason);
  if (candidate.rejects_in_a_row < kMaxRejectsInARow) return;
  // Ranked last for a while. The count stays, so on its return a single reject is enough.
  candidate.shunned_until = listener_.Now() + 10 * settings_.retry;
  const std::string problem = fmt::format("it rejected or ignored {} shares in a row", kMaxRejectsInARow);
  if (std::exchange(candidate.problem, problem) != problem) spdlog::warn("{}: {}", candidate.name, problem);
}

}  // namespace adit
