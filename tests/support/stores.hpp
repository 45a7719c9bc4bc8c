#pragma once

#include "tests/support/support.hpp"

namespace symres::test {

// A symbol server on loopback for the folder `store`; tests/oracles/store_server.py lists its modes.
class StoreServer {
 public:
  explicit StoreServer(const std::string& certificate_and_key = "");

  [[nodiscard]] std::string url(const std::string& mode = "plain") const {
    return fmt::format("{}/{}", base_, mode);
  }
  [[nodiscard]] const std::string& base() const { return base_; }
  // Since the last call.
  static Strings take_requests();

 private:
  Conversation server_;
  std::string base_;
};

// A store's keys, by LLVM's tools.
std::string pdb_key(const std::string& pdb);
std::string image_key(const std::string& image);

// Copies a file to store/NAME/KEY/NAME, and returns that path.
std::string add_to_store(const std::string& file, const std::string& key);

// The downloads in the cache.
Strings cached_symbols();

}  // namespace symres::test
