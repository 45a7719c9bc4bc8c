#include "core/input/byte_source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace symres {

DescriptorSource::DescriptorSource(FileDescriptor descriptor)
    : descriptor_(std::move(descriptor)),
      buffer_(std::make_unique_for_overwrite<decltype(buffer_)::element_type>()) {
  struct stat status = {};
  if (::fstat(descriptor_.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    size_ = status.st_size;
    modified_ = status.st_mtim.tv_sec;
  }
}

Result<std::string_view> DescriptorSource::next() {
  while (true) {
    const ssize_t count = ::read(descriptor_.get(), buffer_->data(), buffer_->size());
    if (count >= 0) {
      position_ += count;
      return std::string_view(buffer_->data(), count);
    }
    if (errno == EAGAIN) is_ready(std::chrono::hours(1));
    if (errno != EINTR && errno != EAGAIN) return fail("{}", system_error_text());
  }
}

bool DescriptorSource::is_ready(std::chrono::milliseconds timeout) {
  pollfd waiting{.fd = descriptor_.get(), .events = POLLIN};
  return size_ != 0 || ::poll(&waiting, 1, static_cast<int>(timeout.count())) > 0;
}

Result<std::unique_ptr<DescriptorSource>> open_source(const std::string& path) {
  if (path != "-" && is_folder(path)) return fail("it is a folder, not a file");
  FileDescriptor descriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!descriptor) return fail("{}", system_error_text());
  return std::make_unique<DescriptorSource>(std::move(descriptor));
}

}  // namespace symres
