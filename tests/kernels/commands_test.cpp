// The commands that run kernels without a farm, as a user types them.
#include <nlohmann/json.hpp>

#include "kernels/algorithm.h"
#include "kernels/kernel_set.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/tools.h"

namespace adit {
namespace {

using nlohmann::json;
using testing::HasSubstr;

ShellResult Adit(const std::string& arguments, const std::string& before = "") {
  return Shell(fmt::format("{} '{}' {}", before, ADIT_PROGRAM, arguments));
}

TEST(Commands, HashAndSearchGiveAKnownAnswerOfEachAlgorithm) {
  for (const Algorithm* algorithm : AllAlgorithms()) {
    const KnownAnswer& answer = algorithm->known_answers.front();
    EXPECT_EQ(Adit(fmt::format("hash -a {} {}", algorithm->name, answer.input)).out,
              fmt::format("{}\n", answer.digest));

    const std::uint64_t nonce = algorithm->NonceIn({Must(FromHex(answer.input)), answer.nonce_offset});
    const auto search = [&](std::string_view target) {
      const ShellResult run = Adit(fmt::format("search -a {} --backend cpu --input {} --target {} --start {} --count 1",
                                               algorithm->name, answer.input, target, nonce));
      EXPECT_EQ(run.exit_status, 0) << run.err;
      return run.out;
    };
    const std::string found = fmt::format("{}\n", nonce);
    EXPECT_EQ(search(std::string(answer.digest.size(), 'f')), found);
    EXPECT_EQ(search(answer.digest), algorithm->equal_wins ? found : "");
  }
}

TEST(Commands, BenchCoversEveryAlgorithm) {
  const ShellResult run = Adit("bench --backend cpu --threads 1 --seconds 0.01 --json");
  ASSERT_EQ(run.exit_status, 0) << run.err;
  const json results = json::parse(run.out).at("results");
  ASSERT_EQ(results.size(), AllAlgorithms().size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_THAT(run.err, HasSubstr(fmt::format("[{}/{}]", i + 1, results.size())));
    EXPECT_EQ(results[i].at("algorithm"), AllAlgorithms()[i]->name);
    EXPECT_EQ(results[i].at("backend"), "cpu");
    EXPECT_EQ(results[i].at("device"), "cpu");
    EXPECT_NE(results[i].at("kernel"), "");
    EXPECT_GT(results[i].at("hashes_per_second"), 0);
    EXPECT_FALSE(results[i].contains("hashes_per_joule"));
  }
}

TEST(Commands, EndBadInputWithOneLineThatNamesIt) {
  const std::string search = fmt::format("search -a erc918 --input {:0168} --target {:064} ", 0, 0);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"hash -a scrypt 00", "unknown algorithm 'scrypt'"},
      {"hash -a erc918 00", "give 168 hex digits"},
      {"bench --backend metal", "unknown back end 'metal'"},
      {"bench --backend cpu -d 7", "unknown device '7'"},
      {"bench -i 32", "from 8 to 31"},
      {"bench --seconds nan", "'nan' will not do"},
      {search + "--start 18446744073709551615 --count 2", "the last nonce"},
      {search + "--start=-1 --count 1", "'-1' will not do"}};
  for (const auto& [arguments, cause] : cases) {
    const ShellResult run = Adit(arguments);
    EXPECT_EQ(run.exit_status, 2) << arguments;
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
  }
}

TEST(Commands, DevicesFallsToOpenClWithAnOldDriverAndSaysWhy) {
  if (KernelsFor("erc918").cuda.empty()) GTEST_SKIP() << "this build has no CUDA";
  ADIT_NEED_TOOL("oclgrind");  // its device passes for a GPU
  const ShellResult run = Adit("devices --json", fmt::format("LD_LIBRARY_PATH='{}' oclgrind", ADIT_OLD_DRIVER_FOLDER));
  ASSERT_EQ(run.exit_status, 0) << run.err;
  const json listing = json::parse(run.out);
  EXPECT_THAT(listing.at("notes").at(0).get<std::string>(), HasSubstr("driver is too old: it has CUDA 11.4"));
  EXPECT_EQ(listing.at("devices").at(0).at("id"), "gpu0");
  EXPECT_EQ(listing.at("devices").at(0).at("backend"), "opencl");
  EXPECT_EQ(listing.at("devices").at(0).at("default"), true);
}

}  // namespace
}  // namespace adit
