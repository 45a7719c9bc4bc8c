#include "wine-support/logs/dialect.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

// Faulting module name: ropesim.dll, version: 2.1.0.7, time stamp: 0x70f1e2d3
// Exception code: 0xc0000005
// Fault offset: 0x000000000003b6f1
class EventViewerDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (const auto text = after(line, "Faulting module name: ")) return read_module(*text);
    if (!module_) return false;
    if (const auto code = hex_after(line, "Exception code: ", 8)) {
      code_ = static_cast<uint32_t>(*code);
      return true;
    }
    const auto offset = hex_after(line, "Fault offset: ", 8);
    if (!offset) return false;
    Mention mention{
        .line = log_.line(), .found_by = FoundBy::exception, .role = Role::code_offset, .offset = {*offset}};
    mention.place_in(std::exchange(module_, nullptr));
    log_.crashes().add_fatal({.line = log_.line(), .code = code_, .stack = {mention}});
    log_.add(std::move(mention));
    return true;
  }

 private:
  bool read_module(std::string_view text) {
    const std::string_view name = trim(text.substr(0, text.find(", version")));
    code_.reset();
    // For an address in no module, the offset is the address.
    module_ = name.empty() || name == "unknown" ? nullptr : log_.make_module(name, std::nullopt);
    const auto stamp = hex_after(text, "time stamp: ", 8);
    if (module_ && stamp) module_->add(clue::TimeStamp{static_cast<uint32_t>(*stamp)});
    return true;
  }

  ModulePointer module_;
  std::optional<uint32_t> code_;
};

}  // namespace

std::unique_ptr<Dialect> make_event_viewer_dialect(LogState& log) {
  return std::make_unique<EventViewerDialect>(log);
}

}  // namespace symres::wine
