#include "coordinator/farm/farm.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "coordinator/farm/enrolment.h"
#include "coordinator/farm/keys.h"

namespace adit {
namespace {

void AddOrders(const Worker& worker, v1::CoordinatorMessage& message) {
  for (const Card& card : worker.cards) {
    v1::Order& order = *message.add_orders();
    order.set_hold(card.hold.order);
    *order.mutable_pause() = card.hold.pause;
    *order.mutable_heat() = card.seat.group->settings.heat;
    if (card.seat.source != nullptr) order.set_source(card.seat.source->name());
    order.set_moved(card.seat.is_moved());
    if (card.tuning) *order.mutable_clocks() = card.tuning->order();
    if (card.standing.overclock) order.set_drop_overclock(card.standing.overclock->offence);
  }
}

void AddForecast(Worker& worker, v1::CoordinatorMessage& message) {
  const std::vector<const Source*> sources = Placement::Forecast(worker);
  std::uint64_t digest = 0;
  for (const Source* source : sources) digest = 31 * digest + source->card_bytes();
  if (worker.forecast == digest) return;
  worker.forecast = digest;
  v1::Forecast& forecast = *message.mutable_forecast();
  for (const Source* source : sources) *forecast.add_jobs() = source->lanes().all().front().message;
}

// Returns what the card has been doing since its last report. Hashing another algorithm, or hashing while its link was
// broken, says nothing of its yield on its source, and so counts as waiting.
v1::Report::Activity ActivityForSource(const Worker& worker, const Card& card) {
  if (!card.reports.HasSpokenSince(worker.joined_at)) return v1::Report::WAITING;
  const Algorithm* const algorithm = card.seat.source != nullptr ? card.seat.source->algorithm() : nullptr;
  const bool is_other = algorithm == nullptr || card.reports.algorithm() != algorithm->name;
  return is_other && card.reports.activity() == v1::Report::HASHING ? v1::Report::WAITING : card.reports.activity();
}

}  // namespace

Farm::Farm(FarmEffects& effects, ShareSink& pools, std::uint64_t run, FarmSettings settings, std::size_t check_threads)
    : effects_(effects),
      pools_(pools),
      settings_(std::move(settings)),
      sources_(run, settings_, check_threads),
      roster_([this](Worker& worker, Instant now) {
        accounts_.Close(worker, now);
        for (Card& card : worker.cards) Placement::Vacate(card.seat);
      }),
      decisions_(run, effects.UnixTime(), effects.Now()),
      dispatcher_(run, roster_) {
  sources_.Adopt(effects_.Now());
  placement_.Adopt(settings_.groups, sources_);
  holds_.SetClock(effects_.UnixTime());
  holds_.KeepSchedules();
}

// Jobs go down.

void Farm::OnJob(Job job) {
  Source* const source = sources_.FindOpen(job.source);
  if (source == nullptr) return;
  const Instant now = effects_.Now();
  const auto needs_before = std::pair(source->algorithm(), source->card_bytes());
  const bool is_new_lane = job.joins && source->lanes().Find(job.session) == nullptr;
  job.id = dispatcher_.NextJobId();
  source->Begin(job, now);

  // All cards are counted before any is served, since the source's whole capacity decides the target and the size of
  // each lease.
  const bool is_new_algorithm = source->algorithm() != needs_before.first;
  for (Worker& worker : roster_.workers()) {
    if (!is_new_algorithm && !is_new_lane) break;
    for (Card& card : worker.cards) {
      if (card.seat.source != source) continue;
      if (is_new_algorithm) Dispatcher::CountCapacity(card, CanHash(card.state()));
      if (is_new_lane) Dispatcher::OfferLane(card, job.session);
    }
  }
  Announce(*source, /*may_move_cards=*/needs_before != std::pair(source->algorithm(), source->card_bytes()));
  effects_.WarmUp(job);
}

void Farm::OnJobsVoid(SessionId session) {
  for (Source& source : sources_.by_name() | std::views::values) {
    const bool was_mined = source.lanes().Find(session) != nullptr;
    source.lanes().Void(session);
    if (was_mined) Announce(source, /*may_move_cards=*/false);
  }
}

void Farm::OnSessionSpared(SessionId session) {
  for (Source* const source : sources_.open()) {
    if (source->lanes().Find(session) == nullptr) continue;
    source->lanes().Spare(session);
    Announce(*source, /*may_move_cards=*/false);
  }
}

// Updates the source's own cards at once. Any others that should move to it follow in a review of the whole farm.
void Farm::Announce(Source& source, bool may_move_cards) {
  const Instant now = effects_.Now();
  may_move_cards |= ReviewSupply(source, now);
  if (is_adopting_) return;
  const auto is_on_it = [&source](const Card& card) { return card.seat.source == &source; };
  for (Worker& worker : roster_.workers()) {
    if (std::ranges::any_of(worker.cards, is_on_it)) Update(worker, Occasion::kNewJob, now);
  }
  if (may_move_cards) ReviewAll();
}

// Returns whether the supply has changed. A farm with a single source raises no event for that, since the events of its
// pools tell the same.
bool Farm::ReviewSupply(Source& source, Instant now) {
  const bool had_none = source.supply() == Source::Supply::kNone;
  const bool has_changed = source.ReviewSupply(now);
  if (!has_changed) return false;
  const bool has_none = source.supply() == Source::Supply::kNone;
  if (has_none != had_none && sources_.open().size() > 1) {
    v1::Event event = MakeEvent(has_none ? "source_lost" : "source_back", "");
    event.set_source(source.name());
    effects_.OnEvent(event);
  }
  return true;
}

Demand Farm::DemandOf(const std::string& source) const {
  const auto found = std::ranges::find(sources_.open(), source, &Source::name);
  return found == sources_.open().end() ? Demand() : (*found)->demand();
}

double Farm::HashRateOf(const std::string& source) const {
  const v1::FarmStatus farm = Look().Overview();
  const auto found = std::ranges::find(farm.sources(), source, &v1::SourceStatus::name);
  return found == farm.sources().end() ? 0 : found->hashes_per_second();
}

void Farm::SetPrices(Prices prices) {
  if (prices == prices_) return;
  prices_ = std::move(prices);
  ApplyPrices();
  if (!is_adopting_) ReviewAll();
}

void Farm::ApplyPrices() {
  for (auto& [name, source] : sources_.by_name()) {
    const auto pay = prices_.pay.find(name);
    source.SetPay(pay == prices_.pay.end() ? Pay() : pay->second);
  }
  placement_.SetPrices(prices_);
}

// Each worker is brought into line with all that is known.

void Farm::ReviewAll() {
  review_after_ = "";
  if (!has_yielded_) Continue();
}

// A large farm is reviewed in parts, so that no job or share waits for it.
void Farm::Continue() {
  has_yielded_ = false;
  if (!review_after_) return;
  const Instant now = effects_.Now();
  auto next = roster_.by_name().upper_bound(*review_after_);
  for (std::size_t cards = 0; next != roster_.by_name().end() && cards < kCardsAtOnce; ++next) {
    Update(next->second, Occasion::kRoutine, now);
    cards += next->second.cards.size() + 1;
  }
  if (next == roster_.by_name().end()) return review_after_.reset();
  review_after_ = std::prev(next)->first;
  has_yielded_ = true;
  effects_.Yield();
}

void Farm::Update(Worker& worker, Occasion occasion, Instant now) {
  worker.updated_at = now;
  if (worker.rules_version != rules_version_) {
    worker.rules_version = rules_version_;
    placement_.Regroup(worker, now);
    steering_.Apply(worker);
  }
  attendance_.Review(worker, now);
  for (Card& card : worker.missing) {
    if (!prices_.pay.empty()) yields_.Attach(worker, card);
    placement_.Place(worker, card, now);
  }
  for (Card& card : worker.cards) {
    if (!prices_.pay.empty()) yields_.Attach(worker, card);
    placement_.Place(worker, card, now);
    holds_.Review(worker, card, now);
    if (occasion != Occasion::kNewJob || worker.orders_are_due) tuner_.Review(worker, card, now);
    const bool is_wanted = card.hold.order == v1::Order::NONE && !worker.leaving;
    Dispatcher::CountCapacity(card, is_wanted && CanHash(StateOf(worker, card, dispatcher_.run(), now)));
  }
  if (worker.stream) SendNews(worker, occasion);
  for (Card& card : worker.all_cards()) {
    accounts_.Enter(card, StateOf(worker, card, dispatcher_.run(), now), now);
    if (occasion == Occasion::kNewJob) continue;  // The rest is put off, since other workers wait for the job.
    accounts_.Follow(worker, card, now);
    Accounts::Reprice(worker, card, now);
    standings_.RaiseAlarm(worker, card, now);
  }
  if (occasion != Occasion::kNewJob) attendance_.Enrol(worker, now);
}

void Farm::SendNews(Worker& worker, Occasion occasion) {
  // An arena on the stack saves some sixty allocations for each worker on a job's way down.
  alignas(8) std::array<char, 8 << 10> room;
  google::protobuf::Arena arena(room.data(), room.size());
  auto& message = *google::protobuf::Arena::CreateMessage<v1::CoordinatorMessage>(&arena);
  dispatcher_.Serve(worker, occasion, message);
  if (worker.orders_are_due) AddOrders(worker, message);
  if (occasion != Occasion::kNewJob) AddForecast(worker, message);
  message.set_restart_devices(std::exchange(worker.restarts_due, 0));
  const bool has_news = worker.orders_are_due || message.restart_devices() != 0 || ChangedDevices(message) != 0 ||
                        !message.leases().empty() || message.has_forecast();
  worker.orders_are_due = false;
  const std::optional<std::uint64_t> acknowledged = ShareIntake::TakeAcknowledgement(worker, has_news);
  message.set_acknowledged(acknowledged.value_or(0));
  if (has_news || acknowledged) effects_.Send(*worker.stream, message);
}

void Farm::Tick() {
  const Instant now = effects_.Now();
  holds_.SetClock(effects_.UnixTime());
  bool may_move_cards = false;
  for (Source* const source : sources_.open()) may_move_cards |= ReviewSupply(*source, now);
  if (may_move_cards) ReviewAll();
  for (Worker* const worker : holds_.TakeTurns(now)) Update(*worker, Occasion::kRoutine, now);
  if (now - swept_at_ >= 1s) Sweep(now);
}

void Farm::Sweep(Instant now) {
  swept_at_ = now;
  for (const StreamId id : roster_.StreamsOverdueForHello(now)) Drop(id, Failure("it sent no hello"));
  for (Worker* const twin : roster_.Twins()) {
    if (roster_.IsLeftAlone(*twin, now)) Promote(*twin, now);
  }
  attendance_.Sweep(now);
  standings_.ForgetOld(now);
  placement_.LogChanges();
  for (Source* const source : sources_.open()) source->ReviewAcceptance(now);
  const bool has_turned = holds_.KeepSchedules();
  const bool has_rationed = holds_.KeepCaps(now);
  if (has_rationed || has_turned) ReviewAll();
  const bool is_reviewing = review_after_.has_value();
  for (Worker& worker : roster_.workers()) {
    if (now - worker.updated_at >= 1s && !is_reviewing) Update(worker, Occasion::kRoutine, now);
    if (now - worker.accounted_at >= Accounts::kPeriod) accounts_.Close(worker, now);
    ShareIntake::Forgive(worker);
  }
}

// All that goes by the twin's name must follow it to the new one.
void Farm::Promote(Worker& twin, Instant now) {
  accounts_.Close(twin, now);
  roster_.Promote(twin, now);
  standings_.Restore(twin);
  placement_.Regroup(twin, now);
  for (Card& card : twin.cards) {
    steering_.KeepResumption(twin, card);
    if (!card.info.uuid().empty()) continue;  // Otherwise the card is named after its worker.
    yields_.Reattach(twin, card);
    tuner_.Reattach(twin, card);
  }
  steering_.Apply(twin);
  Update(twin, Occasion::kRoutine, now);
}

// Workers come, report, and go.

void Farm::OnMessage(StreamId stream, const v1::WorkerMessage& message) {
  if (roster_.FindStream(stream) == nullptr) return;
  if (const Status status = Read(stream, message, effects_.Now()); !status.ok()) Drop(stream, status);
}

Status Farm::Read(StreamId id, const v1::WorkerMessage& message, Instant now) {
  const Roster::Stream& stream = *roster_.FindStream(id);
  if (message.has_hello() && stream.worker != nullptr) return Invalid("a stream must start with one hello");
  if (message.reports_size() > kMaxDevicesPerWorker) return Invalid("a message may have one report for each device");
  if (message.has_hello()) ADIT_TRY(Join(id, message.hello(), now));
  if (stream.worker == nullptr) return Invalid("a stream must start with one hello");
  Worker& worker = *stream.worker;
  for (const v1::Hit& hit : message.hits()) ADIT_TRY(intake_.Take(worker, hit, now));
  for (const v1::Report& report : message.reports()) ADIT_TRY(TakeReport(worker, report, now));
  worker.leaving |= message.leaving();
  worker.moving |= message.leaving() && message.moving();
  Update(worker, message.has_hello() ? Occasion::kNewStream : Occasion::kRoutine, now);
  if (worker.leaving && worker.hits.in_check == 0) Drop(id, OkStatus());
  return OkStatus();
}

Status Farm::Join(StreamId id, const v1::Hello& hello, Instant now) {
  const Roster::Stream& stream = *roster_.FindStream(id);
  const bool has_own_key = !stream.key.name.empty();
  ADIT_ASSIGN(v1::Enrolment enrolment,
              EnrolmentIn(hello, stream.key, stream.address.substr(0, stream.address.rfind(':'))));
  const bool is_new = roster_.Find(hello.instance()) == nullptr;
  const Worker* const predecessor =
      is_new ? roster_.PredecessorOf(enrolment, hello.instance(), has_own_key, now) : nullptr;
  if (predecessor != nullptr && predecessor->stream) Drop(*predecessor->stream, Failure("a new run of it has joined"));
  ADIT_ASSIGN(Worker* const worker, roster_.Admit(hello, std::move(enrolment), has_own_key, now));
  if (has_own_key) NoteKey(stream.key, decisions_, now);
  if (now < worker->hits.barred_until)
    return absl::PermissionDeniedError("it was cut off for false hits, for a minute");
  if (worker->stream) Drop(*worker->stream, Failure("it has connected again"));
  roster_.Attach(*worker, id, now);
  if (is_new && worker->is_namesake()) spdlog::warn("{}", NamesakeWarning(worker->name));

  if (is_new) standings_.Restore(*worker);
  placement_.Regroup(*worker, now);
  // A card stays on the source that it was mining, if its group allows that.
  for (int index = 0; index < std::min(hello.orders_size(), hello.devices_size()); ++index) {
    Seat& seat = worker->cards[index].seat;
    seat.source = sources_.FindOpen(hello.orders(index).source());
    seat.balanced_from = now + Placement::kSettlingTime;
  }
  steering_.TakeCarried(*worker, hello);
  holds_.SetClock(effects_.UnixTime());
  worker->orders_are_due = true;
  worker->forecast.reset();
  steering_.Apply(*worker);
  for (Card& card : worker->cards) {
    // Choosing by profit needs to know what the card is doing, so that waits for its first report, which follows at
    // once.
    if (!card.seat.group->settings.by_profit) placement_.Place(*worker, card, now);
  }
  return OkStatus();
}

Status Farm::TakeReport(Worker& worker, const v1::Report& report, Instant now) {
  if (report.device() >= worker.cards.size()) return Invalid("a report names a device that the hello did not");
  Card& card = worker.cards[report.device()];
  const std::optional<v1::Report>& before = card.reports.latest();
  const bool is_ours = report.run() == dispatcher_.run();
  const bool was_ours = before && before->run() == dispatcher_.run();
  if (report.lacks_memory() && !(before && before->lacks_memory())) Placement::NoteLackOfMemory(card.seat, now);

  const v1::Report::Activity activity = ActivityForSource(worker, card);
  const Stint stint = card.reports.Take(report, is_ours, worker.joined_at, now);
  yields_.Observe(worker, card, activity, stint, now);
  tuner_.Observe(worker, card, activity, stint, now);
  accounts_.Add(worker, card, stint, dispatcher_.NoteReport(card, now));
  const std::optional<Judge::Bits> hardest =
      is_ours ? card.work.leases.CloseBefore(report.oldest_lease()) : std::nullopt;
  // A worker that has just joined may have sent its last audits to another coordinator, so it is not judged by them.
  const bool has_settled_in = now - worker.joined_at > CardReports::kSilenceTime;
  standings_.Weigh(worker, card, stint, was_ours && has_settled_in ? hardest : std::nullopt, now);
  return OkStatus();
}

void Farm::OnChecked(const Share& checked) {
  const Instant now = effects_.Now();
  Worker* const worker = roster_.Find(checked.worker);
  const Status verdict = intake_.OnChecked(worker, checked, now);
  if (worker == nullptr || !worker->stream) return;
  if (!verdict.ok()) return Drop(*worker->stream, verdict);
  if (worker->hits.in_check > 0) return;
  Update(*worker, Occasion::kRoutine, now);
  if (worker->leaving) Drop(*worker->stream, OkStatus());
}

void Farm::OnOutcome(const Share& share, Outcome outcome, std::string_view reason) {
  accounts_.Count(roster_.Find(share.worker), share, outcome, reason);
}

void Farm::OnClose(StreamId stream) {
  const Instant now = effects_.Now();
  if (Worker* const worker = roster_.Close(stream, now)) Update(*worker, Occasion::kRoutine, now);
}

void Farm::Drop(StreamId stream, const Status& why) {
  const bool was_said = absl::IsPermissionDenied(why);
  if (!why.ok() && !was_said)
    spdlog::warn("dropping the worker at {}: {}", roster_.FindStream(stream)->address, Reason(why));
  effects_.Disconnect(stream, why);
  OnClose(stream);
}

v1::ProbeReply Farm::Probe(const v1::ProbeRequest& request) const {
  v1::ProbeReply reply;
  if (request.protocol() != kProtocolVersion) return reply;
  for (const Source* source : sources_.open()) {
    (*reply.mutable_seconds_with_work())[source->name()] = source->TimeWithWork(effects_.Now()).count();
  }
  return reply;
}

// The operator decides.

void Farm::Adopt(FarmSettings settings, const std::function<void()>& change_pools) {
  settings_ = std::move(settings);
  sources_.Adopt(effects_.Now());
  placement_.Adopt(settings_.groups, sources_);
  ApplyPrices();
  steering_.EndWhatIsGone(settings_.groups);
  ++rules_version_;
  holds_.SetClock(effects_.UnixTime());
  holds_.KeepSchedules();
  is_adopting_ = true;
  change_pools();
  is_adopting_ = false;
  ReviewAll();
  const bool has_rationed = holds_.KeepCaps(effects_.Now());
  if (has_rationed) ReviewAll();
}

StatusOr<v1::SteerReply> Farm::Steer(const v1::SteerRequest& request, bool paused) {
  ADIT_ASSIGN(const std::uint32_t cards, steering_.Steer(request, paused));
  holds_.SetClock(effects_.UnixTime());
  ++rules_version_;
  ReviewAll();
  v1::SteerReply reply;
  reply.set_devices(cards);
  reply.set_off_schedule(holds_.is_off_schedule());
  return reply;
}

StatusOr<v1::MoveReply> Farm::Move(const v1::MoveRequest& request) {
  ADIT_ASSIGN(v1::MoveReply reply, steering_.Move(request));
  ++rules_version_;
  ReviewAll();
  return reply;
}

StatusOr<std::uint32_t> Farm::Restart(const v1::Selection& selection) {
  ADIT_ASSIGN(const std::uint32_t cards, steering_.Restart(selection));
  ReviewAll();
  return cards;
}

Snapshot Farm::Look() const {
  return {settings_, roster_,     sources_,  pools_,  placement_,    decisions_,
          holds_,    dispatcher_, accounts_, prices_, effects_.Now()};
}

// Decisions come from peers, and from earlier runs.

bool Farm::Hear(const v1::Decision& decision) {
  const bool is_news = decisions_.Merge(decision, effects_.Now());
  if (!is_news) return false;
  Follow(decision, effects_.Now());
  if (decision.has_pause() || decision.has_move_to()) {
    ++rules_version_;
    ReviewAll();
  }
  return true;
}

void Farm::Follow(const v1::Decision& decision, Instant now) {
  if (decision.has_quarantine()) {
    standings_.Follow(decision.quarantine(), roster_.HolderOf(decision.quarantine().card()), now);
  }
  Worker* const worker = decision.has_enrolment() ? attendance_.Follow(decision, now) : nullptr;
  if (worker == nullptr || worker->stream) return;
  standings_.Restore(*worker);
  Update(*worker, Occasion::kRoutine, now);
}

// The farm may have run for a while, if the journal was unreadable at the start.
void Farm::Recall(std::vector<v1::Decision> decisions, const TotalsBySource& totals) {
  const Instant now = effects_.Now();
  accounts_.Recall(totals);
  decisions_.Recall(std::move(decisions), now);
  steering_.EndWhatIsGone(settings_.groups);
  holds_.SetClock(effects_.UnixTime());
  ++rules_version_;
  for (const auto kind : {v1::Decision::kQuarantine, v1::Decision::kEnrolment}) {
    for (const SharedDecision& decision : decisions_.OfKind(kind)) {
      if (decision->author() != decisions_.author()) Follow(*decision, now);
    }
  }
  ReviewAll();
}

void Farm::RecallMeasures(const std::vector<YieldRecord>& yields, const std::vector<CurveRecord>& curves,
                          const RecentLedgers& ledgers) {
  tuner_.Recall(curves, effects_.Now());
  yields_.Recall(yields, effects_.Now());
  accounts_.Recall(ledgers);
}

void Farm::CloseAccounts() {
  for (Worker& worker : roster_.workers()) accounts_.Close(worker, effects_.Now());
}

void Farm::Drain() {
  for (Source* const source : sources_.open()) source->lanes().Close();
  for (Worker& worker : roster_.workers()) Update(worker, Occasion::kRoutine, effects_.Now());
}

bool Farm::IsDrained() const {
  const auto is_hashing = [](const Card& card) { return card.reports.activity() == v1::Report::HASHING; };
  const auto is_busy = [&](const Worker& worker) {
    return worker.stream && std::ranges::any_of(worker.cards, is_hashing);
  };
  return intake_.is_idle() && std::ranges::none_of(roster_.workers(), is_busy);
}

}  // namespace adit
