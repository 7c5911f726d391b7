#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

#include "cli/command.h"
#include "common/text.h"
#include "common/version.h"

namespace adit::cli {
namespace {

void AddFlag(const Flag& flag, CLI::App& parser) {
  const auto set = [&flag](const std::string& text) {
    if (const Status status = flag.set(text); !status.ok()) throw CLI::ValidationError(Reason(status));
  };
  if (flag.value_name.empty()) {
    parser.add_flag_callback(flag.names, [set] { set(""); }, flag.help);
    return;
  }
  CLI::Option* option = parser.add_option(flag.names)->description(flag.help)->type_name(flag.value_name);
  option->each(set)->required(flag.required);
  if (flag.repeats) option->take_all()->trigger_on_parse();  // in the order typed, for "-o A -u X -o B -u Y"
}

void AddCommand(const Command& command, CLI::App& root) {
  CLI::App* parser = root.add_subcommand(command.name, command.summary);
  if (command.summary.empty()) parser->group("");
  parser->footer("Example:\n  " + command.example);
  for (const Flags& group : command.flags) {
    for (const Flag& flag : group) AddFlag(flag, *parser);
  }
  parser->add_flag_callback("--verbose", [] { spdlog::set_level(spdlog::level::debug); }, "Log more");
  parser->add_flag_callback("-q,--quiet", [] { spdlog::set_level(spdlog::level::warn); }, "Log only problems");
  parser->add_flag_callback("--silent", [] { spdlog::set_level(spdlog::level::err); })->group("");  // a demo's workers
}

Status Run(std::vector<std::string> arguments) {
  const std::vector<Command> commands = {Demo(), Mine(), Init(), Coordinate(), Work(), ShowStatus(), Pause(), Resume(),
                                         SwitchPool(), Shares(), Check(), Devices(), BurnIn(), Bench(), BenchFarm(),
                                         Hash(), Search(), RunPool(),
                                         // Only Adit itself runs these.
                                         ProbeProcess(), DeviceProcess(), BurnInProcess(), CrowdProcess()};
  CLI::App root("Adit makes a farm of GPUs mine as one machine.", "adit");
  root.set_version_flag("-V,--version", fmt::format("adit {}", kVersion));
  root.require_subcommand(1);
  for (const Command& command : commands) AddCommand(command, root);

  if (arguments.empty()) return Invalid("no command: try `adit demo`, or see `adit --help`");
  const bool asks_about_adit = std::ranges::count(std::array{"-h", "--help", "-V", "--version"}, arguments.front()) > 0;
  if (arguments.front().starts_with('-') && !asks_about_adit) arguments.insert(arguments.begin(), "mine");
  if (arguments.size() > 1 && arguments[0] == "bench" && arguments[1] == "farm") {
    arguments.erase(arguments.begin());
    arguments.front() = "bench-farm";
  }
  const std::string name = arguments.front();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end() && !asks_about_adit) return Invalid("unknown command '{}': see `adit --help`", name);

  try {
    root.parse(std::vector(arguments.rbegin(), arguments.rend()));  // CLI11 reads from the back
  } catch (const CLI::Success& help_or_version) {
    root.exit(help_or_version);
    return OkStatus();
  } catch (const CLI::ValidationError& error) {
    return Invalid("{}", error.what());
  } catch (const CLI::ExtrasError&) {  // its own words would show the values, which may be secrets
    const std::vector<std::string> extras = root.remaining(true);
    const auto flag = std::ranges::find_if(extras, [](const std::string& each) { return each.starts_with('-'); });
    if (flag == extras.end()) return Invalid("a value has no flag before it: see `adit {} --help`", name);
    return Invalid("unknown flag {}: see `adit {} --help`", flag->substr(0, flag->find('=')), name);
  } catch (const CLI::ParseError& error) {
    return Invalid("{}: see `adit {} --help`", error.what(), name);
  }
  return command->run();
}

}  // namespace
}  // namespace adit::cli

int main(int argc, char** argv) try {
  prctl(PR_SET_NAME, "adit");  // a child would be listed as "exe"
  spdlog::set_default_logger(spdlog::stderr_color_mt("adit"));
  spdlog::set_pattern("%Y-%m-%d %T %^%-7l%$ %v");
  const adit::Status status = adit::cli::Run({argv + 1, argv + argc});
  const bool done = status.ok() || absl::IsCancelled(status);
  if (!done) fmt::print(stderr, "adit: {}\n", adit::WithoutKeys(adit::Printable(adit::Reason(status), 2000)));
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
  const int failure = absl::IsInvalidArgument(status) ? 2 : 1;
  std::quick_exit(done ? 0 : failure);   // a driver's own clean-up could wait for a call that is stuck in it
} catch (const std::exception& error) {  // such as a full disk under standard output
  static_cast<void>(std::fprintf(stderr, "adit: %s\n", error.what()));
  return 1;
}
