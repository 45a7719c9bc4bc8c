#include "core/net/transfer.hpp"

#include <utility>

namespace symres::net {

void Transfer::start(std::chrono::seconds timeout) {
  timeout_ = timeout;
  started_ = last_progress_ = std::chrono::steady_clock::now();
  received_ = 0;
  cancellation_.reset();
  fraction_ = 0;
}

bool Transfer::report_progress(uint64_t received, uint64_t total) {
  constexpr uint64_t kSlowestBytesPerSecond = uint64_t{16} << 10;
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(received_, received) != received) last_progress_ = now;
  if (total != 0) fraction_ = static_cast<double>(received) / static_cast<double>(total);
  if (now - last_progress_ > timeout_ ||
      now - started_ > (2 * timeout_) + std::chrono::seconds(received / kSlowestBytesPerSecond))
    cancellation_ = {Reply::Status::failed, "it is too slow"};
  if (total >= kDownloadLimit)
    cancellation_ = {Reply::Status::refused, "it is too large: a download must be under " +
                                                 std::to_string(kDownloadLimit >> 30) + " GiB"};
  return !cancellation_;
}

}  // namespace symres::net
