#include "coordinator/upstream/ucp/messages.h"
#include "tests/support/expect.h"
#include "tests/upstream/world.h"

namespace adit {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Ucp : public testing::Test {
 protected:
  Ucp() {
    rig_.unix_time = vector(0)["timestamp"];
    pool_.on_line = [this](const Line& line, const Json& request) {
      const std::string command = request["command"];
      if (command == "MINING_RESET_ACK") return;
      line.Say({{"command", command + (command == refused_ ? "_FAILURE" : "_SUCCESS")},
                {"request_id", request["request_id"]},
                {"reason", {{"type", "MESSAGE"}, {"data", "go away"}}}});
      if (command == "MINING_SUBSCRIBE" && pool_.Heard(command).size() <= pool_.lines.size()) line.Say(job_);
    };
    // Its id is that of our login, and it is no reply.
    pool_.on_open = [](const Line& line) { line.Say(ucp::Message("CAPABILITIES", 1, {})); };
  }

  const Json& vector(int index) const { return file_["ucp"][index]; }
  std::uint64_t Variants() const { return rig_.job().work->variant_count() - rig_.job().first_variant; }

  void Push(const Json& message) {
    pool_.lines.back().Say(message);
    rig_.Run(10ms);
  }

  void ExpectToMine(const Json& expected) {
    const std::uint64_t index = expected["submit"]["extra_nonce"]["data"].get<std::uint64_t>() -
                                expected["job"]["extra_nonce_start"]["data"].get<std::uint64_t>();
    const Share share = rig_.ShareAt(MakePosition(index, std::stoull(TextOf(expected["nonce_hex"]), nullptr, 16), 32));
    EXPECT_EQ(ToHex(share.input), expected["header"]);
    EXPECT_EQ(share.digest.ToHex().substr(0, 48), expected["hash"]);
    EXPECT_EQ(rig_.job().block_target.ToHex().substr(0, 48), expected["block_target"]);
    EXPECT_EQ(Must(vblake::DecodeTemplate(rig_.job().work->Encode()))->InputAt(share.position), share.input);
    rig_.Submit(share);
    Json sent = pool_.Heard("MINING_SUBMIT").at(0);
    sent["request_id"] = expected["submit"]["request_id"];
    EXPECT_EQ(WriteJson(sent), WriteJson(expected["submit"]));
    EXPECT_EQ(rig_.outcomes[Outcome::kAccepted], 1);
  }

  const Json file_ = VectorFile("vblake");
  Json job_ = vector(0)["job"];
  std::string refused_;
  Rig rig_{"vblake", {"pool:1"}, "V5oNHDmYdVm7mQLabDpzQs9CM14Eej"};
  Server& pool_ = rig_.server(1);
};

TEST_F(Ucp, SubmitsAHighNonceAsSignedAndAnExtraNonceThatNoDoubleHolds) {
  rig_.Start();
  EXPECT_EQ(Variants(), 99'999'999);  // without the end of the range
  ExpectToMine(vector(0));
}

TEST_F(Ucp, MempoolUpdateIsANewJobThatVoidsNone) {
  job_ = vector(1)["job"];
  rig_.unix_time = vector(1)["timestamp"];
  rig_.Start();
  Push(vector(1)["mempool_update"]);
  EXPECT_FALSE(rig_.job().voids_earlier);
  EXPECT_NE(rig_.job().space, rig_.jobs.front()->space);
  ExpectToMine(vector(1));
}

TEST_F(Ucp, RootThatWeCannotRebuildIsMinedAloneWithRolledTime) {
  job_.erase("intermediate_metapackage_hash");
  rig_.Start();
  EXPECT_EQ(Variants(), 121);
  const Bytes last = rig_.job().work->InputAt(rig_.job().work->size() - 1);
  EXPECT_EQ(ToHex(ByteView(last).subspan(36, 16)), "025d9e35b4f78883dcf1dec92a3178ed");
  EXPECT_EQ(Load<std::uint32_t>(std::endian::big, last, vblake::kTimeOffset), rig_.unix_time + 120);

  rig_.Lease(Position(1) << 100);
  rig_.unix_time += 30;
  rig_.Run(30s);
  EXPECT_EQ(rig_.Lease(Position(1) << 100).size(), Position(30) << 32);
}

TEST_F(Ucp, TimeIsNeverBelowTheJobsFloorAndAStepOfTheClockEndsNothing) {
  rig_.unix_time = 5;
  rig_.Start();
  EXPECT_EQ(Load<std::uint32_t>(std::endian::big, rig_.ShareAt(0).input, vblake::kTimeOffset),
            job_["timestamp"]["data"]);
  rig_.unix_time = 4'000'000'000;
  rig_.Run(10min);
  EXPECT_THAT(pool_.lines, SizeIs(1));
}

TEST_F(Ucp, ResetDropsAllWorkUntilTheNextJob) {
  rig_.Start();
  const Share share = rig_.ShareAt(0);
  Push(ucp::Message("MINING_RESET", 77, {}));
  EXPECT_FALSE(rig_.has_job());
  EXPECT_EQ(pool_.Heard("MINING_RESET_ACK").at(0)["request_id"]["data"], 77);
  rig_.Submit(share);
  EXPECT_THAT(pool_.Heard("MINING_SUBMIT"), IsEmpty());
  Push(job_);
  EXPECT_TRUE(rig_.has_job());
  EXPECT_THAT(pool_.lines, SizeIs(1));
}

TEST_F(Ucp, RefusedLoginGivesNoJob) {
  refused_ = "MINING_AUTH";
  rig_.Start();
  EXPECT_THAT(rig_.StateOf(0), HasSubstr("refuses the login (go away)"));
  EXPECT_THAT(rig_.jobs, IsEmpty());
}

TEST_F(Ucp, RefusesAJobPastTheFork) {
  job_["block_index"]["data"] = 1'512'000;
  rig_.Start();
  EXPECT_THAT(rig_.StateOf(0), HasSubstr("left vBlake at 1512000"));
}

TEST_F(Ucp, RefusesADifficultyThatIsNegativeOrZero) {
  for (const int compact : {0x04800001, 0x04000000, 0x01000001}) {
    job_["difficulty"]["data"] = compact;
    EXPECT_THAT(ErrorOf(ucp::Assignment::Parse(job_)), HasSubstr("as its difficulty"));
  }
}

TEST(UcpAddress, MustHoldItsChecksum) {
  EXPECT_TRUE(ucp::PassesChecksum("V5oNHDmYdVm7mQLabDpzQs9CM14Eej"));
  EXPECT_FALSE(ucp::PassesChecksum("V5oNHDmYdVm7mQLabDpzQt9CM14Eej"));
  EXPECT_TRUE(ucp::PassesChecksum("account.rig"));
}

}  // namespace
}  // namespace adit
