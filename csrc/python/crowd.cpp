#include "live/crowd.h"

#include "python/bindings.h"
#include "python/events.h"
#include "python/gil.h"
#include "python/live_poses.h"
#include "python/poses.h"
#include "python/settings.h"

namespace ardy::bindings {
namespace {

using Member = Crowd::Member;

// Lets any Python thread use a crowd. Nobody waits for its lock, or for its worker, while holding the GIL.
class SharedCrowd {
 public:
  // `skeleton` is the model's, as the Python object that poses name as theirs.
  SharedCrowd(std::shared_ptr<Model> model, const Settings& settings, int capacity, bool realtime,
              std::optional<double> blend_seconds, py::object skeleton)
      : model_(std::move(model)), realtime_(realtime), skeletons_{std::move(skeleton)} {
    std::unique_ptr<Crowd> crowd;
    {
      const WithoutGil released;
      crowd = std::make_unique<Crowd>(model_, settings.sampling, capacity, realtime, blend_seconds);
    }
    // The worker may need the GIL to finish.
    crowd_ = {crowd.release(), [](Crowd* last) {
                const WithoutGil released;
                if (!last->lost_in_fork()) delete last;
              }};
  }

  // Runs something short. It keeps the GIL, since taking that back from a busy thread costs milliseconds.
  template <class Call>
  auto briefly(const Call& call) {
    const std::shared_ptr<Crowd> crowd = open_crowd();
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (const int depth = fork_depth(); depth != fork_depth_) {
      if (!lock) fail("another thread was using this stream at the fork: make a new one in this process");
      fork_depth_ = depth;
    }
    if (!lock) {
      const WithoutGil released;
      for (SignalCheck signals; !lock.try_lock_for(SignalCheck::kInterval);) signals();
    }
    try {
      return call(*crowd);
    } catch (const py::error_already_set& error) {
      // A worker's failure is thrown again at every call, and pybind11 aborts if it raises one object twice.
      py::set_error(error.type(), error.value());
      throw py::error_already_set();
    }
  }

  // If a call is in progress on another thread, the crowd goes when that ends.
  void close() { std::exchange(crowd_, nullptr).reset(); }

  void stop_worker() {
    if (!realtime_ || !crowd_ || crowd_->lost_in_fork()) return;
    briefly([](Crowd& crowd) {
      const WithoutGil released;
      crowd.stop_worker();
    });
  }

  int add_rig(const Retargeter& retargeter, const py::object& skeleton) {
    return briefly([&](Crowd& crowd) {
      const int rig = crowd.add_rig(retargeter);
      skeletons_.push_back(skeleton);
      return rig;
    });
  }

  // For one thread at a time.
  Member add(const std::vector<const Settings*>& newcomers, const std::vector<Body>& bodies, bool wait) {
    std::vector<Script> scripts;
    scripts.reserve(newcomers.size());
    for (const Settings* settings : newcomers) scripts.push_back(settings->script);
    if (realtime_ && !wait)
      return briefly([&](Crowd& crowd) { return crowd.join(std::move(scripts), bodies); });
    return join(
        [&](Crowd& crowd, Crowd::Arrival& arrival) { crowd.invite(std::move(scripts), arrival, bodies); });
  }

  Member resume(const Snapshot& snapshot, const std::optional<Terrain>& terrain, int rig) {
    return join(
        [&](Crowd& crowd, Crowd::Arrival& arrival) { crowd.invite(snapshot, terrain, rig, arrival); });
  }

  template <class Kind>
  py::object advance(const py::object& dt, py::object out) {
    const double seconds =
        PyFloat_CheckExact(dt.ptr())
            ? PyFloat_AS_DOUBLE(dt.ptr())
            : py::module_::import("ardy_rt.checks").attr("number")("dt", dt).cast<double>();
    if (out.is_none()) out = py::cast(Kind{});
    if (!py::isinstance<Kind>(out))
      fail("out must be what an earlier advance returned, not ", Py_TYPE(out.ptr())->tp_name);
    briefly([&](Crowd& crowd) {
      if (realtime_) {
        crowd.advance(seconds);
      } else {
        const WithoutGil released;
        crowd.advance(seconds, SignalCheck());
      }
      copy_poses(crowd, skeletons_, out.cast<Kind&>());
    });
    return out;
  }

  py::tuple stop_recording(Member member) {
    const auto recording = briefly([&](Crowd& crowd) { return crowd.player(member).stop_recording(); });
    if (!recording) fail("nothing is being recorded: call start_recording first");
    PoseArrays arrays(model_->info().figure.skeleton, std::ssize(recording->frames));
    py::ssize_t index = 0;
    for (const Pose& pose : recording->frames) arrays.write(index++, pose);
    return py::make_tuple(recording->seconds, arrays.all(),
                          events_list(model_->actions(), recording->events, recording->seconds));
  }

 private:
  template <class Invite>
  Member join(const Invite& invite) {
    const std::shared_ptr<Crowd> kept = open_crowd();
    Crowd::Arrival arrival;
    const auto await = [&](Crowd& crowd) {
      const WithoutGil released;
      for (SignalCheck signals; !crowd.await(arrival);) signals();
    };
    briefly([&](Crowd& crowd) { invite(crowd, arrival); });
    // In real time the worker generates, and other threads may play meanwhile.
    realtime_ ? await(*kept) : briefly(await);
    return briefly([&](Crowd& crowd) { return crowd.admit(arrival); });
  }

  [[nodiscard]] std::shared_ptr<Crowd> open_crowd() const {
    if (!crowd_) fail("the stream is closed");
    return crowd_;
  }

  std::shared_ptr<Model> model_;
  bool realtime_;
  std::vector<py::object> skeletons_;  // the model's, and then each rig's
  int fork_depth_ = fork_depth();
  std::recursive_timed_mutex mutex_;  // a signal's handler may use the crowd whose call it interrupts
  std::shared_ptr<Crowd> crowd_;      // copied and dropped only with the GIL
};

// Binds a function of a Crowd as a method of SharedCrowd.
template <class Result, class... Arguments>
auto shared(Result (*function)(Crowd&, Arguments...)) {
  return [function](SharedCrowd& self, Arguments... arguments) {
    return self.briefly([&](Crowd& crowd) { return function(crowd, std::forward<Arguments>(arguments)...); });
  };
}

using Pair = std::array<double, 2>;

void steer_member(Crowd& crowd, Member member, std::optional<Pair> velocity, std::optional<double> facing) {
  crowd.steer(member, velocity ? std::optional(Steering{Ground(velocity->data()), facing}) : std::nullopt);
}

void steer_all(Crowd& crowd, const std::optional<Doubles>& velocities,
               const std::optional<Doubles>& facings) {
  if (velocities) require_shape(*velocities, "velocities", {crowd.size(), 2});
  if (facings) require_shape(*facings, "facings", {crowd.size()});
  crowd.steer_all(crowd.size(), velocities ? velocities->data() : nullptr,
                  facings ? facings->data() : nullptr);
}

// Returns when each member's prompt first shows.
std::vector<double> prompt_many(Crowd& crowd, const std::vector<Member>& members,
                                const std::vector<int>& choices, const std::vector<Cues>& prompts) {
  std::vector<Timeline> timelines(prompts.size());
  std::ranges::transform(prompts, timelines.begin(),
                         [&](const Cues& cues) { return timeline_of(crowd.info().actions(), cues); });
  crowd.set_prompts(members, choices, timelines);
  std::vector<double> times(members.size());
  std::ranges::transform(members, times.begin(), [&](Member member) {
    return crowd.player(member).prompt_shows_at(crowd.time(member));
  });
  return times;
}

// Each of `rows` takes the detail that its choice numbers.
void set_details(Crowd& crowd, const std::vector<int>& rows, const std::vector<int>& choices,
                 const std::vector<Detail>& details) {
  for (const Detail& detail : details) detail.check();
  if (std::ranges::any_of(rows, [&](int row) { return row < 0 || row >= crowd.size(); }))
    fail("the crowd has only ", crowd.size(), " members");
  for (size_t index = 0; index < rows.size(); ++index)
    crowd.set_detail(crowd.member_at(rows[index]), details.at(choices.at(index)));
}

void shift_member(Crowd& crowd, Member member, Pair offset, double rise) {
  crowd.correct_root(member, {offset[0], rise, offset[1]});
}

py::bytes as_python(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void bind_snapshot(py::module_& module) {
  py::class_<Snapshot>(module, "Snapshot")
      .def(py::init([](const Model& model, std::string_view bytes) {
             return Snapshot(model.info(),
                             {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
           }),
           py::arg("model"), py::arg("data"))
      .def_property_readonly("steps", [](const Snapshot& self) { return self.header.sampling.steps; })
      .def_property_readonly("guidance",
                             [](const Snapshot& self) {
                               return std::pair(self.header.sampling.guidance.text,
                                                self.header.sampling.guidance.constraints);
                             })
      .def_property_readonly("history_frames",
                             [](const Snapshot& self) { return self.header.sampling.history_frames; })
      .def_property_readonly("scale", [](const Snapshot& self) { return self.header.scale; })
      .def_property_readonly("notes", [](const Snapshot& self) { return as_python(self.header.notes); });
}

}  // namespace

void bind_crowd(py::module_& module) {
  module.attr("TOP_SPEED") = kTopSpeed;
  const py::arg member("member");
  bind_snapshot(module);
  py::class_<Body>(module, "Body")
      .def(py::init<int, double>(), py::arg("rig"), py::arg("scale"))
      .def_readonly("rig", &Body::rig)
      .def_readonly("scale", &Body::scale);
  py::class_<Detail>(module, "Detail")
      .def(py::init<std::optional<int>, double, bool, double, bool>(), py::arg("steps"),
           py::arg("replan_seconds"), py::arg("cleanup"), py::arg("pose_rate"), py::arg("paused"))
      .def_readonly_static("LEVELS", &Detail::kLevels)
      .def("values", [](const Detail& self) {
        return py::make_tuple(self.steps, self.replan_seconds, self.cleanup, self.pose_rate, self.paused);
      });
  py::class_<SharedCrowd>(module, "Crowd")
      .def(py::init<std::shared_ptr<Model>, const Settings&, int, bool, std::optional<double>, py::object>(),
           py::arg("model"), py::arg("settings"), py::arg("capacity"), py::arg("realtime"),
           py::arg("blend_seconds"), py::arg("skeleton"))
      .def("close", &SharedCrowd::close)
      .def("stop_worker", &SharedCrowd::stop_worker)
      .def("add", &SharedCrowd::add, py::arg("newcomers"), py::arg("bodies"), py::arg("wait"))
      .def("resume", &SharedCrowd::resume, py::arg("snapshot"), py::arg("terrain"), py::arg("rig"))
      .def("snapshot", shared(+[](Crowd& crowd, Member who, std::string_view notes) {
             return as_python(crowd.snapshot(who, {notes.begin(), notes.end()}));
           }),
           member, py::arg("notes"))
      .def("member_time", shared(+[](Crowd& crowd, Member who) { return crowd.time(who); }), member)
      .def("advance", &SharedCrowd::advance<Poses>, py::arg("dt"), py::arg("out"))
      .def("advance_alone", &SharedCrowd::advance<LivePose>, py::arg("dt"), py::arg("out"))
      .def("add_rig", &SharedCrowd::add_rig, py::arg("retargeter"), py::arg("skeleton"))
      .def("time", shared(+[](Crowd& crowd) { return crowd.time(); }))
      .def("windows", shared(+[](Crowd& crowd) { return crowd.windows(); }))
      .def("remove", shared(+[](Crowd& crowd, Member who) { crowd.remove(who); }), member)
      .def("all_underruns", shared(+[](Crowd& crowd) {
             std::int64_t sum = 0;
             for (int index = 0; index < crowd.size(); ++index) sum += crowd.at(index).underruns();
             return sum;
           }))
      .def("underruns", shared(+[](Crowd& crowd, Member who) { return crowd.player(who).underruns(); }),
           member)
      .def("set_prompts", shared(+[](Crowd& crowd, Member who, const Cues& cues) {
             crowd.set_prompts(who, timeline_of(crowd.info().actions(), cues));
           }),
           member, py::arg("cues"))
      .def("prompt_many", shared(&prompt_many), py::arg("members"), py::arg("choices"), py::arg("prompts"))
      .def("play", shared(+[](Crowd& crowd, Member who, const Floats& code) {
             crowd.play(who, copy_items<float>(code));
           }),
           member, py::arg("code"))
      .def("playing", shared(+[](Crowd& crowd, Member who) {
             const int action = crowd.player(who).performer().playing();
             return action >= 0 ? std::optional(crowd.info().actions().all()[action].name) : std::nullopt;
           }),
           member)
      .def("prompt_shows_at", shared(+[](Crowd& crowd, Member who, double seconds) {
             return crowd.player(who).prompt_shows_at(seconds);
           }),
           member, py::arg("seconds"))
      .def("steer", shared(&steer_member), member, py::arg("velocity"), py::arg("facing"))
      .def("steer_all", shared(&steer_all), py::arg("velocities"), py::arg("facings"))
      .def("add_constraints",
           shared(+[](Crowd& crowd, Member who, const std::vector<Constraint>& constraints) {
             crowd.add_constraints(who, constraints);
           }),
           member, py::arg("constraints"))
      .def("clear_constraints", shared(+[](Crowd& crowd, Member who) { crowd.clear_constraints(who); }),
           member)
      .def("teleport",
           shared(+[](Crowd& crowd, Member who, Pair position, std::optional<double> heading,
                      std::optional<double> height) {
             crowd.teleport(who, Ground(position.data()), heading, height);
           }),
           member, py::arg("position"), py::arg("heading"), py::arg("height"))
      .def("shift", shared(&shift_member), member, py::arg("offset"), py::arg("rise"))
      .def("look_at", shared(+[](Crowd& crowd, Member who, const Gaze& gaze) { crowd.look_at(who, gaze); }),
           member, py::arg("gaze"))
      .def("is_ready", shared(+[](Crowd& crowd, Member who) { return crowd.player(who).is_ready(); }), member)
      .def("detail", shared(+[](Crowd& crowd, Member who) { return crowd.detail(who); }), member)
      .def("detail_level", shared(+[](Crowd& crowd, int level) { return crowd.detail_level(level); }),
           py::arg("level"))
      .def("set_detail",
           shared(+[](Crowd& crowd, Member who, const Detail& detail) { crowd.set_detail(who, detail); }),
           member, py::arg("detail"))
      .def("set_details", shared(&set_details), py::arg("rows"), py::arg("choices"), py::arg("details"))
      .def("start_recording", shared(+[](Crowd& crowd, Member who) { crowd.player(who).start_recording(); }),
           member)
      .def("stop_recording", &SharedCrowd::stop_recording, member);
}

}  // namespace ardy::bindings
