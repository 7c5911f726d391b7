#include "coordinator/peers/peers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "common/text.h"

namespace adit {
namespace {

constexpr const char* kWithheld =
    "a switch-pool holds logins, which pass only under mutual TLS or on loopback: give both --credentials, or repeat "
    "it there";

bool HoldsLogins(const v1::Decision& decision) { return !decision.switch_to().pools().pools().empty(); }

std::vector<std::string> Differences(const Outline& ours, const Outline& theirs) {
  constexpr std::size_t kMostNamed = 10;
  std::vector<Outline::value_type> unlike;
  std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(unlike));
  std::set<std::string> names;
  for (const auto& [name, hash] : unlike) {
    if (names.size() < kMostNamed) names.insert(Printable(name));
  }
  return {names.begin(), names.end()};
}

std::string WordsFor(const std::string& address, const std::vector<std::string>& differences) {
  return fmt::format("{}: it differs in {}", address, fmt::join(differences, ", "));
}

}  // namespace

Peers::Peers(Council& council, OnEvent on_event, const std::vector<Link>& links, bool notifies, Instant now)
    : council_(council), decisions_(council.farm().decisions()), on_event_(std::move(on_event)), notifies_(notifies) {
  for (const Link& link : links) links_.emplace_back(LinkState{link}).answered_at = now;
  TellFarm(now);
}

const Peers::Member* Peers::MemberAt(const LinkState& link) const {
  const auto found = members_.find(link.run);
  return found == members_.end() ? nullptr : &found->second;
}

// After a failure it is not known who will answer, so the first call carries no decision.
v1::PeerNews Peers::Call(std::size_t link, Instant now) {
  return NewsFor(links_[link].problem.empty() ? links_[link].run : 0, links_[link].is_private, now);
}

v1::PeerNews Peers::NewsFor(std::uint64_t run, bool is_private, Instant now) {
  v1::PeerNews news;
  news.set_run(decisions_.author());
  news.set_counter(decisions_.counter().Read(now));
  news.set_notifies(notifies_);
  news.mutable_settings()->insert(outline_.begin(), outline_.end());
  for (const Worker& worker : council_.farm().Look().roster.workers()) {
    if (worker.stream) (*news.mutable_workers())[PeerPresence::HashOf(worker.name)] = worker.instance;
  }
  const auto member = members_.find(run);
  if (member == members_.end()) return news;
  news.set_heard_run(run);
  news.set_heard_through(member->second.heard);
  news.set_after(member->second.told);

  const auto& all = decisions_.by_number();
  auto next = all.upper_bound(news.after());
  for (std::size_t bytes = 0; next != all.end() && bytes < kDecisionBytesAtOnce; ++next) {
    if (HoldsLogins(*next->second) && !is_private) continue;
    v1::Decision& sent = *news.add_decisions() = *next->second;
    if (sent.has_switch_to()) sent.mutable_switch_to()->clear_replaced();
    bytes += sent.ByteSizeLong();
  }
  news.set_has_more(next != all.end());
  news.set_through(news.has_more() ? next->first - 1 : decisions_.last_number());
  return news;
}

void Peers::Take(const v1::PeerNews& news, const std::string& address, Instant now) {
  constexpr std::size_t kMaxMembers = 4 * kMaxPeers;  // This leaves room for their earlier runs.
  if (news.run() == decisions_.author() || news.run() == 0) return;
  decisions_.counter().Reach(news.counter(), now);
  for (const v1::Decision& decision : news.decisions()) council_.Hear(decision);

  if (members_.size() == kMaxMembers && !members_.contains(news.run())) {
    members_.erase(std::ranges::min_element(members_, {}, [](const auto& entry) { return entry.second.heard_at; }));
  }
  Member& member = members_[news.run()];
  if (member.address.empty()) member.address = address;
  member.heard_at = now;
  if (news.after() <= member.heard) member.heard = std::max(member.heard, news.through());
  if (news.heard_run() != 0) member.told = news.heard_run() == decisions_.author() ? news.heard_through() : 0;
  member.has_more = news.has_more();
  member.notifies = news.notifies();
  member.workers = PeerPresence::Instances(news.workers().begin(), news.workers().end());

  std::vector<std::string> differences = Differences(outline_, {news.settings().begin(), news.settings().end()});
  if (!differences.empty() && differences != member.differences) {
    on_event_(MakeEvent("peer_differs", WordsFor(member.address, differences)));
  }
  if (differences.empty()) decisions_.PublishAmendments(now);
  member.differences = std::move(differences);
  TellFarm(now);
}

void Peers::OnReply(std::size_t link, const StatusOr<v1::PeerNews>& reply, Instant now) {
  LinkState& named = links_[link];
  named.problem = Reason(reply.status());
  if (!reply.ok()) return;
  if (named.run != reply->run()) members_.erase(named.run);  // It has started again.
  named.run = reply->run();
  named.answered_at = now;
  if (named.is_lost && !IsSelf(link)) on_event_(MakeEvent("peer_back", named.address));
  named.is_lost = false;
  Take(*reply, named.address, now);
}

v1::PeerNews Peers::Answer(const v1::PeerNews& news, const Link& caller, Instant now) {
  Take(news, caller.address, now);
  return NewsFor(news.run(), caller.is_private, now);
}

bool Peers::IsDue(std::size_t link) const {
  const Member* const member = MemberAt(links_[link]);
  return links_[link].problem.empty() && member != nullptr &&
         (member->has_more || member->told < decisions_.last_number());
}

void Peers::Tick(Instant now) {
  if (now - ticked_at_ < kPeriod / 2) return;
  ticked_at_ = now;
  for (LinkState& link : links_) {
    if (link.is_lost || link.run == decisions_.author() || now - link.answered_at < kLostTime) continue;
    link.is_lost = true;
    on_event_(MakeEvent("peer_lost", fmt::format("{}: {}", link.address, link.problem)));
  }
  TellFarm(now);
}

void Peers::TellFarm(Instant now) {
  PeerPresence presence{.has_peers = !Problems().empty()};
  for (const Member& member : members_ | std::views::values) {
    if (!member.IsInTouch(now)) continue;
    presence.has_peers = true;
    ++presence.peers_in_touch;
    presence.workers.insert(member.workers.begin(), member.workers.end());
  }
  council_.farm().SetPresence(std::move(presence));
}

bool Peers::Withholds(const Link& link) const {
  const auto holds_logins = [](const SharedDecision& decision) { return HoldsLogins(*decision); };
  return !link.is_private && std::ranges::any_of(decisions_.OfKind(v1::Decision::kSwitchTo), holds_logins);
}

std::optional<std::vector<v1::Unheard>> Peers::WhoLacks(std::uint64_t number, bool may_wait) const {
  const auto decision = decisions_.by_number().find(number);
  const bool holds_logins = decision != decisions_.by_number().end() && HoldsLogins(*decision->second);
  std::vector<v1::Unheard> unheard;
  for (const LinkState& link : links_) {
    const Member* const member = MemberAt(link);
    const bool is_withheld = holds_logins && !link.is_private;
    if (link.run == decisions_.author() || (member != nullptr && member->told >= number && !is_withheld)) continue;
    if (may_wait && link.problem.empty() && !is_withheld) return std::nullopt;
    unheard.emplace_back().set_peer(link.address);
    const std::string cause = link.problem.empty() ? "it is slow to answer" : link.problem;
    unheard.back().set_reason(is_withheld ? kWithheld : cause + "; it will hear once it is in touch");
  }
  return unheard;
}

std::map<std::string, std::string> Peers::Problems() const {
  std::map<std::string, std::string> problems;
  for (const LinkState& link : links_) {
    if (link.run != decisions_.author()) problems[link.address] = link.problem;
  }
  return problems;
}

bool Peers::DoesAnotherNotify(Instant now) const {
  return std::ranges::any_of(members_, [&](const auto& entry) {
    const auto& [run, member] = entry;
    return member.IsInTouch(now) && member.notifies && run < decisions_.author();
  });
}

void Peers::Describe(Instant now, v1::FarmStatus& farm) const {
  const auto describe = [&](const std::string& address, const Member* member, const std::string& problem) {
    const bool is_in_touch = member != nullptr && member->IsInTouch(now);
    v1::PeerStatus& status = *farm.add_peers();
    status.set_address(address);
    status.set_state(is_in_touch ? "in_touch" : "unreachable");
    status.set_problem(problem);
    if (!problem.empty()) farm.add_warnings(fmt::format("the peer {}: {}", address, problem));
    if (!is_in_touch) return;
    status.set_workers(static_cast<double>(member->workers.size()));
    status.mutable_differences()->Assign(member->differences.begin(), member->differences.end());
    if (member->differences.empty()) return;
    farm.add_warnings(fmt::format("the peer {}; give both the same settings", WordsFor(address, member->differences)));
  };
  for (const LinkState& link : links_) {
    if (link.run == decisions_.author()) continue;
    describe(link.address, MemberAt(link), link.problem.empty() && Withholds(link) ? kWithheld : link.problem);
  }
  if (!farm.peers().empty()) return;
  const auto last = std::ranges::max_element(members_, {}, [](const auto& entry) { return entry.second.heard_at; });
  if (last != members_.end() && last->second.IsInTouch(now)) {
    describe(last->second.address, &last->second,
             "it names this coordinator, but not the other way round: add it with --peer");
  }
}

}  // namespace adit
