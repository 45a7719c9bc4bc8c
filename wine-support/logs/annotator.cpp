#include "wine-support/logs/annotator.hpp"

#include "wine-support/logs/pasted_lines.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

constexpr uint64_t kWindow = uint64_t{256} << 10;
// A report is about 20 KiB, but a trace of other processes can flood the gaps in it.
constexpr uint64_t kMostHeld = uint64_t{16} << 20;

bool needs_cleaning(std::string_view text) {
  // One memchr per byte is many times quicker than one loop over the text.
  constexpr std::string_view kFirstBytes("\0\x1b\r&\xef\xe2\xc2", 7);
  return std::ranges::any_of(kFirstBytes, [&](char c) { return text.find(c) != std::string_view::npos; });
}

// Drops colour codes and NULs, and undoes what web pages do to text.
void clean(std::string_view line, std::string& cleaned) {
  cleaned.clear();
  while (!line.empty()) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kReplacements = {
        {{"\xef\xbb\xbf", ""},
         {"\xe2\x80\x8b", ""},
         {"\xc2\xa0", " "},
         {"&nbsp;", " "},
         {"&gt;", ">"},
         {"&lt;", "<"},
         {"&quot;", "\""},
         {"&amp;", "&"},
         {{"\0", 1}, ""}}};
    const auto* const known =
        std::ranges::find_if(kReplacements, [&](const auto& entry) { return line.starts_with(entry.first); });
    size_t length = 1;
    if (line.starts_with("\x1b[")) {
      length = std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1;
    } else if (known != kReplacements.end()) {
      length = known->first.size();
      cleaned += known->second;
    } else {
      cleaned += line.front();
    }
    line.remove_prefix(length);
  }
}

}  // namespace

Annotator::Annotator(ModuleFiles& files, Explainer& explainer, Profile& profile, AnnotatedOutput& output,
                     bool every_call)
    : log_(files, every_call), explainer_(explainer), output_(output) {
  explainer_.begin_log();
  dialects_.push_back(make_perf_script_dialect(log_, profile));
  for (const auto make :
       {make_relay_dialect, make_unwind_trace_dialect, make_exception_trace_dialect,
        make_module_trace_dialect, make_proton_header_dialect, make_unhandled_message_dialect,
        make_sanitizer_dialect, make_numbered_frames_dialect, make_winedbg_dialect, make_event_viewer_dialect,
        make_unreal_dialect, make_unity_dialect, make_module_offset_dialect}) {
    dialects_.push_back(make(log_));
  }
}

void Annotator::feed(std::string_view bytes) {
  // One test of the whole piece is much quicker than one per line, and most logs pass it.
  if (needs_cleaning(bytes)) unclean_until_ = held_start_ + held_.size() + bytes.size();
  while (!bytes.empty()) {
    const size_t newline = bytes.find('\n');
    const size_t size = newline == std::string_view::npos ? bytes.size() : newline + 1;
    add_piece(bytes.substr(0, size), newline != std::string_view::npos);
    bytes.remove_prefix(size);
  }
}

void Annotator::add_piece(std::string_view piece, bool ends_line) {
  if (long_line_ == LongLine::no) {
    held_ += piece;
    const std::string_view line = std::string_view(held_).substr(line_start_ - held_start_);
    if (line.size() > kLongestLine) {
      const bool ours = line.starts_with(kAnnotationMarker);
      if (ours) held_.resize(line_start_ - held_start_);
      if (!ours)
        log_.note_limit(
            fmt::format("lines longer than {} MiB were passed through unread", kLongestLine >> 20));
      long_line_ = ours ? LongLine::dropping : LongLine::passing;
    }
  } else if (long_line_ == LongLine::passing) {
    held_ += piece;
  }
  if (ends_line) {
    end_line();
  } else if (held_.size() > kMostHeld) {
    release_all_at_limit();
    if (long_line_ == LongLine::passing) {
      pass_until(held_start_ + held_.size());
      held_.clear();
      held_start_ = line_start_ = passed_;
    }
  }
}

void Annotator::end_line() {
  log_.next_line();
  const std::string_view line = std::string_view(held_).substr(line_start_ - held_start_);
  if (std::exchange(long_line_, LongLine::no) == LongLine::no) {
    if (line.starts_with(kAnnotationMarker)) {
      held_.resize(line_start_ - held_start_);
    } else {
      read(line);
    }
  }
  line_start_ = held_start_ + held_.size();
  line_ends_.push_back(line_start_);
  if (line_start_ < next_release_ && line_ends_.size() < kMostHeld / 4) return;

  next_release_ = line_start_ + kWindow;
  if (held_.size() > kMostHeld || line_ends_.size() >= kMostHeld / 4) {
    release_all_at_limit();
  } else if (line_start_ > kWindow) {
    const auto old = std::ranges::upper_bound(line_ends_, line_start_ - kWindow);
    release_through(first_line_ - 1 + static_cast<uint64_t>(old - line_ends_.begin()));
  }
}

void Annotator::release_all_at_limit() {
  if (is_inside_report())
    log_.note_limit(fmt::format("a report spans more than {} MiB, so its start was explained without its end",
                                kMostHeld >> 20));
  for (const auto& dialect : dialects_) dialect->stop_waiting();
  release_through(log_.line());
}

void Annotator::read(std::string_view line) {
  log_.count_line_read();
  while (!line.empty() && (line.back() == '\n' || line.back() == '\r')) line.remove_suffix(1);
  if (line_start_ >= unclean_until_ || !needs_cleaning(line)) {
    read_pasted(line);
    return;
  }
  clean(line, cleaned_);
  for (const std::string_view part : split(cleaned_, "\r")) read_pasted(part);
}

void Annotator::read_pasted(std::string_view line) {
  const std::vector<std::string_view> lines = split_joined_lines(line);
  if (lines.empty()) read_clean(line);
  for (const std::string_view part : lines) read_clean(part);
}

bool Annotator::read_trace(const TraceLine& trace) {
  log_.note_thread(trace.thread);
  return std::ranges::any_of(dialects_, [&](const auto& dialect) { return dialect->read_trace(trace); });
}

// A paste may have wrapped a trace line that no dialect understood, inside a word or at a space.
bool Annotator::read_wrapped_trace(std::string_view rest) {
  constexpr size_t kLongestTraceLine = 1024;
  if (unfinished_trace_.empty() || unfinished_trace_.size() > kLongestTraceLine) return false;
  const size_t length = unfinished_trace_.size();
  unfinished_trace_ += unquoted(rest);
  for (const std::string& joined : {unfinished_trace_, std::string(unfinished_trace_).insert(length, " ")}) {
    const auto trace = parse_trace_line(joined);
    if (!trace || !read_trace(*trace)) continue;
    unfinished_trace_.clear();
    return true;
  }
  return false;
}

void Annotator::read_clean(std::string_view line) {
  if (const auto trace = parse_trace_line(line)) {
    unfinished_trace_ = read_trace(*trace) ? "" : line;
    return;
  }
  if (read_wrapped_trace(line)) return;
  // An annotation that was quoted with the rest is no part of the log.
  if (contains(line, " ~> ") || line.starts_with("~> ")) return;
  for (const auto& dialect : dialects_) {
    if (!dialect->read_line(line)) continue;
    unfinished_trace_.clear();
    return;
  }
}

bool Annotator::is_inside_report() const {
  return std::ranges::any_of(dialects_,
                             [](const auto& dialect) { return dialect->waits_from().has_value(); });
}

void Annotator::pass_until(uint64_t position) {
  if (position <= passed_) return;
  output_.pass(std::string_view(held_).substr(passed_ - held_start_, position - passed_));
  passed_ = position;
}

// A line whose explanation must wait is itself written; nothing after it is.
void Annotator::release_through(uint64_t last_line) {
  uint64_t first_waiting = UINT64_MAX;
  for (const auto& dialect : dialects_)
    first_waiting = std::min(first_waiting, dialect->waits_from().value_or(UINT64_MAX));
  last_line = std::min(last_line, first_waiting);
  if (last_line < first_line_) return;

  std::vector<Mention>& mentions = log_.waiting();
  explainer_.gather_clues(mentions);
  auto mention = mentions.begin();
  for (; mention != mentions.end() && mention->line <= last_line && mention->line < first_waiting;
       ++mention) {
    const auto explanation = explainer_.explain(*mention);
    if (!explanation) continue;
    pass_until(line_ends_[std::max(mention->line, first_line_) - first_line_]);
    output_.explain(*explanation);
    ++explained_;
  }
  mentions.erase(mentions.begin(), mention);
  pass_until(line_ends_[last_line - first_line_]);

  line_ends_.erase(line_ends_.begin(), line_ends_.begin() + static_cast<ptrdiff_t>(last_line - first_line_));
  first_line_ = last_line;
  // A line that has gone out in part has yet to be read.
  const uint64_t kept_from = std::min(passed_, line_start_);
  held_.erase(0, kept_from - held_start_);
  held_start_ = kept_from;
}

void Annotator::catch_up() {
  log_.files().note_pause();
  release_through(log_.line());
  // A prompt has no line end. It can go out unless it may yet turn out to be an annotation.
  const std::string_view unfinished = std::string_view(held_).substr(line_start_ - held_start_);
  if (passed_ < line_start_ || is_inside_report() || kAnnotationMarker.starts_with(unfinished) ||
      unfinished.starts_with(kAnnotationMarker))
    return;
  pass_until(held_start_ + held_.size());
}

std::vector<Summary> Annotator::finish() {
  if (held_start_ + held_.size() > line_start_ || long_line_ != LongLine::no) end_line();
  for (const auto& dialect : dialects_) dialect->stop_waiting();
  release_through(log_.line());
  std::vector<Summary> summaries;
  for (const Exception* exception : log_.crashes().worth_summary()) {
    summaries.push_back(explainer_.summarise(*exception));
    summaries.back().survived = log_.crashes().survived();
  }
  return summaries;
}

}  // namespace symres::wine
