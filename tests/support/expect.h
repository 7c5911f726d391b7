#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <utility>

#include "common/status.h"

namespace adit {

// The value; an error fails the test.
template <class T>
T Must(StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(Reason(result.status()));
  return *std::move(result);
}

template <class T>
T Must(std::optional<T> result) {
  if (!result) throw std::runtime_error("no value");
  return *std::move(result);
}

inline void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(Reason(status));
}

// The error's message, or "no error".
template <class T>
std::string ErrorOf(const StatusOr<T>& result) {
  return result.ok() ? "no error" : Reason(result.status());
}

}  // namespace adit
