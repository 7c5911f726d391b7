#include "io/curl_driver.h"

namespace adit {

CurlDriver::CurlDriver(EventLoop& loop) : loop_(loop) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = curl_multi_init();
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, OnSocket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, OnTimer);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

CurlDriver::~CurlDriver() {
  while (!transfers_.empty()) Forget(transfers_.begin()->first);
  curl_multi_cleanup(multi_);
}

void CurlDriver::Start(CurlHandle handle, std::function<void(CURLcode)> on_done) {
  CURL* const key = handle.get();
  transfers_.emplace(key, Transfer{std::move(on_done), std::move(handle)});
  curl_multi_add_handle(multi_, key);
}

void CurlDriver::Forget(CURL* handle) {
  curl_multi_remove_handle(multi_, handle);
  transfers_.erase(handle);
}

int CurlDriver::OnSocket(CURL* /*handle*/, curl_socket_t socket, int wanted, void* driver, void* /*unused*/) {
  auto* self = static_cast<CurlDriver*>(driver);
  self->watches_.erase(socket);
  if (wanted == CURL_POLL_IN || wanted == CURL_POLL_INOUT) {
    self->watches_[socket].push_back(self->loop_.WhileReadable(socket, [=] { self->Act(socket, CURL_CSELECT_IN); }));
  }
  if (wanted == CURL_POLL_OUT || wanted == CURL_POLL_INOUT) {
    self->watches_[socket].push_back(self->loop_.WhileWritable(socket, [=] { self->Act(socket, CURL_CSELECT_OUT); }));
  }
  return 0;
}

int CurlDriver::OnTimer(CURLM* /*multi*/, long milliseconds, void* driver) {
  auto* self = static_cast<CurlDriver*>(driver);
  const auto expire = [self] { self->Act(CURL_SOCKET_TIMEOUT, 0); };
  self->timer_ = milliseconds < 0 ? nullptr : self->loop_.After(milliseconds * 1ms, expire);
  return 0;
}

void CurlDriver::Act(curl_socket_t socket, int readiness) {
  int count = 0;
  curl_multi_socket_action(multi_, socket, readiness, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    const auto on_done = transfers_.at(message->easy_handle).on_done;  // a copy: it may call Forget
    on_done(message->data.result);
  }
}

}  // namespace adit
