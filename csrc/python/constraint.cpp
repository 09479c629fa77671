#include "animation/constraints.h"
#include "python/arrays.h"
#include "python/bindings.h"

namespace ardy::bindings {
namespace {

JointGoal make_joint_goal(int joint, const std::optional<std::array<double, 3>>& position,
                          const std::optional<std::array<float, 4>>& rotation, bool from_root) {
  JointGoal goal{joint, std::nullopt, std::nullopt, from_root};
  if (position) goal.position = Place(position->data());
  if (rotation) goal.rotation = Quat(rotation->data());
  return goal;
}

Constraint make_constraint(std::vector<double> times, const std::vector<std::array<double, 2>>& ground,
                           std::vector<double> headings, std::vector<JointGoal> joints,
                           std::vector<double> heights) {
  Constraint constraint{std::move(times), {}, std::move(headings), std::move(joints), std::move(heights)};
  for (const auto& [x, z] : ground) constraint.ground.emplace_back(x, z);
  return constraint;
}

}  // namespace

void bind_constraint(py::module_& module) {
  py::class_<JointGoal>(module, "JointGoal")
      .def(py::init(&make_joint_goal), py::arg("joint"), py::arg("position"), py::arg("rotation"),
           py::arg("from_root"));
  py::class_<Constraint>(module, "Constraint")
      .def(py::init(&make_constraint), py::arg("times"), py::arg("ground"), py::arg("headings"),
           py::arg("joints"), py::arg("heights") = py::tuple());
}

}  // namespace ardy::bindings
