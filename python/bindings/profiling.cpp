// The profiler. Profiles cross to Python as JSON.
#include "module/profiling.h"

#include "define.h"
#include "profile/json.h"
#include "profile/report.h"

namespace anywarp::bindings {

void bind_profiling(nb::module_& module) {
  module.def(
      "_start_profiling",
      [](nb::handle device, bool exact, bool library, bool replays, const std::string& model) {
        start_profiling(to_context(device), {exact, library}, replays, model);
      },
      "device"_a.none(), "exact"_a, "library"_a, "replays"_a, "model"_a);
  module.def("_stop_profiling", [] { return to_json(stop_profiling()); });
  module.def("_render_profile", [](const std::string& json, const std::string& form, const std::string& before) {
    const Profile profile = profile_from_json(json, "the report");
    const Profile earlier = before.empty() ? Profile() : profile_from_json(before, "the other report");
    const Profile* beside = before.empty() ? nullptr : &earlier;
    return form == "trace"  ? to_trace(profile)
           : form == "html" ? render_html(profile, beside)
                            : render_text(profile, beside);
  });
}

}  // namespace anywarp::bindings
