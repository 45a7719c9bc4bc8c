#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace symres {

// Holds one line for the user: what could not be used, and why.
struct Error {
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;

// Returns a failed Result with a formatted message.
template <typename... Args>
tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Passes on the error of a failed Result to a Result of any other type.
template <typename T>
tl::unexpected<Error> failure_of(const Result<T>& failed) {
  return tl::unexpected<Error>(failed.error());
}

// Receives a problem that makes answers poorer but does not stop the job.
using Warn = std::function<void(const std::string&)>;
// Receives how much of a job is done, from 0 to 1.
using Progress = std::function<void(double)>;

}  // namespace symres
