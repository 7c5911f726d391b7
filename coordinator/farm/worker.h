// A worker and its cards, each made of the states that the farm's parts keep of it.
#pragma once

#include <array>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "coordinator/farm/accounts.h"
#include "coordinator/farm/card_reports.h"
#include "coordinator/farm/dispatcher.h"
#include "coordinator/farm/holds.h"
#include "coordinator/farm/placement.h"
#include "coordinator/farm/share_intake.h"
#include "coordinator/farm/standings.h"
#include "coordinator/farm/tuner.h"
#include "coordinator/farm/yields.h"

namespace adit {

inline constexpr const char* kWhyMissing =
    "its worker has started again without it; if it was taken out, run `adit retire` on that worker";

struct Card {
  DeviceState state() const { return account.state; }  // as of its worker's last update
  std::string Model() const;                           // Cards with the same model share their measurements.
  std::optional<double> Watts() const;                 // none without a sensor that can be believed
  // What one claimed hash a second earns on its source in a day, as far as its proofs and the pool bear that out.
  std::optional<double> ExpectedPay(Instant now) const;

  v1::DeviceInfo info;
  std::uint64_t algorithms = 0;  // see AlgorithmBit
  Seat seat;
  CardWork work;
  CardHold hold;
  CardReports reports;
  CardStanding standing;
  CardAccount account;
  CardYields yields;
  std::unique_ptr<CardTuning> tuning;
  bool is_missing = false;
};

struct Worker {
  std::string NameOf(const Card& card) const {
    return card.info.uuid().empty() ? name + "/" + card.info.id() : card.info.uuid();
  }

  bool is_namesake() const { return name != given_name; }
  bool is_ephemeral() const { return says_ephemeral || !twin_of.empty(); }
  // Whether it is in this coordinator's status and accounts.
  bool is_counted() const { return stream || (!is_elsewhere && !is_ephemeral() && (is_expected || !leaving)); }
  auto all_cards() { return std::array{std::span(cards), std::span(missing)} | std::views::join; }
  auto all_cards() const { return std::array{std::span(cards), std::span(missing)} | std::views::join; }

  // Roster keeps these, which say who the worker is.
  std::uint64_t instance = 0;
  std::string name;
  std::string given_name;  // It lacks the "#2" by which a namesake is told apart. Groups go by this one.
  std::string node;
  std::string version;
  Labels labels;
  // A second run on the cards or with the key of a worker that is connected is its twin, as when a rig restarts faster
  // than its old link dies. It is ephemeral, obeys the decisions on that worker, and takes its place once it has gone.
  std::string twin_of;
  bool says_ephemeral = false;  // in its hello
  std::vector<Card> cards;
  std::vector<Card> missing;  // The cards that an earlier run of it had, and this one lacks.
  // These say whether it is connected here.
  std::optional<StreamId> stream;
  std::string address;
  std::string host;  // of that address
  Instant joined_at;
  Instant left_at;
  bool leaving = false;  // It is leaving, or has left, on purpose.
  bool moving = false;   // It leaves for another coordinator.

  // Attendance keeps these, which say whether it should be connected.
  bool is_expected = false;
  bool is_elsewhere = false;                        // at a peer
  std::optional<std::uint64_t> instance_elsewhere;  // the run of it that a peer had last
  bool lost = false;
  bool enrolment_is_due = false;

  HitCount hits;
  Instant accounted_at;

  // Farm keeps these, which say what the worker has been told. Any part that changes its orders sets `orders_are_due`.
  Instant updated_at;
  std::uint64_t rules_version = 0;
  bool orders_are_due = false;
  DeviceSet restarts_due = 0;
  std::optional<std::uint64_t> forecast;  // A digest of the last forecast that it was sent.
};

DeviceState StateOf(const Worker& worker, const Card& card, std::uint64_t run, Instant now);

}  // namespace adit
