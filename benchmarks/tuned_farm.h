// The real Farm on a fake clock, with cards whose rate follows their power limit. Each is a worker of its own.
#pragma once

#include <random>
#include <vector>

#include "benchmarks/blank_job.h"
#include "coordinator/farm/farm.h"
#include "rehearsal/power_curves.h"

namespace adit {

struct CurvedCard {
  static constexpr double kIdlePart = 0.08;

  double Draw(double limit) const { return std::min(limit, appetite * usual); }
  double Rate(double limit) const { return full_rate * curve(Draw(limit) / (appetite * usual)); }

  std::string model = "A";
  double (*curve)(double) = rehearsal::ComputeBoundRate;
  double usual = 200;
  double least = 80;
  double full_rate = 5e7;
  double appetite = 1;  // what it would draw without a limit, as a part of its default
  bool allows_clocks = true;
  bool refuses_limits = false;
};

class TunedFarm final : FarmEffects, ShareSink {
 public:
  static constexpr double kRateNoise = 0.01;   // of each second's count
  static constexpr double kWattsNoise = 0.02;  // of each reading, which comes every 2 s
  static constexpr std::chrono::seconds kPreparingTime = 2s;

  struct Running {
    double limit() const { return ordered > 0 ? ordered : truth.usual; }
    bool is_hashing() const { return !is_held && report.microseconds() * 1us > kPreparingTime; }
    double Draw() const { return is_hashing() ? truth.Draw(limit()) : CurvedCard::kIdlePart * truth.usual; }
    double Rate() const { return is_hashing() ? truth.Rate(limit()) : 0; }

    CurvedCard truth;
    double ordered = 0;
    bool is_held = false;
    v1::Order next;
    v1::Report report;
  };

  explicit TunedFarm(std::uint64_t seed, const GroupSettings& group = {}, double power_cap = 0) : random_(seed) {
    Adopt(group, power_cap);
    farm_.OnJob(
        {.work = std::make_shared<BlankJob>(algorithm_), .target = Uint256::Max() >> 60, .space = "one", .session = 1});
  }

  void Adopt(const GroupSettings& group, double power_cap = 0) {
    FarmSettings settings{
        .max_share_rate = 1e9, .audit_rate = 1e-9, .ramp = 0s, .power_cap = power_cap, .groups = {group}};
    settings.groups[0].name = "all";
    settings.groups[0].mine = {{kDefaultSource}};
    farm_.Adopt(settings);
  }

  void SetPrices(double pay, double tariff) {
    farm_.SetPrices({.pay = {{kDefaultSource, {&algorithm_, pay}}}, .tariff = tariff});
  }

  void Add(const CurvedCard& card, const OwnKey& key = {}) {
    cards_.push_back({card});
    v1::WorkerMessage message;
    v1::Hello& hello = *message.mutable_hello();
    hello.set_protocol(kProtocolVersion);
    hello.set_name(fmt::format("rig{:05}", cards_.size()));
    hello.set_instance(cards_.size());
    v1::DeviceInfo& device = *hello.add_devices();
    device.set_id("gpu0");
    device.set_model(card.model);
    device.add_algorithms(std::string(algorithm_.name));
    device.set_allows_clocks(card.allows_clocks);
    farm_.OnOpen(cards_.size(), "", key);
    farm_.OnMessage(cards_.size(), message);
  }

  void Run(Seconds time) {
    for (const Instant end = now_ + time; now_ < end;) {
      now_ += 1s;
      for (std::size_t index = 0; index < cards_.size(); ++index) Report(index);
      const Instant began = adit::Now();
      farm_.Tick();
      longest_tick_ = std::max(longest_tick_, adit::Now() - began);
      while (has_yielded_) {
        has_yielded_ = false;
        farm_.Continue();
      }
    }
  }

  v1::FarmStatus Status() const {
    v1::FarmStatus status = farm_.Look().Overview();
    for (bool more = true; more;) more = farm_.Look().DescribeWorkers(status);
    return status;
  }
  std::string StateOf(int card) const { return Status().workers(card).devices(0).tuning().state(); }
  double Sum(double (Running::*figure)() const) const {
    double sum = 0;
    for (const Running& card : cards_) sum += (card.*figure)();
    return sum;
  }

  Farm& farm() { return farm_; }
  const std::vector<Running>& cards() const { return cards_; }
  const std::vector<CurveRecord>& records() const { return records_; }
  Seconds longest_tick() const { return longest_tick_; }

 private:
  // It tells of the last second, and takes up its order only then.
  void Report(std::size_t index) {
    Running& card = cards_[index];
    v1::Report& report = card.report;
    const auto noisy = [this](double value, double part) {
      return value * std::normal_distribution(1.0, part)(random_);
    };
    report.set_hashes(report.hashes() + std::llround(noisy(card.Rate(), kRateNoise)));
    report.set_proven_hashes(report.hashes());
    report.set_proofs(report.proofs() + 1000);
    report.set_microseconds(report.microseconds() + 1'000'000);
    if (report.microseconds() % 2'000'000 != 0)
      report.mutable_sensors()->set_power_watts(noisy(card.Draw(), kWattsNoise));

    card.is_held = card.next.hold() != v1::Order::NONE;
    card.ordered = card.is_held || card.truth.refuses_limits ? 0 : card.next.clocks().power_limit();
    report.set_activity(card.is_hashing() ? v1::Report::HASHING : v1::Report::PREPARING);
    if (card.is_held) report.set_activity(v1::Report::HELD);
    report.set_algorithm(std::string(algorithm_.name));
    report.set_tuned_hashes_per_second(std::llround(card.truth.full_rate));
    report.set_run(1);
    report.set_job(1);
    if (card.truth.allows_clocks) {
      v1::ClockState& clocks = *report.mutable_clocks();
      *clocks.mutable_in_force() = card.ordered == 0 ? v1::Clocks() : card.next.clocks();
      if (card.truth.refuses_limits && clocks.refusals().empty()) clocks.add_refusals("power-limit: no");
      clocks.set_settled(!card.is_held);
      clocks.mutable_power()->set_least(card.truth.least);
      clocks.mutable_power()->set_most(1.15 * card.truth.usual);
      clocks.mutable_power()->set_usual(card.truth.usual);
      clocks.mutable_power()->set_found(card.truth.usual);
    }
    v1::WorkerMessage message;
    *message.add_reports() = report;
    farm_.OnMessage(index + 1, message);
  }

  void Send(StreamId stream, const v1::CoordinatorMessage& message) override {
    if (!message.orders().empty()) cards_[stream - 1].next = message.orders(0);
  }
  Instant Now() const override { return now_; }
  double UnixTime() const override { return 1.8e9 + now_.time_since_epoch().count(); }
  void Yield() override { has_yielded_ = true; }
  void RecordCurve(const CurveRecord& record) override { records_.push_back(record); }
  void Disconnect(StreamId /*stream*/, const adit::Status& /*why*/) override {}
  void Check(Share /*share*/) override {}
  void Submit(const Share& /*share*/) override {}

  const Algorithm& algorithm_ = **FindAlgorithm("sha256d");
  std::mt19937_64 random_;
  Instant now_{1h};
  bool has_yielded_ = false;
  Seconds longest_tick_{};
  std::vector<Running> cards_;
  std::vector<CurveRecord> records_;
  Farm farm_{*this, *this, 1, {}};
};

}  // namespace adit
