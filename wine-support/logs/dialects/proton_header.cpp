#include "wine-support/logs/dialect.hpp"
#include "wine-support/logs/scan.hpp"

namespace symres::wine {
namespace {

// Proton: 1718000000 proton-9.0-2
// SteamGameId: 1245620
class ProtonHeaderDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_line(std::string_view line) override {
    if (const auto id = after(line, "SteamGameId: ")) {
      log_.files().use_steam_app(trim(*id));
      return true;
    }
    const auto build = after(line, "Proton: ");
    if (!build || build->empty() || !is_digit(build->front())) return false;
    log_.set_proton_build(std::string(trim(*build)));
    log_.files().use_proton(trim(*build));
    return true;
  }
};

}  // namespace

std::unique_ptr<Dialect> make_proton_header_dialect(LogState& log) {
  return std::make_unique<ProtonHeaderDialect>(log);
}

}  // namespace symres::wine
