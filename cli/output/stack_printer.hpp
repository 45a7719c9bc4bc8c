#pragma once

#include <set>

#include "cli/output/location_text.hpp"
#include "wine-support/crash/crash_report.hpp"

namespace symres::cli {

// Lists the keys of a report's context, with the words for them, in the order in which they are shown.
inline constexpr auto kContextLabels =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"game", "Game"},
                                                                  {"steam_app", "Steam app"},
                                                                  {"proton", "Proton"},
                                                                  {"wine", "Wine"},
                                                                  {"system", "System"},
                                                                  {"cpu", "CPU"},
                                                                  {"gpu", "GPU"},
                                                                  {"driver", "Driver"},
                                                                  {"dxvk", "DXVK"},
                                                                  {"vkd3d", "vkd3d-proton"}});

// Pairs a frame that is shown with the run of frames after it that is not, if there is one.
struct ShownFrame {
  size_t depth = 0;
  std::optional<unwind::Fold> fold;
};

// Returns the frames to show, with each recursion of at least `shortest_fold` frames folded.
std::vector<ShownFrame> frames_to_show(const std::vector<wine::ReportFrame>& frames, size_t shortest_fold);

// Writes the stacks of a CrashReport as text, whatever made the report. Each function returns whole lines.
class StackPrinter {
 public:
  struct Style {
    bool color = false;
    bool verbose = false;
    bool folds_recursion = true;
  };

  // Creates a printer. The report must outlive it.
  StackPrinter(const wine::CrashReport& report, Style style);

  // Returns the cause, the crashed thread's stack, and what is known besides.
  std::string summary();
  // These return parts of that: what happened, where to look, and the frames with the modules that lack
  // names.
  [[nodiscard]] std::string headline() const;
  [[nodiscard]] std::string culprit() const;
  // Returns what only a dump can say, with a label for each part.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::string>> dump_facts() const;
  // The advice on modules without names has paths of this machine.
  std::string stack(bool with_advice = true);
  // Returns every thread's stack. Threads that have the same stack are listed together.
  std::string threads();

  // Returns the module's name, or "part of" it if some of its frames have names.
  [[nodiscard]] std::string unnamed_part_of(const std::string& module) const;

 private:
  void add_stack(const wine::ReportThread& thread);
  void add_frame(const wine::ReportFrame& frame, const std::string& number, size_t address_width);
  [[nodiscard]] std::string with_logged_words(std::string lines, const Location& location,
                                              const wine::LogOrigin& origin) const;
  void add_modules_without_names();
  MissDetail detail_for(const Location& location);

  const wine::CrashReport& report_;
  Style style_;
  LocationText text_;
  std::set<std::pair<std::string, std::string>> reasons_given_;  // With their modules
  std::string out_;
};

}  // namespace symres::cli
