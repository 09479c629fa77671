#pragma once

#include "animation/event.h"
#include "python/arrays.h"
#include "text/actions.h"

namespace ardy::bindings {

// As ardy_rt.Event, with times that count from `start`.
inline py::list events_list(const ActionTable& actions, std::span<const Event> events, double start = 0) {
  py::list list;
  if (events.empty()) return list;
  const py::object make = py::module_::import("ardy_rt.geometry.events").attr("Event");
  for (const Event& event : events) {
    const auto action = event.action >= 0 ? std::optional(actions.all()[event.action].name) : std::nullopt;
    list.append(make(event.seconds - start, event.name(), action));
  }
  return list;
}

}  // namespace ardy::bindings
