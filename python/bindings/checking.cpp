// The checker. Findings cross to Python as JSON.
#include "module/checking.h"

#include "check/render.h"
#include "check/source_lines.h"
#include "check/suppressions.h"
#include "define.h"

namespace anywarp::bindings {
namespace {

Checker& checker() {
  if (!running_checker()) fail(ErrorKind::invalid_argument, "the checker is not running");
  return *running_checker();
}

}  // namespace

void bind_checking(nb::module_& module) {
  module.def("_start_checking", start_checking);
  module.def("_stop_checking", stop_checking);
  module.def("_check_library", [](bool checks) { checker().check_trusted(checks); });
  nb::class_<Suppressions>(module, "_Suppressions")
      .def(nb::init<>())
      .def("add",
           [](Suppressions& self, const std::string& rules, const std::string& origin) { self.add(rules, origin); });
  module.def("_take_findings", [](const Suppressions& suppressions) {
    Findings findings = checker().take_findings();
    suppressions.apply(findings);
    read_source_lines(findings);
    return to_json(findings);
  });
  module.def("_findings_as_text", [](const std::string& json) {
    const Findings findings = findings_from_json(json);
    return render_text(findings, false) + "anywarp check: " + summarize(findings);
  });
  module.def("_findings_as_html", [](const std::string& json) { return render_html(findings_from_json(json)); });
}

}  // namespace anywarp::bindings
