#pragma once

#include <functional>
#include <memory>

#include "core/base/result.hpp"
#include "core/net/transfer.hpp"

namespace symres::net {

// Makes HTTP requests one after another, over connections that it keeps. It loads libcurl at the first
// request. Proxies come from the usual variables, and certificates from the system or $SSL_CERT_FILE.
class HttpClient {
 public:
  // Receives the body as it arrives. Returning an error ends the request as refused.
  using Sink = std::function<Result<void>(std::string_view)>;

  Reply get(const std::string& url, const Sink& sink, Transfer& transfer);

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace symres::net
