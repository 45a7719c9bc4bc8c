#include "core/net/debuginfod.hpp"

#include <elfutils/debuginfod.h>
#include <sys/stat.h>

#include <system_error>

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/net/libraries.hpp"

namespace symres::net::debuginfod {
namespace {

struct Debuginfod {
  SharedLibrary library = open_debuginfod();
  decltype(&debuginfod_begin) begin = library.find<decltype(debuginfod_begin)>("debuginfod_begin");
  decltype(&debuginfod_end) end = library.find<decltype(debuginfod_end)>("debuginfod_end");
  decltype(&debuginfod_find_debuginfo) find_debuginfo =
      library.find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  decltype(&debuginfod_find_executable) find_executable =
      library.find<decltype(debuginfod_find_executable)>("debuginfod_find_executable");
  decltype(&debuginfod_set_progressfn) set_progress =
      library.find<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn");
};

thread_local Transfer* current_transfer = nullptr;

int follow_progress(debuginfod_client* /*client*/, long received, long total) {
  return current_transfer->report_progress(std::max(received, 0L), std::max(total, 0L)) ? 0 : 1;
}

}  // namespace

std::string cached_path(const std::string& build_id, Artifact artifact) {
  std::string folder = environment("DEBUGINFOD_CACHE_PATH");
  const std::string legacy = environment("HOME") + "/.debuginfod_client_cache";
  const std::string base = environment("XDG_CACHE_HOME");
  if (folder.empty())
    folder = is_folder(legacy)
                 ? legacy
                 : join_path(base.empty() ? environment("HOME") + "/.cache" : base, "debuginfod_client");
  return fmt::format("{}/{}/{}", folder, build_id,
                     artifact == Artifact::debuginfo ? "debuginfo" : "executable");
}

bool is_known_to_be_missing(const std::string& build_id, Artifact artifact) {
  constexpr time_t kRemembered = 600;  // The library's default
  struct stat status = {};
  return ::stat(cached_path(build_id, artifact).c_str(), &status) == 0 && status.st_size == 0 &&
         ::time(nullptr) - status.st_mtime < kRemembered;
}

Reply fetch(const std::string& build_id, Artifact artifact, Transfer& transfer, std::string& path) {
  using enum Reply::Status;
  static const Debuginfod kLibrary;
  if (!kLibrary.library.has_all_symbols()) return {failed, "libdebuginfod is not installed"};
  const std::unique_ptr<debuginfod_client, decltype(kLibrary.end)> client(kLibrary.begin(), kLibrary.end);
  if (!client) return {failed, "its client could not be started"};
  current_transfer = &transfer;
  kLibrary.set_progress(client.get(), follow_progress);
  char* found = nullptr;
  const auto find = artifact == Artifact::debuginfo ? kLibrary.find_debuginfo : kLibrary.find_executable;
  const int result = find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &found);
  const std::unique_ptr<char, decltype(&std::free)> owned(found, &std::free);
  if (result >= 0) {
    const FileDescriptor opened(result);
    path = found;
    return {received};
  }
  if (!transfer.cancellation())
    return result == -ENOENT ? Reply{not_found} : Reply{failed, std::generic_category().message(-result)};
  // The library remembers a request that we cancelled as a miss.
  static_cast<void>(std::remove(cached_path(build_id, artifact).c_str()));
  return *transfer.cancellation();
}

}  // namespace symres::net::debuginfod
