#include "io/script.h"

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace adit {

void Script::Run(Variables variables) {
  if (waiting_.size() == kMaxWaiting) return spdlog::warn("the event script is too far behind, and misses an event");
  waiting_.push_back(std::move(variables));
  Step();
}

void Script::Step() {
  if (int status = 0; running_ != 0 && waitpid(running_, &status, WNOHANG) != 0) {
    if (status != 0) spdlog::warn("the event script has failed");
    running_ = 0;
  }
  if (running_ != 0 && Now() - started_at_ > kPatience) kill(-running_, SIGKILL);
  for (; running_ == 0 && !waiting_.empty(); waiting_.pop_front()) Start(waiting_.front());
  steps_ = running_ == 0 ? nullptr : loop_.After(20ms, [this] { Step(); });
}

void Script::Start(const Variables& variables) {
  std::vector<std::string> settings;
  std::vector<char*> environment;
  settings.reserve(variables.size());
  for (const auto& [name, value] : variables) {
    environment.push_back(settings.emplace_back(fmt::format("{}={}", name, value)).data());
  }
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view setting = *inherited;
    if (!variables.contains(std::string(setting.substr(0, setting.find('='))))) environment.push_back(*inherited);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);  // our output is for results
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments = {shell.data(), flag.data(), command_.data(), nullptr};
  started_at_ = Now();
  if (const int error =
          posix_spawn(&running_, shell.c_str(), &files, &attributes, arguments.data(), environment.data())) {
    spdlog::warn("the event script cannot start: {}", std::generic_category().message(error));
    running_ = 0;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

}  // namespace adit
