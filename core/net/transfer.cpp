#include "core/net/transfer.hpp"

#include <utility>

namespace symres::net {

void Transfer::start(std::chrono::seconds patience) {
  patience_ = patience;
  started_ = last_news_ = std::chrono::steady_clock::now();
  received_ = 0;
  cancellation_.reset();
  fraction_ = 0;
}

bool Transfer::keeps_pace(uint64_t received, uint64_t total) {
  constexpr uint64_t kSlowestBytesPerSecond = uint64_t{16} << 10;
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(received_, received) != received) last_news_ = now;
  if (total != 0) fraction_ = static_cast<double>(received) / static_cast<double>(total);
  if (now - last_news_ > patience_ ||
      now - started_ > (2 * patience_) + std::chrono::seconds(received / kSlowestBytesPerSecond))
    cancellation_ = {Reply::Status::failed, "it is too slow"};
  if (total >= kDownloadLimit)
    cancellation_ = {Reply::Status::refused, "it is too large: a download must be under " +
                                                 std::to_string(kDownloadLimit >> 30) + " GiB"};
  return !cancellation_;
}

}  // namespace symres::net
