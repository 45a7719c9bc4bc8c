#pragma once

#include <span>
#include <vector>

#include "core/base/file.hpp"
#include "core/base/limits.hpp"

// This header defines flat arrays that are used in place, whether they were just built or are mapped from the
// cache. Any bytes at all are safe to read through these views.
namespace symres {

// Verifies the checksums of mapped bytes a page at a time, so that only what is read is ever checked.
class PageChecks {
 public:
  static constexpr size_t kPageSize = 1024;

  explicit PageChecks(Bytes covered) : covered_(covered), verified_((covered.size() / kPageSize) + 1) {}
  PageChecks(const PageChecks&) = delete;
  PageChecks& operator=(const PageChecks&) = delete;
  virtual ~PageChecks() = default;

  // Verifies the pages that a range touches, each only once, and returns whether all match their checksums.
  bool verify(const char* start, size_t size) {
    const auto first = static_cast<size_t>(start - covered_.text().data());
    for (size_t page = first / kPageSize; page * kPageSize < first + size; ++page) {
      if (verified_[page] == 0 && !check(page)) return false;
    }
    return true;
  }
  // Returns whether any checksum has failed. If so, some reads have given zeros.
  [[nodiscard]] bool has_failed() const { return failed_; }

 protected:
  [[nodiscard]] virtual bool checksum_matches(size_t page, Bytes contents) const = 0;

 private:
  bool check(size_t page) {
    failed_ = failed_ || !checksum_matches(page, covered_.slice(page * kPageSize, kPageSize));
    verified_[page] = failed_ ? 0 : 1;
    return !failed_;
  }

  Bytes covered_;
  std::vector<uint8_t> verified_;
  bool failed_ = false;
};

// Gives bounds-checked access to an array in packed bytes, and verifies pages as they are read.
template <typename T>
class PackedArray {
  static_assert(std::has_unique_object_representations_v<T>, "padding would make equal tables differ");

 public:
  PackedArray() = default;
  PackedArray(Bytes bytes, PageChecks* checks)
      : data_(bytes.text().data()), size_(bytes.size() / sizeof(T)), checks_(checks) {}

  [[nodiscard]] size_t size() const { return size_; }

  // Returns an item, or a default value if there is no such item or its page fails verification.
  T operator[](size_t index) const {
    T item{};
    if (index < size_ && (checks_ == nullptr || verify(data_ + (index * sizeof(T)), sizeof(T))))
      std::memcpy(&item, data_ + (index * sizeof(T)), sizeof(T));
    return item;
  }

  // Returns how many leading items satisfy `before`. The binary search is branch-free, because look-ups come
  // in no order.
  template <typename Before>
  [[nodiscard]] size_t count_while(Before before) const {
    if (size_ == 0) return 0;
    const auto search = [&](auto item) {
      size_t first = 0;
      for (size_t rest = size_; rest > 1; rest -= rest / 2)
        first += before(item(first + (rest / 2))) ? rest / 2 : 0;
      return first + (before(item(first)) ? 1 : 0);
    };
    if (checks_ != nullptr) return search([this](size_t index) { return (*this)[index]; });
    return search([data = data_](size_t index) {
      T item;
      std::memcpy(&item, data + (index * sizeof(T)), sizeof(T));
      return item;
    });
  }

  // Prefetches `count` items from `first` into the CPU's cache, for look-ups that come in order.
  void prefetch(size_t first, size_t count) const {
    constexpr size_t kCacheLine = 64;
    for (size_t at = first * sizeof(T); at < std::min(first + count, size_) * sizeof(T); at += kCacheLine)
      __builtin_prefetch(data_ + at);
  }

  [[nodiscard]] std::string_view bytes(uint64_t offset, uint64_t size) const {
    const std::string_view part = Bytes({data_, size_ * sizeof(T)}).slice(offset, size).text();
    return part.empty() || checks_ == nullptr || verify(part.data(), part.size()) ? part : "";
  }

 private:
  // Verifies the pages of a range. Once the array has been read often, it verifies the whole array and stops
  // checking.
  [[gnu::noinline]] bool verify(const char* start, size_t size) const {
    constexpr size_t kReadsPerPage = 16;
    if (++reads_ <= kReadsPerPage * (1 + (size_ * sizeof(T) / PageChecks::kPageSize)))
      return checks_->verify(start, size);
    if (checks_->verify(data_, size_ * sizeof(T))) checks_ = nullptr;
    return checks_ == nullptr;
  }

  const char* data_ = nullptr;
  size_t size_ = 0;
  mutable PageChecks* checks_ = nullptr;
  mutable size_t reads_ = 0;
};

// Refers to a string in an array of characters.
struct PackedText {
  uint32_t offset = 0;
  uint32_t size = 0;

  [[nodiscard]] std::string_view in(const PackedArray<char>& characters) const {
    return size <= limits::kLongestName ? characters.bytes(offset, size) : "";
  }
};

// Gathers the strings for an array of characters, without copying them yet.
class TextPacker {
 public:
  // Adds a string and returns its place. A string past the limits is left out whole, since a part of it would
  // be a wrong name.
  PackedText add(std::string_view text) {
    if (text.empty() || text.size() > limits::kLongestName || size_ + text.size() > limits::kMostTextInTable)
      return {};
    pieces_.push_back(text);
    size_ += text.size();
    return {static_cast<uint32_t>(size_ - text.size()), static_cast<uint32_t>(text.size())};
  }

  [[nodiscard]] const std::vector<std::string_view>& pieces() const { return pieces_; }

 private:
  std::vector<std::string_view> pieces_;
  uint64_t size_ = 0;
};

// Lays out arrays one after another, each after its size in bytes. The arrays must stay alive until finish()
// returns.
class Packer {
 public:
  template <typename T>
  Packer& add(const std::vector<T>& items) {
    static_assert(std::has_unique_object_representations_v<T>);
    return add_pieces({{reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)}});
  }
  Packer& add(const TextPacker& texts) { return add_pieces(texts.pieces()); }
  Packer& add_pieces(std::vector<std::string_view> pieces) {
    arrays_.push_back(std::move(pieces));
    return *this;
  }

  [[nodiscard]] Blob finish() const;

 private:
  std::vector<std::vector<std::string_view>> arrays_;
};

// Holds the output of a Packer, or untrusted bytes that are supposed to be such output.
struct Packed {
  Blob blob;
  std::shared_ptr<PageChecks> checks;  // Null for what this process has built

  [[nodiscard]] Packed part(uint64_t offset, uint64_t size) const {
    return {blob.part(offset, size), checks};
  }
  // Verifies every page's checksum now, instead of on first read.
  void check_all() const {
    const std::string_view all = blob.bytes().text();
    if (checks && !all.empty()) checks->verify(all.data(), all.size());
  }
};

// Reads a Packer's arrays back in the order in which they were added. They last as long as the Packed.
class Unpacker {
 public:
  explicit Unpacker(const Packed& packed) : rest_(packed.blob.bytes()), checks_(packed.checks.get()) {}

  template <typename... T>
  void take(PackedArray<T>&... arrays) {
    ((arrays = {next(), checks_}), ...);
  }

 private:
  Bytes next();

  Bytes rest_;
  PageChecks* checks_;
};

}  // namespace symres
