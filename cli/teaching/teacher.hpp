#pragma once

#include "cli/options.hpp"
#include "cli/teaching/lesson.hpp"

namespace symres::cli {

class Session;
struct Target;

// Works out lessons, and remembers enough to make the next one cheap.
class Teacher {
 public:
  // Forgets what it knows. The options of a `symres load` hold for the automatic ones after it.
  void start_over(const Options& options);
  [[nodiscard]] const Options& options() const { return options_; }

  Lesson lesson_for(const Target& target, Session& session, bool at_watch_point);

 private:
  // What one module adds to a lesson.
  struct Share {
    std::optional<Lesson::File> file;
    bool replaces = false;
    std::vector<RuntimeRange> assisted;
    std::map<std::string, std::string> source_paths;
  };
  class Round;

  Options options_;
  std::string sources_;
  std::map<std::string, Share> shares_;
  std::array<std::string, 2> stack_switch_files_;  // Narrow and wide
  // Finding the watch points reads export tables, so they are kept until their modules change.
  std::string watched_modules_;
  std::vector<RuntimeAddress> load_watches_;
  std::optional<wine::UnmapWatch> unmap_watch_;
  std::vector<wine::ExceptionWatch> exception_watches_;
};

// For a Wine loader that is not running yet.
Lesson lesson_before_launch(const std::string& loader, Session& session);

}  // namespace symres::cli
