#include "coordinator/farm/steering.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "common/text.h"

namespace adit {
namespace {

constexpr std::size_t kMaxDecisionBytes = 16 << 10;

v1::Decision DecisionOn(const auto& selection) {
  v1::Decision decision;
  decision.set_worker(selection.worker());
  decision.set_device(selection.device());
  decision.set_group(selection.group());
  *decision.mutable_labels() = selection.labels();
  return decision;
}

// A rig numbers its cards anew when one is gone, so a decision on one card goes by its UUID.
v1::Decision PinnedToUuid(v1::Decision decision, const std::vector<std::pair<Worker*, Card*>>& selected) {
  const bool names_one_card =
      !decision.device().empty() && selected.size() == 1 && decision.worker() == selected[0].first->name;
  if (names_one_card && !selected[0].second->info.uuid().empty()) decision.set_device(selected[0].second->info.uuid());
  return decision;
}

// A customer's group lists only the customer's source, so a move away from that changes whose wallet is paid.
std::set<std::string> GroupsThatDoNotList(const Source& source,
                                          const std::vector<std::pair<Worker*, Card*>>& selected) {
  std::set<std::string> names;
  for (const Card* const card : selected | std::views::values) {
    const Group* const group = card->seat.group.get();
    if (group == nullptr || group->settings.name.empty() || !Placement::Fits(*card, source)) continue;
    if (std::ranges::count(group->sources, &source) == 0) names.insert(group->settings.name);
  }
  return names;
}

// Puts the selection into words, such as "device 'gpu3' of worker 'rig7'".
std::string Wording(const v1::Decision& decision) {
  std::vector<std::string> parts;
  for (const auto& [kind, name] :
       {std::pair("device", decision.device()), {"worker", decision.worker()}, {"group", decision.group()}}) {
    if (!name.empty()) parts.push_back(fmt::format("{} '{}'", kind, Printable(name)));
  }
  for (const auto& [key, value] : decision.labels())
    parts.push_back(fmt::format("label '{}={}'", Printable(key), Printable(value)));
  return fmt::format("{}", fmt::join(parts, " of "));
}

}  // namespace

// Selecting no card is an error, with some exceptions. One is that a standing decision may be taken back while its
// cards are away.
StatusOr<Steering::Selected> Steering::Select(const v1::Decision& decision, bool may_match_nothing) {
  if (decision.ByteSizeLong() > kMaxDecisionBytes) return Invalid("the selection has over {} bytes", kMaxDecisionBytes);
  Selected selected;
  for (Worker& worker : roster_.workers()) {
    if ((worker.is_ephemeral() && !worker.stream) || !SelectsWorker(decision, worker)) continue;
    for (Card& card : worker.cards) {
      if (SelectsCard(decision, card)) selected.emplace_back(&worker, &card);
    }
  }
  const bool is_for_a_peers_pod =
      roster_.Named(decision.worker()) == nullptr && attendance_.IsAtPeer(decision.worker());
  const bool needs_no_match = may_match_nothing || is_for_a_peers_pod || SelectsAll(decision);
  if (!selected.empty() || needs_no_match || decisions_.HasOneLike(decision)) return selected;
  return Failure("the farm has no {}: `adit status` lists them", Wording(decision));
}

StatusOr<std::uint32_t> Steering::Steer(const v1::SteerRequest& request, bool paused) {
  const double unix_time = effects_.UnixTime();
  if (paused && request.until() != 0 && !(request.until() > unix_time && std::isfinite(request.until()))) {
    return Invalid("the pause would be over already: give a time in the future");
  }
  v1::Decision decision = DecisionOn(request);
  v1::Pause& pause = *decision.mutable_pause();
  pause.set_paused(paused);
  pause.set_until(paused ? request.until() : 0);
  ADIT_ASSIGN(const Selected selected, Select(decision, request.may_match_nothing()));
  ADIT_TRY(decisions_.Make(PinnedToUuid(decision, selected), effects_.Now()));
  if (!paused && !request.device().empty()) {
    for (const auto& [worker, card] : selected) standings_.Release(*worker, *card, effects_.Now());
  }
  return selected.size();
}

StatusOr<v1::MoveReply> Steering::Move(const v1::MoveRequest& request) {
  const Source* const source = sources_.FindOpen(request.source());
  if (source == nullptr && !request.source().empty()) {
    const auto names = sources_.open() | std::views::transform(&Source::name);
    return Failure("the farm has no source '{}': choose from {}", Printable(request.source()), fmt::join(names, ", "));
  }
  v1::Decision decision = DecisionOn(request.selection());
  decision.set_move_to(request.source());
  if (source != nullptr && SelectsAll(decision))
    return Invalid("select the cards to move; --worker '*' takes them all");
  ADIT_ASSIGN(const Selected selected, Select(decision, request.may_match_nothing()));

  v1::MoveReply reply;
  const auto goes = [source](const auto& each) { return source != nullptr || each.second->seat.moved_to != nullptr; };
  reply.set_devices(std::ranges::count_if(selected, goes));
  reply.set_has_job(source == nullptr || source->has_job());
  reply.set_unable(std::ranges::count_if(
      selected, [source](const auto& each) { return source != nullptr && !Placement::Fits(*each.second, *source); }));
  if (source != nullptr && reply.unable() > 0 && reply.unable() == reply.devices()) {
    return Failure("none of these cards can mine {}: each lacks the memory, or its worker the algorithm",
                   source->name());
  }
  if (source != nullptr) {
    for (const std::string& group : GroupsThatDoNotList(*source, selected)) reply.add_overridden_groups(group);
  }
  ADIT_TRY(decisions_.Make(PinnedToUuid(decision, selected), effects_.Now()));
  effects_.OnEvent(MakeEvent("cards_moved",
                             fmt::format("{} card(s) of {} go {}", reply.devices() - reply.unable(),
                                         SelectsAll(decision) ? "the farm" : Wording(decision),
                                         source != nullptr ? "to " + source->name() : "back to their group's choice")));
  return reply;
}

StatusOr<std::uint32_t> Steering::Restart(const v1::Selection& selection) {
  const v1::Decision decision = DecisionOn(selection);
  if (SelectsAll(decision)) return Invalid("select the cards to restart; --worker '*' takes them all");
  ADIT_ASSIGN(Selected selected, Select(decision, /*may_match_nothing=*/true));
  std::erase_if(selected, [](const auto& each) { return !each.first->stream; });
  for (const auto& [worker, card] : selected) worker->restarts_due |= OnlyDevice(card - worker->cards.data());
  if (!selected.empty()) {
    effects_.OnEvent(MakeEvent("cards_restarted", fmt::format("{} card(s) of {}", selected.size(), Wording(decision))));
  }
  return selected.size();
}

void Steering::Apply(Worker& worker) {
  for (Card& card : worker.cards) {
    const auto [pause, move_to] = decisions_.For(worker, card);
    Source* const moved_to = move_to != nullptr ? sources_.FindOpen(*move_to) : nullptr;
    worker.orders_are_due |= card.seat.moved_to != moved_to;
    card.seat.moved_to = moved_to;
    if (pause == nullptr || pause->made_at() < card.hold.pause.made_at()) continue;
    worker.orders_are_due |= pause->made_at() != card.hold.pause.made_at();
    card.hold.pause = *pause;
  }
}

void Steering::TakeCarried(Worker& worker, const v1::Hello& hello) {
  const Instant now = effects_.Now();
  for (int index = 0; index < std::min(hello.orders_size(), hello.devices_size()); ++index) {
    Card& card = worker.cards[index];
    v1::Pause carried = hello.orders(index).pause();
    if (!(carried.made_at() > card.hold.pause.made_at())) continue;
    carried.DiscardUnknownFields();
    carried.set_made_at(std::min(carried.made_at(), decisions_.counter().Read(now)));
    decisions_.counter().Reach(carried.made_at(), now);
    card.hold.pause = carried;
    KeepResumption(worker, card);
  }
}

// A card's pause never becomes a decision in this way, or one worker could stop another by taking its name.
void Steering::KeepResumption(const Worker& worker, const Card& card) {
  const v1::Pause& held = card.hold.pause;
  const v1::Pause* const decided = decisions_.For(worker, card).pause;
  const bool is_decided_paused = decided != nullptr && IsPausedAt(*decided, effects_.UnixTime());
  if (held.paused() || !is_decided_paused || decided->made_at() >= held.made_at() || IsPattern(worker.name)) return;
  v1::Decision resumption;
  resumption.set_worker(worker.name);
  resumption.set_device(card.info.uuid().empty() ? card.info.id() : card.info.uuid());
  *resumption.mutable_pause() = held;
  resumption.set_stamp(held.made_at());
  // Many cards can bring the same stamp, so each gets an author of its own to keep their ids apart.
  resumption.set_author(std::hash<std::string>()(worker.name + "/" + card.info.id()));
  decisions_.Merge(resumption, effects_.Now());
}

void Steering::EndWhatIsGone(const std::vector<GroupSettings>& groups) {
  std::size_t ended = 0;
  const auto end_with_its_group = [&](v1::Decision& decision) {
    const bool has_group = std::ranges::count(groups, decision.group(), &GroupSettings::name) > 0;
    if (decision.group().empty() || has_group || decision.ended()) return false;
    decision.set_ended(true);
    ++ended;
    return true;
  };
  for (const auto kind : {v1::Decision::kPause, v1::Decision::kMoveTo}) decisions_.Amend(kind, end_with_its_group);
  if (ended > 0) {
    spdlog::warn("{} pause(s) or move(s) end with their group; cards that are paused stay so until `adit resume`",
                 ended);
  }
  decisions_.Amend(v1::Decision::kMoveTo, [this](v1::Decision& move) {
    if (move.move_to().empty() || sources_.FindOpen(move.move_to()) != nullptr) return false;
    move.set_move_to("");
    return true;
  });
}

}  // namespace adit
