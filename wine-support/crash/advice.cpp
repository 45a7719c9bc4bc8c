#include "wine-support/crash/advice.hpp"

#include <algorithm>
#include <array>

#include "core/base/result.hpp"
#include "core/base/text.hpp"
#include "wine-support/crash/exception_codes.hpp"

namespace symres::wine {
namespace {

struct Redistributable {
  std::string_view files;  // Globs, without .dll
  std::string_view name;
  std::string_view verb;  // The source of the row: this verb of Winetricks installs those files
};

constexpr auto kRedistributables = std::to_array<Redistributable>({
    {"mfc140 mfc140u mfcm140* msvcp140 msvcp140_[12] msvcp140_atomic_wait msvcp140_codecvt_ids vcruntime140 "
     "vcruntime140_1 concrt140 vcamp140 vccorlib140 vcomp140",
     "Visual C++ 2015-2022 runtime", "vcrun2022"},
    {"mfc120 mfc120u msvc[pr]120 vcomp120", "Visual C++ 2013 runtime", "vcrun2013"},
    {"mfc110 mfc110u msvc[pr]110 vcomp110", "Visual C++ 2012 runtime", "vcrun2012"},
    {"mfc100 mfc100u msvc[pr]100 vcomp100", "Visual C++ 2010 runtime", "vcrun2010"},
    {"mfc90 mfc90u msvc[mpr]90 vcomp90", "Visual C++ 2008 runtime", "vcrun2008"},
    {"mfc80 mfc80u msvc[mpr]80", "Visual C++ 2005 runtime", "vcrun2005"},
    {"mfc71 msvc[pr]71", "Visual C++ 2003 runtime", "vcrun2003"},
    {"mfc42 mfc42u", "Visual C++ 6 runtime", "mfc42"},
    {"msvbvm60", "Visual Basic 6 runtime", "vb6run"},
    {"d3dx9_[234][0-9]", "DirectX runtime", "d3dx9"},
    {"physxloader", "PhysX runtime", "physx"},
    {"openal32", "OpenAL runtime", "openal"},
});

std::string advice_on_missing(std::string_view file) {
  const std::string name = to_lower(without_extension(file));
  const auto matches = [&](std::string_view globs) {
    return std::ranges::any_of(split(globs, " "),
                               [&](std::string_view glob) { return matches_glob(std::string(glob), name); });
  };
  for (const Redistributable& each : kRedistributables) {
    if (matches(each.files))
      return fmt::format("{} is part of the {}, which Winetricks calls {}.", file, each.name, each.verb);
  }
  // Microsoft's manual of the C runtime lists its debug libraries, and says that they may not be
  // redistributed.
  if (matches("ucrtbased msvc[pr]*0d vcruntime140d vcruntime140_1d mfc*0d mfc*0ud"))
    return fmt::format("{} is a debug runtime, which comes only with Visual Studio.", file);
  // GCC's manual describes these under -static-libgcc and -static-libstdc++.
  if (matches("libstdc++-6 libgcc_s_* libwinpthread-1"))
    return fmt::format("{} is part of MinGW's runtime, which a program has to bring along.", file);
  return "";
}

}  // namespace

std::string advice_on(const CrashCause& cause) {
  if (const auto* exception = std::get_if<cause::Exception>(&cause);
      exception != nullptr && exception->code == kDelayedDllMissing)
    return "For the name of the DLL, ask for the output of `symres run`.";
  const auto* missing = std::get_if<cause::MissingModule>(&cause);
  return missing != nullptr ? advice_on_missing(missing->name) : "";
}

}  // namespace symres::wine
