#pragma once

#include <span>
#include <vector>

#include "cli/output/console.hpp"
#include "core/base/radix_sort.hpp"

namespace symres::cli {

// Prints the answers to many addresses in the order given, but makes them in the order of the addresses: most
// of the time of a look-up is otherwise spent waiting for memory.
class BatchPrinter {
 public:
  explicit BatchPrinter(Console& console) : console_(console) {}

  // Prints all the answers. `answer(i, out)` must append the answer for `addresses[i]`.
  template <typename Answer>
  void print(std::span<const uint64_t> addresses, Answer answer) {
    for (size_t first = 0; first < addresses.size();) {
      const auto slice =
          addresses.subspan(first, std::min(kTextHeld / answer_size_ + 1, addresses.size() - first));
      print_slice(slice, [&](size_t i, std::string& out) { answer(first + i, out); });
      answer_size_ = std::max(text_.size() / slice.size(), kShortestAnswer);
      first += slice.size();
    }
  }

 private:
  // A larger slice is a little quicker, but its text takes more memory than the index.
  static constexpr size_t kTextHeld = size_t{512} << 10;
  static constexpr size_t kAmpleAnswer = 1024;
  static constexpr size_t kShortestAnswer = 64;
  static constexpr size_t kFetchedAhead = 8;
  static constexpr size_t kCacheLine = 64;

  template <typename Answer>
  void print_slice(std::span<const uint64_t> addresses, Answer answer) {
    order_.clear();
    for (size_t i = 0; i < addresses.size(); ++i) order_.emplace_back(addresses[i], i);
    radix_sort(order_, [](const auto& item) { return item.first; });
    answers_.resize(addresses.size());
    text_.clear();
    text_.reserve(std::min(addresses.size() * kAmpleAnswer, 2 * kTextHeld));
    for (const auto& [address, i] : order_) {
      const size_t start = text_.size();
      answer(i, text_);
      answers_[i] = {start, text_.size() - start};
    }
    for (size_t i = 0; i < answers_.size(); ++i) {
      const auto [start, size] = answers_[std::min(i + kFetchedAhead, answers_.size() - 1)];
      for (size_t at = 0; at < size; at += kCacheLine) __builtin_prefetch(&text_[start + at]);
      console_.print(std::string_view(text_).substr(answers_[i].first, answers_[i].second));
    }
  }

  Console& console_;
  size_t answer_size_ = kAmpleAnswer;  // The mean in the last slice
  std::vector<std::pair<uint64_t, size_t>> order_;
  std::vector<std::pair<size_t, size_t>> answers_;
  std::string text_;
};

}  // namespace symres::cli
