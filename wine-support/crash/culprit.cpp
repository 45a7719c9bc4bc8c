#include "wine-support/crash/culprit.hpp"

#include "core/base/text.hpp"

namespace symres::wine {
namespace {

constexpr std::string_view kRuntimeModules =
    "msvcr*.dll msvcp*.dll ucrtbase*.dll vcruntime*.dll concrt*.dll libstdc++* libc++* libgcc_s* libssp* "
    "libunwind* libwinpthread* libc.so* libc-2.* libpthread* clang_rt.* libclang_rt.* lib[atl]san.so* "
    "libubsan.so*";
constexpr std::string_view kSystemModules =
    "ntdll.dll ntdll.so kernel32.dll kernelbase.dll wow64*.dll [[]vdso] linux-gate* libsymres-*";
// These are the functions by which a runtime that is linked into a program throws, reports or aborts.
constexpr std::string_view kRuntimeFunctions =
    "abort _assert _wassert common_assert* __mingw_assert* _purecall _amsg_exit _invalid_parameter* "
    "_invoke_watson terminate __std_terminate std::terminate std::rethrow_exception std::__throw_* "
    "std::_X* __cxa_* __cxxabiv1::* __gnu_cxx::__verbose_terminate_handler _Unwind_* __gxx_personality_* "
    "_GCC_specific_handler _CxxThrowException __CxxFrameHandler* __report_* __security_check_cookie "
    "__stack_chk_fail __chk_fail __chkstk* ___chkstk* _chkstk _alloca_probe* std::panicking::* "
    "core::panicking::* std::process::abort std::sys::* panic_abort::* rust_panic __rust_start_panic "
    "rust_begin_unwind __asan_* __asan::* __sanitizer* __interceptor_* __delayLoadHelper2*";
// These are the file names of DXVK, vkd3d and vkd3d-proton.
constexpr std::string_view kTranslationModules =
    "d3d8.dll d3d9.dll d3d10*.dll d3d11.dll d3d12*.dll dxgi.dll libvkd3d* libdxvk*";
// These are the file names of Mesa's drivers, and of NVIDIA's, AMD's and Intel's on Linux and on Windows.
constexpr std::string_view kDriverModules =
    "libvulkan_* *_dri.so libgallium* libglx_* libegl_* libnvidia-* libcuda.so* amdvlk* libdrm* nvwgf2um* "
    "nvoglv* nvd3dum* atio6axx.dll atioglxx.dll atidxx* amdxx* amdxc* igd1*um* ig*icd*";

Culprit::Kind kind_of(const ReportFrame& frame) {
  using enum Culprit::Kind;
  const std::string& module = frame.location().module;
  if (module.empty()) return unknown;
  if (frame.is_in_wine) return wine;
  const Culprit::Kind kind = kind_of_module(module);
  if (kind != unknown || !frame.is_in_program) return kind;
  return *frame.is_in_program ? program : library;
}

}  // namespace

bool is_module_among(std::string_view module, std::string_view globs) {
  // Many logs leave the extension out.
  const std::string name =
      to_lower(module) + (module.find_first_of(".[") == std::string_view::npos ? ".dll" : "");
  // A debugger asks this of every module at every stop, so the text before any wildcard is compared first.
  for (std::string_view glob = take_word(globs); !glob.empty(); glob = take_word(globs)) {
    if (name.starts_with(glob.substr(0, glob.find_first_of("*["))) && matches_glob(std::string(glob), name))
      return true;
  }
  return false;
}

Culprit::Kind kind_of_module(std::string_view name) {
  using enum Culprit::Kind;
  if (is_module_among(name, kTranslationModules)) return translation;
  if (is_module_among(name, kDriverModules)) return driver;
  if (is_module_among(name, "*.exe")) return program;
  return contains(to_lower(name), ".dll") || contains(name, ".so") ? library : unknown;
}

bool is_runtime_module(std::string_view name) { return is_module_among(name, kRuntimeModules); }

bool is_system_module(std::string_view name) { return is_module_among(name, kSystemModules); }

bool is_name_among(std::string_view name, std::string_view names) {
  // A compiler adds a suffix such as .cold to the parts of a function.
  name = name.substr(0, name.find_first_of("(. "));
  for (std::string_view each = take_word(names); !each.empty(); each = take_word(names)) {
    if (each.ends_with('*') ? name.starts_with(each.substr(0, each.size() - 1)) : name == each) return true;
  }
  return false;
}

bool is_function_among(const Location& location, std::string_view names) {
  const auto is_wanted = [&](std::string_view name) { return is_name_among(name, names); };
  return location.has_name() &&
         (is_wanted(location.symbol->name) || std::ranges::any_of(location.symbol->aliases, is_wanted));
}

bool passes_failure_on(const Location& location) {
  return is_system_module(location.module) || is_runtime_module(location.module) ||
         is_function_among(location, kRuntimeFunctions);
}

std::optional<size_t> first_own_frame(std::span<const ReportFrame> frames) {
  for (size_t i = 0; i < frames.size(); ++i) {
    // A call through a null pointer leaves a frame that is in no code. Its caller is at fault.
    const bool is_stray = i == 0 && frames.size() > 1 && frames[i].location().module.empty() &&
                          frames[i].location().address &&
                          frames[i].location().address->value < kImageAlignment;
    if (!is_stray && !passes_failure_on(frames[i].location())) return i;
  }
  return std::nullopt;
}

std::optional<Culprit> find_culprit(const CrashReport& report) {
  if (const auto* missing = std::get_if<cause::Unimplemented>(&report.cause))
    return Culprit{missing->module, Culprit::Kind::wine, "Wine's version of it lacks the function"};
  if (const auto* missing = std::get_if<cause::MissingModule>(&report.cause))
    return Culprit{
        missing->name, Culprit::Kind::library,
        missing->is_unusable ? "the loader could not use its file" : "the loader has not found it"};
  if (const auto* failed = std::get_if<cause::ModuleInit>(&report.cause);
      failed != nullptr && !failed->name.empty())
    return Culprit{failed->name, Culprit::Kind::library, "its entry point has failed"};
  if (report.cause_word() == "handled-faults" || report.threads.front().lacks_inner_frames)
    return std::nullopt;
  if (const auto& caller = report.threads.front().stray_caller;
      caller && !passes_failure_on(caller->location()))
    return Culprit{caller->location().module, kind_of(*caller),
                   "the address on top of the stack says that it made the call"};
  const std::vector<ReportFrame>& frames = report.threads.front().frames;
  const auto own = first_own_frame(frames);
  if (!own) return std::nullopt;
  return Culprit{frames[*own].location().module, kind_of(frames[*own]),
                 *own == 0
                     ? "it has the innermost frame"
                     : fmt::format("it has frame #{}, and the frames before only pass the failure on", *own)};
}

std::string_view word_for(Culprit::Kind kind) {
  constexpr std::array kWords = {"program", "library", "wine", "translation", "driver", "unknown"};
  return kWords[static_cast<size_t>(kind)];
}

}  // namespace symres::wine
