// Keeps this coordinator's decisions in step with those of its peers. Like the other cores, it has no socket or clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "adit/v1/peer.pb.h"
#include "coordinator/peers/council.h"
#include "monitoring/events.h"

namespace adit {

// What peers should have alike: a hash of each part of the settings, by its name.
using Outline = std::map<std::string, std::uint64_t>;

// There is no leader and no vote. Each coordinator calls those that it names, and both ends of a call pass on all that
// the other has not acknowledged.
class Peers {
 public:
  static constexpr std::size_t kMaxPeers = 8;
  static constexpr Seconds kPeriod = 1s;          // between two calls with no news
  static constexpr Seconds kOutOfTouchTime = 5s;  // After this, its workers are no longer taken to be there.
  static constexpr Seconds kLostTime = 10s;
  static constexpr std::size_t kDecisionBytesAtOnce = 256 << 10;

  struct Link {
    std::string address;
    bool is_private = false;  // Logins may pass over it.
  };

  Peers(Council& council, OnEvent on_event, const std::vector<Link>& links, bool notifies, Instant now);
  void Adopt(Outline outline) { outline_ = std::move(outline); }

  // These three are for our own calls, by the index of their link.
  v1::PeerNews Call(std::size_t link, Instant now);
  void OnReply(std::size_t link, const StatusOr<v1::PeerNews>& reply, Instant now);
  bool IsDue(std::size_t link) const;  // Whether either end has more to send.
  bool IsSelf(std::size_t link) const { return links_[link].run == decisions_.author(); }

  v1::PeerNews Answer(const v1::PeerNews& news, const Link& caller, Instant now);
  void Tick(Instant now);  // Call it about ten times a second.

  // Returns the peers that lack some decision up to `number`. If `may_wait`, it returns nothing while a reachable peer
  // has yet to acknowledge.
  std::optional<std::vector<v1::Unheard>> WhoLacks(std::uint64_t number, bool may_wait) const;
  std::map<std::string, std::string> Problems() const;  // By the peer's address. It is empty for one that answers.
  bool DoesAnotherNotify(Instant now) const;            // Only the notifying peer with the lowest run id notifies.
  void Describe(Instant now, v1::FarmStatus& farm) const;

 private:
  struct LinkState : Link {
    std::uint64_t run = 0;  // The run that last answered at this address.
    std::string problem = "it has not answered yet";
    Instant answered_at;
    bool is_lost = false;
  };
  // One run of another coordinator.
  struct Member {
    bool IsInTouch(Instant now) const { return now - heard_at < kOutOfTouchTime; }

    std::string address;
    Instant heard_at;
    std::uint64_t heard = 0;  // We have all its decisions up to this number.
    std::uint64_t told = 0;   // It has all of ours up to this number.
    bool has_more = false;
    bool notifies = false;
    PeerPresence::Instances workers;
    std::vector<std::string> differences;
  };

  v1::PeerNews NewsFor(std::uint64_t run, bool is_private, Instant now);
  void Take(const v1::PeerNews& news, const std::string& address, Instant now);
  void TellFarm(Instant now);
  const Member* MemberAt(const LinkState& link) const;
  bool Withholds(const Link& link) const;

  Council& council_;
  Decisions& decisions_;
  const OnEvent on_event_;
  const bool notifies_;
  Outline outline_;
  std::vector<LinkState> links_;
  std::map<std::uint64_t, Member> members_;  // by run
  Instant ticked_at_;
};

}  // namespace adit
