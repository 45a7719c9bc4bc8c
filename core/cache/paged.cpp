#include "core/cache/paged.hpp"

#include <llvm/Support/xxhash.h>

#include "core/cache/cache.hpp"

// An entry is a first page with the heading and the size of the contents, the contents in whole pages, and
// their checksums.
namespace symres::cache {
namespace {

constexpr uint64_t kPage = PageChecks::kPageSize;

std::string heading_for(std::string_view key) { return "symres paged 1 " + digest(key) + "\n"; }

uint64_t hash_of(Bytes bytes) { return llvm::xxh3_64bits({bytes.data(), bytes.size()}); }

// Returns a page's checksum. It depends on the page's number and the key, so an intact page from elsewhere
// does not pass.
uint64_t checksum_of(Bytes page, uint64_t number, uint64_t salt) { return hash_of(page) + salt + number; }

class SavedChecks final : public PageChecks {
 public:
  SavedChecks(Bytes contents, Bytes checksums, uint64_t salt)
      : PageChecks(contents), checksums_(checksums, nullptr), salt_(salt) {}

 private:
  [[nodiscard]] bool checksum_matches(size_t page, Bytes contents) const override {
    return checksums_[page] == checksum_of(contents, page, salt_);
  }

  PackedArray<uint64_t> checksums_;
  uint64_t salt_;
};

std::string_view bytes_of(std::span<const uint64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace

Result<std::string> store_paged(const std::string& name, std::string_view key,
                                const std::vector<std::string_view>& pieces) {
  constexpr uint64_t kBufferSize = 256 * kPage;
  auto draft = Draft::start();
  if (!draft) return failure_of(draft);
  uint64_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  size = align_up(size, kPage);
  std::string buffer = heading_for(key);
  const uint64_t salt = hash_of(Bytes(buffer));
  buffer.append(bytes_of({&size, 1})).resize(kPage);
  Result<void> written = draft->write(buffer);
  buffer.clear();

  std::vector<uint64_t> checksums;
  const auto write_pages = [&] {
    buffer.resize(align_up(buffer.size(), kPage));
    for (uint64_t at = 0; at < buffer.size(); at += kPage)
      checksums.push_back(checksum_of(Bytes(buffer).slice(at, kPage), checksums.size(), salt));
    if (written) written = draft->write(buffer);
    buffer.clear();
  };
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, kBufferSize - buffer.size());
      piece.remove_prefix(part.size());
      if (buffer.append(part).size() == kBufferSize) write_pages();
    }
  }
  write_pages();
  return written.and_then([&] { return draft->write(bytes_of(checksums)); }).and_then([&] {
    return draft->publish(name);
  });
}

std::optional<Packed> read_paged(const Blob& file, std::string_view key) {
  const std::string heading = heading_for(key);
  if (!file.bytes().starts_with(heading)) return std::nullopt;
  const uint64_t size = file.bytes().record<uint64_t>(heading.size()).value_or(0);
  if (!file.bytes().holds(kPage, size) ||
      file.bytes().size() != kPage + size + (size / kPage * sizeof(uint64_t)))
    return Packed();
  const Blob contents = file.part(kPage, size);
  return Packed{contents, std::make_shared<SavedChecks>(contents.bytes(), file.bytes().slice(kPage + size),
                                                        hash_of(Bytes(heading)))};
}

std::optional<Paged> find_paged(const std::string& name, std::string_view key) {
  const auto path = find(name);
  const auto contents = path ? read_paged(Blob::map(*path).value_or(Blob()), key) : std::nullopt;
  return contents ? std::optional(Paged{*path, *contents}) : std::nullopt;
}

}  // namespace symres::cache
