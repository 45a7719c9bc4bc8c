#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

namespace symres::net {

// Says how a request ended.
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

// Tracks the progress of one download at a time. Another thread may watch fraction().
class Transfer {
 public:
  void start(std::chrono::seconds timeout);
  // Records progress, and returns whether the download should go on. It returns false once the server has
  // been silent for the timeout, has sent only a trickle for twice that time, or has announced a file that
  // reaches the size limit.
  bool report_progress(uint64_t received, uint64_t total);

  // Returns how the request ended if report_progress() ended it.
  [[nodiscard]] const std::optional<Reply>& cancellation() const { return cancellation_; }
  [[nodiscard]] double fraction() const { return fraction_; }

 private:
  std::chrono::seconds timeout_{};
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::time_point last_progress_;
  uint64_t received_ = 0;
  std::optional<Reply> cancellation_;
  std::atomic<double> fraction_ = 0;
};

// Returns whether `packed` bytes of compressed data could plausibly expand to `expanded` bytes. Real debug
// files shrink to no less than a fiftieth.
constexpr bool is_plausible_expansion(uint64_t packed, uint64_t expanded) {
  return expanded <= (uint64_t{16} << 20) + (packed * 100);
}

}  // namespace symres::net
