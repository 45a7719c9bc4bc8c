#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

namespace symres::net {

// How a request ended.
struct Reply {
  enum class Status : uint8_t {
    received,
    not_found,
    refused,  // This answer is no good, though others of the server may be
    denied,   // The server may lack the file, or may not let us have it
    failed,   // The server is of no use for now
  };
  Status status = Status::failed;
  std::string why;
};

inline constexpr uint64_t kDownloadLimit = uint64_t{16} << 30;

// Follows one download at a time. Another thread may watch fraction().
class Transfer {
 public:
  void start(std::chrono::seconds patience);
  // False once the server has been silent for its patience, has only dripped for twice that, or
  // has announced a file that reaches the limit.
  bool keeps_pace(uint64_t received, uint64_t total);

  // Returns how the request ended if keeps_pace() ended it.
  [[nodiscard]] const std::optional<Reply>& cancellation() const { return cancellation_; }
  [[nodiscard]] double fraction() const { return fraction_; }

 private:
  std::chrono::seconds patience_{};
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::time_point last_news_;
  uint64_t received_ = 0;
  std::optional<Reply> cancellation_;
  std::atomic<double> fraction_ = 0;
};

// Whether compressed data of this size could honestly expand to that. Real debug files shrink to no less
// than a fiftieth.
constexpr bool is_plausible_expansion(uint64_t packed, uint64_t expanded) {
  return expanded <= (uint64_t{16} << 20) + (packed * 100);
}

}  // namespace symres::net
