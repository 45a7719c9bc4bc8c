#include "wine-support/logs/clues.hpp"

#include "core/names/demangle.hpp"
#include "core/pe/pdata.hpp"
#include "core/resolve/call_sites.hpp"
#include "wine-support/files/installation.hpp"

namespace symres::wine {
namespace {

const Finding kAgrees{Agreement::match};

Finding contradicts(std::string why) { return {Agreement::mismatch, std::move(why)}; }
Finding doubts(std::string why) { return {Agreement::mismatch, std::move(why), false, true}; }
Finding other_module(std::string why) { return {Agreement::mismatch, std::move(why), true}; }

// MinGW's debug sections are loaded with the rest, at the end. Without their names, which stripping
// the symbols removes, they are called /4, /19 and so on.
bool is_debug_section(std::string_view name) {
  return name.starts_with(".debug") || name.starts_with(".gnu_deb") || name.starts_with(".stab") ||
         name.starts_with('/');
}

// The last name alone, which is all that every Wine and every compiler spell alike.
std::string last_name_in(std::string_view name) {
  std::string outline = comparable_outline(without_signature({name, Decoration::x86_export}));
  outline.resize(std::min({outline.find('('), outline.find('.'), outline.size()}));
  return outline.substr(outline.find_last_of(':') + 1);
}

class Judge {
 public:
  explicit Judge(const CandidateFile& file)
      : file_(file), image_(file.module->image()), layout_(image_.layout()) {}

  Finding operator()(const clue::ImageSize& logged) const {
    const uint64_t size = align_up(logged.size, kPageSize);
    if (size == layout_.size) return kAgrees;
    uint64_t stripped = 0;
    for (const Region& section : layout_.sections) {
      if (!is_debug_section(section.name))
        stripped = std::max(stripped, align_up(section.range.end.value, kPageSize));
    }
    if (image_.format() == Format::pe && image_.debug_links().pdb_path.empty()) {
      // The user may have run a stripped copy of this file, with or without a page for a debuglink;
      // or this may be a stripped copy of what they ran.
      const bool has_dwarf = image_.has_section(".debug_info");
      if (size == stripped) return kAgrees;
      if (size == stripped + kPageSize) return {};
      if (!has_dwarf && size > stripped && logged.had_dwarf != false) return {};
    }
    return contradicts(
        fmt::format("its size is {}, and the log's is {}", hex(layout_.size), hex(logged.size)));
  }

  Finding operator()(const clue::Kind& logged) const {
    const Architecture& architecture = image_.architecture();
    const bool arm = architecture.machine == Machine::arm || architecture.machine == Machine::arm64;
    if (logged.format && logged.format != image_.format()) return other_module("it is of another format");
    if ((logged.address_size != 0 && logged.address_size != architecture.address_size) ||
        (logged.arm && logged.arm != arm)) {
      return other_module(fmt::format("it is for another machine ({})", word_for(architecture.machine)));
    }
    const bool is_pe_file = image_.file().starts_with("MZ");
    if (!is_pe_file || !logged.builtin || logged.builtin == is_builtin(image_.file())) return {};
    return other_module(*logged.builtin ? "the log's is Wine's own, and this is not"
                                        : "it is Wine's own, and the log's is not");
  }

  Finding operator()(const clue::WineBuild& logged) const {
    if (file_.wine_build.empty()) return {};
    // A paste may have cut or wrapped the line.
    const auto version = [](std::string_view build) { return build.substr(0, build.find(' ')); };
    if (logged.text == file_.wine_build) return kAgrees;
    if (version(logged.text) == version(file_.wine_build) && contains(logged.text, "(") &&
        !logged.text.ends_with(')'))
      return {};
    return contradicts(fmt::format("it is from {}, and the log from {}", file_.wine_build, logged.text));
  }

  Finding operator()(const clue::ProtonBuild& logged) const {
    if (file_.wine_build.empty()) return {};
    if (proton_build_of(file_.module->path()) == logged.text) return kAgrees;
    return doubts(fmt::format("it is from {}, and the log from Proton {}", file_.wine_build, logged.text));
  }

  Finding operator()(const clue::FunctionName& logged) const {
    Location location;
    file_.module->explain(logged.offset, NameStyle::demangled, location);
    if (!location.has_name()) return {};
    if (may_be_called(location, logged.name)) return kAgrees;
    return contradicts(fmt::format("it has {} at {}, where the log has {}", location.symbol->name,
                                   hex(logged.offset.value), logged.name));
  }

  Finding operator()(const clue::Function& logged) const {
    const Agreement agreement = pe::has_pdata_entry(image_, logged.range);
    if (agreement != Agreement::mismatch) return {agreement};
    return contradicts(fmt::format("it has no function at {}-{}, where the log unwound one",
                                   hex(logged.range.begin.value), hex(logged.range.end.value)));
  }

  Finding operator()(const clue::Section& logged) const {
    if (is_debug_section(logged.name)) return {};
    const Region* section = layout_.section_at(logged.range.begin);
    if (section != nullptr && section->range == logged.range) return kAgrees;
    return contradicts(fmt::format("it has no {} of {} bytes at {}", logged.name, hex(logged.range.size()),
                                   hex(logged.range.begin.value)));
  }

  Finding operator()(const clue::ReturnAddress& logged) const {
    if (logged.stepped_back_on_arm && image_.architecture().machine == Machine::arm64) return {};
    if (logged.offset.value > layout_.size) return {};  // It is in whatever comes after the module.
    const Agreement agreement = follows_call(image_, logged.offset);
    if (agreement == Agreement::match) return kAgrees;
    if (agreement == Agreement::cannot_tell || logged.missing_call == clue::MissingCall::nothing) return {};
    // On x86 a walk that has lost its way picks up pointers to data and to functions.
    if (image_.architecture().machine == Machine::x86 && layout_.section_at(logged.offset) != nullptr) {
      const auto function = file_.module->table().find(logged.offset);
      if (!layout_.is_code(logged.offset) || (function && function->range.begin == logged.offset)) return {};
    }
    const std::string why =
        fmt::format("it has no call before {}, where the log returns", hex(logged.offset.value));
    return logged.missing_call == clue::MissingCall::doubt ? doubts(why) : contradicts(why);
  }

  Finding operator()(const clue::Holds& logged) const {
    if (logged.offset.value <= layout_.size) return {};
    return contradicts(fmt::format("it ends before {}, which the log has in it", hex(logged.offset.value)));
  }

 private:
  const CandidateFile& file_;
  const Image& image_;
  const Layout& layout_;
};

}  // namespace

bool concerns_code(const Clue& clue) {
  return !std::holds_alternative<clue::ImageSize>(clue) && !std::holds_alternative<clue::FunctionName>(clue);
}

bool may_be_called(const Location& location, std::string_view claimed) {
  const std::string wanted = last_name_in(claimed);
  const auto agrees = [&](std::string_view name) { return last_name_in(name).ends_with(wanted); };
  if (!location.has_name()) return false;
  return std::ranges::any_of(location.symbol->aliases, agrees) ||
         std::ranges::any_of(location.frames, agrees, &Frame::function);
}

Finding weigh(const Clue& clue, const CandidateFile& file) { return std::visit(Judge(file), clue); }

}  // namespace symres::wine
