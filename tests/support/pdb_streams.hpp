#pragma once

#include "core/base/bytes.hpp"
#include "tests/support/support.hpp"

namespace symres::test {

// Takes a PDB apart into its streams, and writes a changed one.
class Streams {
 public:
  explicit Streams(const std::string& path) {
    const int count =
        std::stoi(must("llvm-pdbutil-19 dump --summary " + path + " | sed -n 's/.*Number of streams: //p'"));
    for (int i = 0; i < count; ++i) {
      must(fmt::format("llvm-pdbutil-19 export --stream={} --out=stream {}", i, path));
      all.push_back(contents_of("stream"));
    }
  }

  void write(const std::string& path) const {
    std::string file(3 * kBlock, '\0');
    const auto append = [&](const std::string& bytes) {
      std::string blocks;
      for (size_t at = 0; at < bytes.size(); at += kBlock) {
        blocks += word(file.size() / kBlock);
        file += bytes.substr(at, kBlock);
        file.resize(align_up(file.size(), kBlock));
      }
      return blocks;
    };
    std::string directory = word(all.size());
    for (const std::string& stream : all) directory += word(stream.size());
    for (const std::string& stream : all) directory += append(stream);
    const std::string map = append(append(directory));
    const std::string header = std::string("Microsoft C/C++ MSF 7.00\r\n\032DS\0\0\0", 32) + word(kBlock) +
                               word(1) + word(file.size() / kBlock) + word(directory.size()) + word(0) + map;
    write_file(path, file.replace(0, header.size(), header));
  }

  static std::string word(uint64_t value) {
    return {static_cast<char>(value), static_cast<char>(value >> 8), static_cast<char>(value >> 16),
            static_cast<char>(value >> 24)};
  }

  Strings all;

 private:
  static constexpr size_t kBlock = 4096;
};

inline constexpr size_t kPdbInfo = 1;
inline constexpr size_t kTpi = 2;
inline constexpr size_t kDbi = 3;

}  // namespace symres::test
