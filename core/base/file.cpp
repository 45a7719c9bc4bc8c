#include "core/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <system_error>

#include "core/base/mapped_file.hpp"
#include "core/base/text.hpp"

namespace symres {
namespace {

constexpr size_t kMaxUnmappedFileSize = size_t{256} << 20;

// Opening a FIFO blocks and opening a device can act on it, so the type is checked first.
Result<FileDescriptor> open_regular_file(const std::string& path) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0) return fail("{}", system_error_text());
  if (S_ISDIR(status.st_mode)) return fail("it is a folder, not a file");
  if (!S_ISREG(status.st_mode)) return fail("it is not a regular file");
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return fail("{}", system_error_text());
  return file;
}

Result<std::string> read_to_end(const FileDescriptor& file) {
  std::string content;
  std::array<char, 16384> chunk = {};
  struct stat status = {};
  const uint64_t size = ::fstat(file.get(), &status) == 0 ? status.st_size : 0;
  if (size <= kMaxUnmappedFileSize) content.reserve(size);
  while (std::max<uint64_t>(size, content.size()) <= kMaxUnmappedFileSize) {
    const ssize_t count = ::read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count > 0) content.append(chunk.data(), static_cast<size_t>(count));
    if (count < 0 && errno != EINTR) return fail("{}", system_error_text());
  }
  return fail("it is larger than {} MiB, the limit for this kind of file", kMaxUnmappedFileSize >> 20);
}

mode_t file_type(const std::string& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

Blob::Blob(std::string buffer) {
  auto owned = std::make_shared<const std::string>(std::move(buffer));
  bytes_ = Bytes(*owned);
  owner_ = std::move(owned);
}

Blob Blob::of_zeros(uint64_t size, const std::function<void(std::span<char>)>& fill) {
  Blob blob;
  const std::shared_ptr<char> zeros(static_cast<char*>(std::calloc(size, 1)), std::free);
  if (!zeros) return blob;
  fill({zeros.get(), size});
  blob.bytes_ = Bytes({zeros.get(), size});
  blob.owner_ = zeros;
  return blob;
}

Result<Blob> Blob::map(const std::string& path) {
  const auto file = open_regular_file(path);
  if (!file) return failure_of(file);
  struct stat status = {};
  if (::fstat(file->get(), &status) != 0) return fail("{}", system_error_text());
  if (status.st_size == 0) return Blob();
  auto mapping = MappedFile::map(*file, status, path);
  if (!mapping) {  // Files of /sys can only be read.
    return read_to_end(*file).map([](std::string content) { return Blob(std::move(content)); });
  }
  Blob blob;
  blob.bytes_ = mapping->bytes();
  blob.mapping_ = mapping.get();
  blob.owner_ = std::move(mapping);
  return blob;
}

Result<std::string> read_file(const std::string& path) {
  return open_regular_file(path).and_then(read_to_end);
}

std::string describe_truncation(uint64_t size, uint64_t expected_size, std::string_view what_is_lost) {
  return fmt::format("it is truncated: it has {} bytes of at least {}, so {} may be missing", size,
                     expected_size, what_is_lost);
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

std::string system_error_text() { return std::generic_category().message(errno); }

bool path_exists(const std::string& path) { return file_type(path) != 0; }
bool is_file(const std::string& path) { return file_type(path) == S_IFREG; }
bool is_folder(const std::string& path) { return file_type(path) == S_IFDIR; }

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat first = {};
  struct stat second = {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved = {};
  return ::realpath(path.c_str(), resolved.data()) == nullptr ? path : resolved.data();
}

std::string file_stamp(const std::string& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 ? stamp_of(status) : "";
}

std::string stamp_of(const struct stat& status) {
  return fmt::format("{}:{}:{}:{}.{}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

bool has_changed_since(const std::string& path, std::time_t time) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) != 0 || status.st_ctim.tv_sec > time;
}

std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/")) return is_file(name) ? std::optional(name) : std::nullopt;
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ":")) {
    if (is_file(join_path(folder, name))) return join_path(folder, name);
  }
  return std::nullopt;
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path.empty() ? "." : path, error), end; entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace symres
