#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/perf/profile.hpp"

namespace symres::wine {
namespace {

// Reads what `perf script` prints: mappings, samples, and their call chains.
class PerfScriptDialect final : public Dialect {
 public:
  PerfScriptDialect(LogState& log, Profile& profile) : Dialect(log), profile_(profile) {}

  bool read_line(std::string_view line) override {
    const perf::Line parsed = perf::parse_line(line);
    const auto answer = profile_.read(parsed);
    // Why a module has no names is said once.
    if (answer && (answer->location.symbol != nullptr || is_new(answer->location)))
      log_.add({.line = log_.line(), .context = LogContext::sample, .answer = answer});
    if (std::holds_alternative<perf::Frame>(parsed)) return profile_.has_samples();
    // Other tools' lines can look like a sample that has no frame.
    if (const auto* sample = std::get_if<perf::Sample>(&parsed)) return sample->frame.has_value();
    return !std::holds_alternative<std::monostate>(parsed) || (profile_.has_samples() && line.empty());
  }

 private:
  bool is_new(const Location& miss) {
    return explained_.insert(miss.module.empty() ? miss.miss->detail : miss.module).second;
  }

  Profile& profile_;
  std::set<std::string> explained_;
};

}  // namespace

DialectInfo perf_script_dialect() {
  return {.name = "The output of `perf script` with its default fields",
          .priority = 130,
          .prefilter = {.wants_every_line = true},
          .make = [](LogState& log, Profile& profile) -> std::unique_ptr<Dialect> {
            return std::make_unique<PerfScriptDialect>(log, profile);
          }};
}

}  // namespace symres::wine
