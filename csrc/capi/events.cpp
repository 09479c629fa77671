#include "capi/handles.h"

namespace ardy::capi {
namespace {

static_assert(static_cast<int>(Event::Kind::kStart) == ARDY_EVENT_START &&
              static_cast<int>(Event::Kind::kEnd) == ARDY_EVENT_END &&
              static_cast<int>(Event::Kind::kStrike) == ARDY_EVENT_STRIKE &&
              static_cast<int>(Event::Kind::kTakeoff) == ARDY_EVENT_TAKEOFF &&
              static_cast<int>(Event::Kind::kLand) == ARDY_EVENT_LAND);

// The caller's array, whose structs may be longer than ours.
class EventBuffer {
 public:
  EventBuffer(const ModelInfo& info, ardy_event* events, std::int64_t room, std::int64_t* count)
      : info_(info), events_(reinterpret_cast<char*>(events)), room_(room), count_(required(count, "count")) {
    if (room < 0) fail("room must not be negative");
    if (room > 0) {
      stride_ = required(events, "events")->size;
      check_struct_size(stride_, sizeof *events, "ardy_event");
    }
    *count_ = 0;
  }

  void add(ardy_member member, std::span<const Event> events) {
    for (const Event& event : events) {
      const std::int64_t row = (*count_)++;
      if (row >= room_) continue;
      *reinterpret_cast<ardy_event*>(events_ + row * stride_) = {
          .size = stride_,
          .kind = static_cast<std::int32_t>(event.kind),
          .time = event.seconds,
          .member = member,
          .action = event.action >= 0 ? info_.actions().all()[event.action].name.c_str() : nullptr};
    }
  }

 private:
  const ModelInfo& info_;
  char* events_;
  std::int64_t room_;
  std::int64_t* count_;
  std::uint32_t stride_ = 0;
};

}  // namespace
}  // namespace ardy::capi

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_read_events(const ardy_crowd* crowd, ardy_event* events, int64_t room, int64_t* count) {
  return guarded([&] {
    const Crowd& source = crowd_of(crowd);
    EventBuffer buffer(source.info(), events, room, count);
    for (int row = 0; source.has_events() && row < source.size(); ++row)
      buffer.add(source.member_at(row), source.at(row).events());
  });
}

ardy_status ardy_recording_events(const ardy_recording* recording, ardy_event* events, int64_t room,
                                  int64_t* count) {
  return guarded([&] {
    EventBuffer(required(recording, "recording")->loaded->info(), events, room, count)
        .add(-1, recording->recording.events);
  });
}
