#include "wine-support/logs/evidence/outline_checks.hpp"

#include "core/model/linker_names.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::wine {
namespace {

class OutlineChecks {
 public:
  explicit OutlineChecks(const CandidateFile& file)
      : file_(file), image_(file.module->image()), layout_(image_.layout()) {}

  // Sizes are rounded to pages, so an equal one has no strength.
  Finding operator()(const clue::ImageSize& logged) const {
    const uint64_t size = align_up(logged.size, kPageSize);
    if (size == layout_.size) return Finding::agrees(0);
    if (image_.format() == Format::pe && image_.debug_links().pdb_path.empty()) {
      // MinGW's debug sections count towards the size. The user may have run a stripped copy of this file,
      // with or without a page for a debuglink; or this may be a stripped copy of what they ran.
      const uint64_t stripped = size_without_debug_sections();
      if (size == stripped) return Finding::agrees(0);
      if (size == stripped + kPageSize) return {};
      if (!image_.has_section(".debug_info") && size > stripped && logged.had_dwarf != false) return {};
    }
    const std::string why =
        fmt::format("its size is {}, and the log's is {}", hex(layout_.size), hex(logged.size));
    // A packer or a DRM wrapper appends sections, and leaves the code where it was.
    const bool may_be_packed = size > layout_.size && file_.is_named_alone;
    return Finding::against(may_be_packed ? doubtful_frame : contradicts, why);
  }

  Finding operator()(const clue::FileType& logged) const {
    const Architecture& architecture = image_.architecture();
    if (logged.format && logged.format != image_.format())
      return Finding::against(other_module, "it is of another format");
    if (logged.address_size != 0 && logged.address_size != architecture.address_size)
      return Finding::against(other_module,
                              fmt::format("it is for another machine ({})", word_for(architecture.machine)));
    const bool is_pe_file = image_.file().starts_with("MZ");
    if (!is_pe_file || !logged.builtin || logged.builtin == is_builtin(image_.file())) return {};
    return Finding::against(other_module, *logged.builtin
                                              ? "the log's module is a Wine builtin, and this file is not"
                                              : "this file is a Wine builtin, and the log's module is not");
  }

  Finding operator()(const clue::WineBuild& logged) const {
    if (file_.wine_build.empty()) return {};
    if (logged.text == file_.wine_build) return Finding::agrees(strength::kIdentity);
    // A paste may have cut or wrapped the line.
    const auto version = [](std::string_view build) { return build.substr(0, build.find(' ')); };
    if (version(logged.text) == version(file_.wine_build) && contains(logged.text, "(") &&
        !logged.text.ends_with(')'))
      return {};
    return Finding::against(contradicts,
                            fmt::format("it is from {}, and the log from {}", file_.wine_build, logged.text));
  }

  // A build tree of the same commit has no version file, and may still have the same code.
  Finding operator()(const clue::ProtonBuild& logged) const {
    if (file_.wine_build.empty()) return {};
    if (proton_build_of(file_.module->path()) == logged.text) return Finding::agrees(strength::kIdentity);
    return Finding::against(doubtful_frame, fmt::format("it is from {}, and the log from Proton {}",
                                                        file_.wine_build, logged.text));
  }

  // The size of a code section is exact, so any code that grew or shrank would change it.
  Finding operator()(const clue::Section& logged) const {
    if (is_debug_section_name(logged.name)) return {};
    const Region* section = layout_.section_at(logged.range.begin);
    if (section != nullptr && section->range == logged.range)
      return Finding::agrees(section->executable ? strength::kIdentity : 0);
    return Finding::against(
        contradicts, fmt::format("it has no {} of {} bytes at {}", logged.name, hex(logged.range.size()),
                                 hex(logged.range.begin.value)));
  }

  Finding operator()(const clue::ContainsOffset& logged) const {
    if (logged.offset.value <= layout_.size) return {};
    return Finding::against(
        file_.is_named_alone ? doubtful_frame : contradicts,
        fmt::format("it ends before {}, which the log places in this module", hex(logged.offset.value)));
  }

  Finding operator()(const clue::TimeStamp& logged) const {
    const auto own = image_.identity().time_stamp;
    if (!own || logged.value == 0) return {};
    if (own == logged.value) return Finding::agrees(strength::kIdentity);
    return Finding::against(
        contradicts, fmt::format("its time stamp is {:#x}, and the log's is {:#x}", *own, logged.value));
  }

  Finding operator()(const clue::BuildId& logged) const {
    const std::string& own = image_.identity().build_id;
    if (own.empty() || image_.format() != Format::elf) return {};
    if (own == logged.text) return Finding::agrees(strength::kIdentity);
    return Finding::against(contradicts,
                            fmt::format("its build id is {}, and the log's is {}", own, logged.text));
  }

  Finding operator()(const clue::LinkBase& logged) const {
    if (layout_.base.address == logged.address || layout_.base.method == BaseMethod::none) return {};
    return Finding::against(other_module,
                            fmt::format("it was linked for the base {}", hex(layout_.base.address.value)));
  }

 private:
  using enum Finding::Verdict;

  [[nodiscard]] uint64_t size_without_debug_sections() const {
    uint64_t size = 0;
    for (const Region& section : layout_.sections) {
      if (!is_debug_section_name(section.name))
        size = std::max(size, align_up(section.range.end.value, kPageSize));
    }
    return size;
  }

  const CandidateFile& file_;
  const Image& image_;
  const Layout& layout_;
};

}  // namespace

Finding check_headers(const HeaderClue& clue, const CandidateFile& file) {
  return std::visit(OutlineChecks(file), clue);
}

}  // namespace symres::wine
