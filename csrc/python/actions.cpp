#include "text/actions.h"

#include <pybind11/stl/filesystem.h>

#include "diffusion/generator.h"
#include "python/arrays.h"
#include "python/bindings.h"

namespace ardy::bindings {

void bind_actions(py::module_& module) {
  py::class_<Action>(module, "Action")
      .def_readonly("name", &Action::name)
      .def_readonly("prompt", &Action::prompt)
      .def_property_readonly("kind", [](const Action& action) { return kind_name(action.kind); })
      .def_readonly("seconds", &Action::seconds)
      .def_readonly("while_moving", &Action::while_moving)
      .def_readonly("in_place", &Action::in_place)
      .def_readonly("speed", &Action::speed)
      .def_property_readonly("hands",
                             [](const Action& action) {
                               const auto name = [](HandShape shape) {
                                 return kHandShapeNames.at(static_cast<size_t>(shape));
                               };
                               return std::pair(name(action.hands[0]), name(action.hands[1]));
                             })
      .def_readonly("wordings", &Action::wordings)
      .def_property_readonly("code", [](const Action& action) {
        return py::array_t<float>(std::ssize(action.code), action.code.data());
      });
  module.attr("ONE_SHOT_GUIDANCE") = kOneShotGuidance;
  module.attr("HAND_SHAPES") = kHandShapeNames;
  const Vec3 relaxed = curls_of(HandShape::kRelaxed);
  module.attr("RELAXED_HAND") = std::array{relaxed.x(), relaxed.y(), relaxed.z()};
  py::class_<Match>(module, "Match")
      .def_readonly("understood", &Match::understood)
      .def_readonly("score", &Match::score)
      .def_property_readonly("nearest",
                             [](const Match& match) {
                               std::vector<std::string> names;
                               names.reserve(match.nearest.size());
                               for (const Action* action : match.nearest) names.push_back(action->name);
                               return names;
                             })
      .def("refusal", [](const Match& match, const std::string& subject) { return refusal(subject, match); });
  py::class_<ActionTable>(module, "ActionTable")
      .def(py::init<const std::filesystem::path&, int>(), py::arg("path"), py::arg("code_size"))
      .def("all", &ActionTable::all, py::return_value_policy::reference_internal)
      .def(
          "match",
          [](const ActionTable& table, const Floats& embedding) {
            const std::span values(embedding.data(), embedding.size());
            check_values("the embedding", values);
            return table.match(values);
          },
          py::arg("embedding"), py::keep_alive<0, 1>());
}

}  // namespace ardy::bindings
