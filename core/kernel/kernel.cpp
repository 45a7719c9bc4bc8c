#include "core/kernel/kernel.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/elf/notes.hpp"
#include "core/listings/kallsyms.hpp"
#include "core/locate/local_stores.hpp"
#include "core/resolve/symbol_list.hpp"
#include "core/resolve/symbol_search.hpp"

namespace symres {
namespace {

constexpr std::string_view kLiveKallsyms = "/proc/kallsyms";

// Returns the loaded segments of /proc/kcore. The file claims to be as large as the address space, so only
// its headers are read.
std::vector<RuntimeRange> segments_of_kcore(const std::string& path) {
  std::string start(size_t{64} << 10, '\0');
  const FileDescriptor file(is_file(path) ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  start.resize(std::max<ssize_t>(::read(file.get(), start.data(), start.size()), 0));
  std::vector<RuntimeRange> segments;
  for (const elf::Segment& segment : elf::read_headers(Bytes(start)).value_or(elf::Headers()).segments) {
    if (segment.is_loaded())
      segments.push_back(RuntimeRange::of_size({segment.address.value}, segment.memory_size));
  }
  return segments;
}

class KernelFinder {
 public:
  KernelFinder(const KernelRequest& request, ModuleCache& modules)
      : request_(request),
        modules_(modules),
        path_(request.kallsyms.empty() ? kLiveKallsyms : request.kallsyms),
        is_live_(path_ == kLiveKallsyms),
        recorded_(request.recorded && request.recorded->text.begin.value != 0 ? request.recorded
                                                                              : std::nullopt) {}

  Result<void> add_to(AddressSpace& space) {
    Result<void> outcome = read_kallsyms();
    if (outcome) outcome = fit_to_recording();
    if (!outcome) listing_ = {};
    if (!outcome && is_live_) why_not_ = outcome.error().message;
    if (is_live_) outcome = {};
    if (const auto placed = place_vmlinux(space); !placed) outcome = placed;
    const auto list =
        std::make_shared<SymbolList>(text_, std::move(listing_.functions), Source::kallsyms, match_);
    const std::string why = !outcome ? outcome.error().message : why_not_;
    space.add_fallback([list, why](FrameAddress address, NameStyle style, Location& location) {
      if (list->locate(address, style, location)) return true;
      if (is_kernel_address(address.given())) location.miss = {Reason::no_symbol, why};
      return false;
    });
    return outcome;
  }

 private:
  [[nodiscard]] std::string beside(std::string_view name) const { return join_path(folder_of(path_), name); }

  Result<void> read_kallsyms() {
    auto text = read_file(path_);
    if (!text) return fail("{}: {}", path_, text.error().message);
    text_ = Blob(std::move(*text));
    const std::string modules = read_file(beside("modules")).value_or("");
    listing_ = kallsyms::parse(text_.bytes().text(),
                               {kallsyms::parse_modules(modules), segments_of_kcore(beside("kcore"))});
    const std::string notes = read_file(is_live_ ? "/sys/kernel/notes" : beside("notes")).value_or("");
    build_id_ = elf::identity_of_raw_notes(Bytes(notes)).build_id;
    if (listing_.is_zeroed) {
      return fail(
          "{}: its addresses are hidden; {} as root, or after `sudo sysctl kernel.kptr_restrict=0 "
          "kernel.perf_event_paranoid=1`",
          path_, is_live_ ? "run this" : "copy it");
    }
    return listing_.functions.empty() ? fail("{}: it lists no function of a kernel", path_) : Result<void>();
  }

  // Checks the listing against the recording, and shifts it to the recording's addresses. Each boot puts the
  // kernel elsewhere, and its modules elsewhere again.
  Result<void> fit_to_recording() {
    if (!recorded_) {
      match_ = request_.from_other_boot ? Match::unverified : Match::id;
      return {};
    }
    const auto reference = listing_.section_markers.find(recorded_->symbol);
    const Agreement ids = compare_ids(recorded_->build_id, build_id_);
    const auto ends_text = [&](const auto& mark) {
      return mark.second - reference->second == recorded_->text.size();
    };
    const bool same_size = reference != listing_.section_markers.end() &&
                           std::ranges::any_of(listing_.section_markers, ends_text);
    const uint64_t shift =
        reference == listing_.section_markers.end() ? 0 : recorded_->text.begin - reference->second;
    // perf gives the size up to one of the section markers, unless it could not read them.
    const bool knows_size =
        recorded_->text.end.value != UINT64_MAX && listing_.section_markers.contains("_etext");
    if (ids == Agreement::mismatch || reference == listing_.section_markers.end() ||
        (ids != Agreement::match && knows_size && !same_size)) {
      build_id_.clear();
      return fail("{}: it is of another kernel than the recording; name a copy of that one's with --kallsyms",
                  path_);
    }
    match_ = same_size ? Match::evidence : Match::unverified;
    if (ids == Agreement::match) match_ = Match::id;
    if (shift == 0) return {};
    why_not_ = "kallsyms is of another boot, so it names only the kernel itself";
    std::erase_if(listing_.functions,
                  [](const ListedSymbol& symbol) { return symbol.module != kallsyms::kKernel; });
    for (ListedSymbol& symbol : listing_.functions) {
      symbol.range = {symbol.range.begin + shift, symbol.range.end + shift};
      symbol.module_base = symbol.module_base + shift;
    }
    for (auto& [name, address] : listing_.section_markers) address = address + shift;
    return {};
  }

  [[nodiscard]] std::vector<std::string> places_of_vmlinux(const std::string& id) const {
    utsname system = {};
    ::uname(&system);
    const SearchPath& search = modules_.search_path();
    std::vector<std::string> paths = search.files();
    for (const std::string& path : search.files_starting_with("vmlinux")) paths.push_back(path);
    paths.push_back(search.under_sysroot(
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))));
    for (const std::string_view pattern :
         {"/usr/lib/debug/boot/vmlinux-{}", "/usr/lib/debug/lib/modules/{}/vmlinux",
          "/lib/modules/{}/build/vmlinux", "/boot/vmlinux-{}"})
      paths.push_back(
          search.under_sysroot(fmt::format(fmt::runtime(pattern), static_cast<const char*>(system.release))));
    // A vmlinux is a gigabyte, so it is not downloaded unasked.
    if (const auto key = FileKey::of(FileKey::Kind::debuginfo, "vmlinux", id))
      paths.push_back(find_in_local_stores(*key, search).path);
    return paths;
  }

  // Returns whether functions from all over kallsyms start where the file has them.
  [[nodiscard]] bool agrees_with_listing(const PlacedModule& vmlinux) const {
    constexpr size_t kSamples = 16;
    const auto& functions = listing_.functions;
    for (size_t i = 0; i < functions.size(); i += (functions.size() / kSamples) + 1) {
      if (functions[i].module != kallsyms::kKernel) continue;
      const ModuleOffset offset = vmlinux.offset_of(functions[i].range.begin);
      const auto entry = vmlinux.open()->module->table().find(offset);
      if (entry ? entry->range.begin != offset && entry->range.size() < kPageSize
                : !vmlinux.holds(functions[i].range.begin))
        return false;
    }
    return true;
  }

  Result<void> place_vmlinux(AddressSpace& space) {
    const std::string id =
        request_.recorded && !request_.recorded->build_id.empty() ? request_.recorded->build_id : build_id_;
    if (!request_.vmlinux.empty()) {
      const auto placed = modules_.open(request_.vmlinux).and_then([&](const auto& module) {
        return place(module, id, space);
      });
      return placed ? placed : fail("{}: {}", request_.vmlinux, placed.error().message);
    }
    for (const std::string& path : id.size() < 4 ? std::vector<std::string>() : places_of_vmlinux(id)) {
      if (!is_file(path)) continue;
      const auto module = modules_.open(path, {"vmlinux", path});
      if (module && (*module)->image().identity().build_id == id && place(*module, id, space)) break;
    }
    return {};
  }

  Result<void> place(const std::shared_ptr<Module>& module, const std::string& id,
                     AddressSpace& space) const {
    const Agreement ids = compare_ids(id, module->image().identity().build_id);
    if (ids == Agreement::mismatch)
      return fail("it is another build: its id is {}, and the kernel's is {}",
                  module->image().identity().build_id, id);
    std::map<std::string_view, RuntimeAddress> references = listing_.section_markers;
    if (recorded_) references = {{recorded_->symbol, recorded_->text.begin}};
    for (const char* name : {"_text", "_stext"}) {
      const auto starts =
          references.contains(name) ? find_symbols(*module, name) : std::vector<ModuleOffset>();
      if (starts.size() != 1) continue;
      // The kernel's per-CPU variables are linked at zero, far below its code.
      const RuntimeAddress base = references.at(name) - starts.front().value;
      const Match match = ids == Agreement::match ? Match::id : std::max(match_, Match::evidence);
      PlacedModule placed({module->name(), RuntimeRange::of_size(base, module->image().layout().size),
                           Format::elf, module->path(), starts.front().value},
                          [module, match] { return OpenModule{module, match}; });
      if (ids != Agreement::match && !agrees_with_listing(placed))
        return fail("it is another build: its functions are not where {} has them", path_);
      space.add(std::move(placed));
      return {};
    }
    return fail("it cannot be placed: {}", references.empty() ? "nothing says where the kernel was loaded"
                                                              : "it has no symbol _text or _stext");
  }

  const KernelRequest& request_;
  ModuleCache& modules_;
  std::string path_;
  bool is_live_;
  std::optional<KernelRequest::Recorded> recorded_;  // Unless its addresses were hidden
  Blob text_;
  kallsyms::Listing listing_;
  std::string build_id_;
  Match match_ = Match::unverified;
  std::string why_not_ = path_ + " has no function there";
};

}  // namespace

Result<void> add_kernel(const KernelRequest& request, ModuleCache& modules, AddressSpace& space) {
  return KernelFinder(request, modules).add_to(space);
}

}  // namespace symres
