#include "check/finding.h"

#include <nlohmann/json.hpp>

namespace anywarp {

using Json = nlohmann::ordered_json;

const std::vector<std::string>& finding_kinds() {
  static const auto& kinds = *new std::vector<std::string>{"out-of-bounds",
                                                           "use-after-free",
                                                           "misaligned-access",
                                                           "uninitialized-read",
                                                           "data-race",
                                                           "missing-sync",
                                                           "barrier-divergence",
                                                           "warp-mask",
                                                           "deadlock",
                                                           "host-pointer-on-device",
                                                           "device-pointer-on-host",
                                                           "integer-overflow",
                                                           "api-error",
                                                           "leak"};
  return kinds;
}

std::string to_json(const Findings& findings) {
  Json all = Json::array();
  for (const Finding& finding : findings) {
    Json locations = Json::array();
    for (const auto& [place, label] : finding.locations) {
      locations.push_back({{"file", place.file},
                           {"line", place.line},
                           {"column", place.column},
                           {"label", label},
                           {"text", place.text}});
    }
    all.push_back({{"kind", finding.kind},
                   {"severity", finding.is_error ? "error" : "warning"},
                   {"message", finding.message},
                   {"help", finding.help},
                   {"count", finding.count},
                   {"launch", finding.launch},
                   {"locations", std::move(locations)}});
  }
  return Json{{"version", 1}, {"findings", std::move(all)}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Findings findings_from_json(std::string_view text) {
  const Json report = Json::parse(text);
  Findings findings;
  for (const Json& one : report.at("findings")) {
    Finding finding{
        one.at("kind"), one.at("severity") == "error", one.at("message"), one.at("help"), {}, one.at("launch"),
        one.at("count")};
    for (const Json& at : one.at("locations")) {
      finding.locations.push_back({{at.at("file"), at.at("line"), at.at("column"), at.at("text")}, at.at("label")});
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace anywarp
