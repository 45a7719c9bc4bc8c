#include "core/cache/cache.hpp"

#include <fcntl.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.hpp"

namespace symres::cache {
namespace {

constexpr uint64_t kChecksumSize = 32;
constexpr std::string_view kGrowthMarker = "grown";

// Returns the private folder under $TMPDIR that stands in for the cache. The result is empty unless the
// folder is ours alone, since others could plant files in it.
std::string fallback_root(bool create) {
  const std::string folder = environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR");
  const std::string path = fmt::format("{}/symres-{}-{}", folder, ::geteuid(), digest(root()).substr(0, 8));
  if (create) ::mkdir(path.c_str(), 0700);
  struct stat status = {};
  const bool is_ours = ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                       status.st_uid == ::geteuid() && (status.st_mode & 077) == 0;
  return is_ours ? path : "";
}

constexpr std::string_view kDraftStart = "drafts/symres-draft-";
constexpr std::string_view kTemporarySuffix = "~draft";
constexpr size_t kNameChecksumSize = 9;

// Returns where in a path the name's checksum goes. The debugger shows a file's own name, so the checksum
// goes on its folder if it has one to itself.
size_t checksum_position(std::string_view path) {
  return path.find('/') == path.rfind('/') ? path.size() : path.rfind('/');
}

std::string file_for(std::string name) {
  const std::string check = "." + digest(name).substr(0, kNameChecksumSize - 1);
  return name.insert(checksum_position(name), check);
}

void make_folders(std::string_view path) {
  std::error_code ignored;  // The code that uses the folder reports any error.
  std::filesystem::create_directories(path, ignored);
}

}  // namespace

std::string root() {
  std::string path = environment("SYMRES_CACHE");
  const std::string base = environment("XDG_CACHE_HOME");
  if (path.empty())
    path = join_path(base.starts_with('/') ? base : environment("HOME") + "/.cache", "symres");
  return path.starts_with('/') ? path : join_path(real_path("."), path);
}

std::vector<std::string> roots() {
  const std::string fallback = fallback_root(false);
  return fallback.empty() ? std::vector{root()} : std::vector{root(), fallback};
}

bool take_growth_marker() {
  return std::ranges::count_if(roots(), [](const std::string& top) {
           return ::rmdir(join_path(top, kGrowthMarker).c_str()) == 0;
         }) != 0;
}

std::string safe_name(std::string_view name) {
  constexpr size_t kLongestName = 120;
  std::string safe(name.substr(name.size() - std::min(name.size(), kLongestName)));
  for (char& letter : safe) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && !contains("._+-", {&letter, 1}))
      letter = '_';
  }
  return safe.empty() || safe.starts_with('.') ? "_" + safe : safe;
}

std::string digest(std::string_view bytes) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits({Bytes(bytes).data(), bytes.size()});
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> find(const std::string& name) {
  std::string path;
  for (const std::string& top : roots()) {
    if (path.empty() && is_file(join_path(top, file_for(name)))) path = join_path(top, file_for(name));
  }
  if (path.empty()) return std::nullopt;
  // Updates only the access time, because debuggers read a file again when its modification time moves.
  const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
  return path;
}

std::optional<std::string> name_of_file(std::string_view relative_path) {
  std::string name(relative_path.substr(0, relative_path.rfind(kTemporarySuffix)));
  if (name.starts_with(kDraftStart)) return name;
  const size_t end = checksum_position(name);
  if (end < kNameChecksumSize) return std::nullopt;
  name.erase(end - kNameChecksumSize, kNameChecksumSize);
  return relative_path.starts_with(file_for(name)) ? std::optional(name) : std::nullopt;
}

void discard(const std::string& path) {
  for (const std::string& top : roots()) {
    const std::string start = join_path(top, "");
    if (path.starts_with(start) && name_of_file(std::string_view(path).substr(start.size())))
      ::unlink(path.c_str());
  }
}

Result<Draft> Draft::start_in(const std::string& folder) {
  Draft draft;
  draft.root_ = folder;
  make_folders(folder);
  draft.file_ = FileDescriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0644));
  if (!draft.file_) {
    make_folders(folder + "/drafts");
    draft.temporary_ = join_path(folder, kDraftStart) + "XXXXXX";
    draft.file_ = FileDescriptor(::mkostemp(draft.temporary_.data(), O_CLOEXEC));
  }
  if (!draft.file_) return fail("{}: {}", folder, system_error_text());
  return draft;
}

Result<Draft> Draft::start(const std::string& store) {
  if (!store.empty()) {
    if (auto in_store = start_in(store)) {
      in_store->is_in_store_ = true;
      return in_store;
    }
  }
  auto draft = start_in(root());
  const std::string fallback = draft ? "" : fallback_root(true);
  return fallback.empty() ? std::move(draft) : start_in(fallback);
}

Draft::~Draft() {
  if (file_ && !temporary_.empty()) ::unlink(temporary_.c_str());
}

std::string Draft::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

Result<void> Draft::write(std::string_view bytes) {
  const off_t before = ::lseek(file_.get(), 0, SEEK_CUR);
  if (write_all(file_.get(), bytes)) return {};
  auto failure = fail("{}: {}", root_, system_error_text());
  const std::string fallback = fallback_root(true);
  if (fallback.empty() || fallback == root_) return failure;
  auto moved = start_in(fallback);
  const Blob written = Blob::map(path()).value_or(Blob());
  const Bytes kept = written.bytes().slice(0, before);
  if (!moved || std::cmp_not_equal(kept.size(), before) || !write_all(moved->file_.get(), kept.text()) ||
      !write_all(moved->file_.get(), bytes))
    return failure;
  std::swap(*this, *moved);
  return {};
}

Result<std::string> Draft::publish(const std::string& name) {
  std::string target = join_path(root_, is_in_store_ ? name : file_for(name));
  make_folders(folder_of(target));
  // linkat() cannot replace a file, so a nameless file gets a temporary name first and is then renamed.
  const std::string temporary_name =
      temporary_.empty() ? fmt::format("{}{}.{}.{}", target, kTemporarySuffix, ::getpid(), file_.get())
                         : temporary_;
  const bool is_named = !temporary_.empty() || ::linkat(AT_FDCWD, path().c_str(), AT_FDCWD,
                                                        temporary_name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!is_in_store_) ::mkdir(join_path(root_, kGrowthMarker).c_str(), 0755);
  if (is_named && ::rename(temporary_name.c_str(), target.c_str()) == 0) return target;
  auto failure = fail("{}: {}", target, system_error_text());
  if (is_named) ::unlink(temporary_name.c_str());
  return failure;
}

namespace {

// Hashes a block at a time, so that the result does not depend on how the bytes are split into runs.
std::string checksum_of(std::span<const std::string_view> runs) {
  constexpr size_t kBlockSize = 0x40000;
  std::string digests;
  std::string partial;
  for (std::string_view run : runs) {
    while (partial.size() + run.size() >= kBlockSize) {
      const std::string_view head = run.substr(0, kBlockSize - partial.size());
      digests += digest(partial.empty() ? head : partial.append(head));
      run.remove_prefix(head.size());
      partial.clear();
    }
    partial += run;
  }
  return digest(digests + partial);
}

}  // namespace

Result<std::string> store_checksummed(const std::string& name, std::span<const std::string_view> runs) {
  auto draft = Draft::start();
  if (!draft) return failure_of(draft);
  for (const std::string_view run : runs) {
    if (const auto written = draft->write(run); !written) return failure_of(written);
  }
  return draft->write(checksum_of(runs)).and_then([&] { return draft->publish(name); });
}

std::optional<ChecksummedEntry> find_checksummed(const std::string& name) {
  const auto path = find(name);
  const Blob file = path ? Blob::map(*path).value_or(Blob()) : Blob();
  if (file.bytes().size() < kChecksumSize) return std::nullopt;
  const Bytes contents = file.bytes().slice(0, file.bytes().size() - kChecksumSize);
  if (checksum_of(std::array{contents.text()}) != file.bytes().slice(contents.size()).text())
    return std::nullopt;
  return ChecksummedEntry{*path, file.part(0, contents.size())};
}

}  // namespace symres::cache
