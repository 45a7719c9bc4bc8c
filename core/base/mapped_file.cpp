#include "core/base/mapped_file.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace symres {
namespace {

// Lists the open mappings. The signal handler may take the lock, since no thread touches a mapping while it
// holds it.
struct Mappings {
  std::mutex lock;
  std::set<MappedFile*> all;
  struct sigaction earlier_action = {};
};

Mappings& open_mappings();

void on_lost_page(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  Mappings& mappings = open_mappings();
  const std::scoped_lock guard(mappings.lock);
  for (MappedFile* file : mappings.all) {
    if (fault->si_code > 0 && file->fill_with_zeros_from(static_cast<const char*>(fault->si_addr))) return;
  }
  ::sigaction(SIGBUS, &mappings.earlier_action, nullptr);
  static_cast<void>(::raise(SIGBUS));
}

Mappings& open_mappings() {
  static Mappings* const kMappings = [] {
    auto* mappings = new Mappings;  // It has to outlive every static Blob.
    struct sigaction action = {};
    action.sa_sigaction = on_lost_page;
    action.sa_flags = SA_SIGINFO;
    ::sigaction(SIGBUS, &action, &mappings->earlier_action);
    return mappings;
  }();
  return *kMappings;
}

// Returns how long to wait until a write to the file must change its stamp. File times advance with the
// kernel's tick, or on FAT every two seconds.
std::chrono::nanoseconds time_until_stamp_is_reliable(const struct stat& status) {
  using namespace std::chrono_literals;
  const auto changed =
      std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - changed;
  const std::chrono::nanoseconds tick = status.st_ctim.tv_nsec == 0 ? 2000ms : 20ms;
  // A server's clock may be ahead of ours.
  return age < -tick ? 0ns : tick - age;
}

}  // namespace

std::shared_ptr<MappedFile> MappedFile::map(const FileDescriptor& file, const struct stat& status,
                                            std::string path) {
  const auto size = static_cast<size_t>(status.st_size);
  const void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) return nullptr;
  return std::make_shared<MappedFile>(Bytes({static_cast<const char*>(address), size}), status,
                                      std::move(path));
}

MappedFile::MappedFile(Bytes bytes, const struct stat& status, std::string path)
    : bytes_(bytes),
      status_(status),
      path_(std::move(path)),
      stamp_(stamp_of(status)),
      has_reliable_stamp_(time_until_stamp_is_reliable(status).count() <= 0) {
  const std::scoped_lock guard(open_mappings().lock);
  open_mappings().all.insert(this);
}

MappedFile::~MappedFile() {
  const std::scoped_lock guard(open_mappings().lock);
  open_mappings().all.erase(this);
  ::munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

bool MappedFile::has_changed() const {
  struct stat now = {};
  const bool is_same_file =
      ::stat(path_.c_str(), &now) == 0 && now.st_dev == status_.st_dev && now.st_ino == status_.st_ino;
  return has_lost_pages_ ||
         (is_same_file && (now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
                           now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec));
}

bool MappedFile::fill_with_zeros_from(const char* address) {
  const uint64_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes_.data());
  if (offset >= bytes_.size()) return false;
  const Bytes lost = bytes_.slice(align_down(offset, static_cast<uint64_t>(::getpagesize())));
  has_lost_pages_ = true;
  return ::mmap(const_cast<uint8_t*>(lost.data()), lost.size(), PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void MappedFile::wait_for_reliable_stamp() const {
  if (!has_reliable_stamp_) std::this_thread::sleep_for(time_until_stamp_is_reliable(status_));
  has_reliable_stamp_ = true;
}

void release_idle_pages() {
  const std::scoped_lock guard(open_mappings().lock);
  for (const MappedFile* file : open_mappings().all)
    ::madvise(const_cast<uint8_t*>(file->bytes().data()), file->bytes().size(), MADV_DONTNEED);
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

}  // namespace symres
