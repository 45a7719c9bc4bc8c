#include "cli/command.hpp"
#include "cli/log_setting.hpp"
#include "cli/output/annotation_printer.hpp"
#include "core/input/line_batches.hpp"
#include "core/input/text_source.hpp"
#include "wine-support/profiles/folded_stacks.hpp"

namespace symres::cli {
namespace {

// Long enough for the rest of a burst of trace lines, too short to notice.
constexpr std::chrono::milliseconds kPause(50);

Result<void> feed_all(DescriptorSource& source, const std::string& name, wine::Annotator& annotator,
                      Console& console) {
  TextSource text(source);
  while (true) {
    if (!text.is_ready(kPause)) {
      annotator.catch_up();
      console.flush();
    }
    const auto piece = text.next();
    if (console.has_failed()) return {};
    if (!piece || piece->empty()) return piece.map([](std::string_view) {});
    annotator.feed(*piece);
    if (source.size() != 0)
      console.show_progress(name,
                            static_cast<double>(source.position()) / static_cast<double>(source.size()));
  }
}

// Whatever could be read is written, even if the rest could not.
Result<void> annotate_log(const std::string& path, const std::string& name, const Options& options,
                          LogSetting& setting, wine::Profile& profile, AnnotationPrinter& printer,
                          Console& console) {
  const auto source = open_source(path);
  if (!source) return failure_of(source);
  printer.end_line();
  profile.set_written((*source)->modified());
  setting.files().begin_log((*source)->modified());
  wine::Annotator annotator(setting.files(), setting.explainer(), profile, printer, options.verbose);
  Result<void> outcome = feed_all(**source, name, annotator, console);
  const std::vector<wine::Summary> summaries = annotator.finish();
  for (const wine::Summary& summary : summaries) printer.summarise(summary);

  for (const std::string& limit : annotator.limits_hit()) console.warn(fmt::format("{}: {}", name, limit));
  if (annotator.unlisted_crashes() != 0)
    console.note(fmt::format("{}: {} more crashes have no summary", name, annotator.unlisted_crashes()));
  if (console.has_failed()) return outcome;
  if (outcome && annotator.explained_count() == 0 && summaries.empty()) {
    console.note(fmt::format(
        "{}: found nothing to explain; `symres annotate --help` lists the forms that it knows", name));
  } else if (outcome && options.summary && summaries.empty()) {
    console.note(fmt::format("{}: it tells of no crash", name));
  }
  return outcome;
}

Result<void> fold_profile(const std::string& path, wine::Profile& profile, Session& session,
                          std::map<std::string, uint64_t>& totals) {
  const auto source = open_source(path);
  if (!source) return failure_of(source);
  profile.set_written((*source)->modified());
  TextSource text(**source);
  wine::FoldedStacks stacks(profile, session.modules().warn());
  Result<void> outcome = read_line_batches(text, [&](std::span<const std::string_view> lines) {
    for (const std::string_view line : lines) stacks.read(line);
    return true;
  });
  stacks.finish(totals);
  if (!outcome || stacks.has_frames()) return outcome;
  return fail("it has no samples as `perf script` prints them, with the fields {}",
              wine::perf::kNeededFields);
}

int run_annotate(const Options& options, Session& session) {
  const std::vector<std::string> paths =
      options.operands.empty() ? std::vector<std::string>{"-"} : options.operands;
  if (session.debugger() != nullptr && std::ranges::count(paths, "-") != 0) {
    return bad_usage(session, "annotate", "in a debugger, name the log file");
  }
  if (options.folded && options.json) return bad_usage(session, "annotate", "--folded excludes --json");
  LogSetting setting(options, session);
  AnnotationPrinter printer(session.console(), options);
  int status = setting.has_failure() ? kUnusableInput : kSuccess;
  std::map<std::string, uint64_t> folded;
  for (const std::string& path : paths) {
    const std::string name = path == "-" ? "standard input" : path;
    wine::Profile profile = setting.new_profile();
    const auto outcome =
        options.folded ? fold_profile(path, profile, session, folded)
                       : annotate_log(path, name, options, setting, profile, printer, session.console());
    if (profile.has_failed()) status = kUnusableInput;
    if (!outcome) {
      session.console().error(fmt::format("{}: {}", name, outcome.error().message));
      status = kUnusableInput;
    }
  }
  for (const auto& [stack, total] : folded) session.console().print(fmt::format("{} {}\n", stack, total));
  return status;
}

}  // namespace

Command annotate_command() {
  return {.name = "annotate",
          .summary = "A crash report or log, with its addresses explained",
          .operands = "[LOG...]",
          .options = {OptionGroup::summary, OptionGroup::search, OptionGroup::wine, OptionGroup::target,
                      OptionGroup::kernel, OptionGroup::output},
          .details = R"(It reads standard input by default, and .gz, .xz and .zst files as they are. It knows
winedbg reports, Wine's "Unhandled" messages, +seh, +unwind and +relay traces with
+loaddll, Proton logs, Unity and Unreal stacks, sanitizer reports, Event Viewer entries,
systemd-coredump and GDB frames, the output of perf script with its default fields, and
plain module+0x1234. It only inserts lines, each starting with six spaces and "~> ".

Examples:
  wine game.exe 2>&1 | symres annotate
  symres annotate -s build/ backtrace.txt
  symres annotate --summary -s release-1.4/ steam-12345.log.gz
  perf script --show-mmap-events | symres annotate --folded | flamegraph.pl > game.svg)",
          .run = run_annotate};
}

}  // namespace symres::cli
