#pragma once

#include <unordered_map>

#include "cli/options.hpp"
#include "cli/output/console.hpp"
#include "cli/output/location_text.hpp"
#include "wine-support/stacks/thread_stacks.hpp"

namespace symres::cli {

// Names the frames of threads, and prints them as text or JSON.
class StackPrinter {
 public:
  StackPrinter(const AddressSpace& space, const Options& options, Console& console);

  void print(const std::vector<wine::ThreadStack>& threads);

 private:
  const Location& locate(const unwind::StackFrame& frame);
  void print_json(const wine::ThreadStack& walked);
  void print_frames(const unwind::Stack& stack);
  void print_frame(size_t depth, const unwind::StackFrame& frame, size_t depth_width, size_t address_width);
  void print_missing_names();

  const AddressSpace& space_;
  const Options& options_;
  Console& console_;
  LocationText text_;
  std::map<std::pair<RuntimeAddress, bool>, Location> locations_;
};

}  // namespace symres::cli
