#include "tests/support/stores.hpp"

namespace symres::test {

StoreServer::StoreServer(const std::string& certificate_and_key)
    : server_("python3 $SRC/../oracles/store_server.py " + certificate_and_key),
      base_(fmt::format("{}://127.0.0.1:{}", certificate_and_key.empty() ? "http" : "https",
                        trim(server_.await("\n")))) {}

Strings StoreServer::take_requests() {
  const std::string log = must("touch requests.log && cat requests.log && rm requests.log");
  const auto lines = split(log, "\n");
  return {lines.begin(), lines.end()};
}

std::string pdb_key(const std::string& pdb) {
  return must("llvm-pdbutil-19 dump --summary " + quote(pdb) +
              R"( | awk '/Age:/ {age = $2} /GUID:/ {gsub(/[{}-]/, ""); printf "%s%X", $2, age}')");
}

std::string image_key(const std::string& image) {
  return must(
      "llvm-readobj-19 --file-headers " + quote(image) +
      R"sh( | awk '/TimeDateStamp/ {stamp = $NF; gsub(/\(0x|\)/, "", stamp)} /SizeOfImage/ {printf "%s%x", substr("00000000" stamp, length(stamp) + 1), $2}')sh");
}

std::string add_to_store(const std::string& file, const std::string& key) {
  std::string path = fmt::format("store/{0}/{1}/{0}", base_name(file), key);
  must(fmt::format("install -D -m 644 {} {}", quote(file), quote(path)));
  return path;
}

Strings cached_symbols() {
  const std::string list = must(
      R"(mkdir -p "$SYMRES_CACHE" && cd "$SYMRES_CACHE" && find . -type f -not -path './misses/*' -not -path './sections/*' -not -path './companions/*')");
  const auto lines = split(list, "\n");
  return {lines.begin(), lines.end()};
}

}  // namespace symres::test
