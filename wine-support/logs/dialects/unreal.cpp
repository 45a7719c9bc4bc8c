#include "wine-support/logs/dialects/stack_run.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/wine_wording.hpp"
#include "wine-support/logs/text/scan.hpp"
#include "wine-support/modules/module_names.hpp"

namespace symres::wine {
namespace {

// Reads the frames in an Unreal Engine crash log:
// 0x0000000140123456 Demo.exe!UnknownFunction []
// <PCallStack>Demo 0x0000000140000000 + 123456
class UnrealDialect final : public Dialect {
 public:
  explicit UnrealDialect(LogState& log) : Dialect(log), stack_(log) {}

  bool read_line(std::string_view line) override {
    if (const auto what = after(line, "Unhandled Exception: ")) {
      stack_.begin_crash(parse_wine_wording(trim(what->substr(0, what->find('<'))), std::nullopt));
      return true;
    }
    if (const auto inside = after(line, "CallStack>");
        inside && !contains(line.substr(0, line.find("CallStack>")), "</")) {
      stack_.begin();
      line = *inside;
    }
    const size_t at = line.find("0x");
    std::string_view rest = at == std::string_view::npos ? "" : line.substr(at);
    const auto address = take_hex(rest, 8);
    return address && (read_named_frame({*address}, rest) ||
                       read_offset_frame(unquoted(line.substr(0, at)), {*address}, rest));
  }

 private:
  bool read_named_frame(RuntimeAddress address, std::string_view rest) {
    const size_t bang = rest.find('!');
    const std::string_view name = trim(rest.substr(0, bang));
    if (bang == std::string_view::npos || !has_pe_extension(name)) return false;
    LogAddress frame = stack_.next_frame(address);
    const ModulePointer loaded = log_.module_named(name);
    frame.place_in(loaded->may_hold(address) ? loaded : at_preferred_base(name, address));
    if (!frame.module)
      frame.why_no_module =
          "this form gives no base, and no file of that name has the address at its preferred one";
    stack_.add(std::move(frame));
    return true;
  }

  // Returns the module at its preferred base. That is right for most programs, since Wine does not move them.
  ModulePointer at_preferred_base(std::string_view name, RuntimeAddress address) {
    if (const ModulePointer& known = assumed_.at(address); known && known->is_named(name)) return known;
    for (const CandidateFile& file : log_.files().candidates({.names = {std::string(name)}})) {
      const Layout& layout = file.module->image().layout();
      const RuntimeAddress base{layout.base.address.value};
      if (!RuntimeRange::of_size(base, layout.size).contains(address)) continue;
      assumed_.load(log_.make_module(name, base));
      return assumed_.based_at(base);
    }
    return nullptr;
  }

  // Reads a frame that gives the module's base and then an offset, which is hexadecimal without 0x.
  bool read_offset_frame(std::string_view before, RuntimeAddress base, std::string_view rest) {
    const auto offset = take(rest, "+") ? take_hex(rest) : std::nullopt;
    const std::string_view name = trim(before.substr(before.find_last_of("]:>") + 1));
    if (!offset || name.empty() || base.value % kPageSize != 0) return false;
    LogAddress frame = stack_.next_frame(base + *offset);
    const ModulePointer module = log_.module_at_base({}, name, base);
    module->note_holds({*offset});
    frame.place_in(module);
    stack_.add(std::move(frame));
    return true;
  }

  UnnumberedStack stack_;
  LoggedProcess assumed_;
};

}  // namespace

DialectInfo unreal_dialect() {
  return {.name = "Unreal stacks",
          .priority = 20,
          .prefilter = {.markers = {"0x", "Unhandled Exception: ", "CallStack>"}},
          .make = make_dialect<UnrealDialect>};
}

}  // namespace symres::wine
