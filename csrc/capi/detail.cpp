// Levels of detail.
#include "capi/handles.h"

using namespace ardy;
using namespace ardy::capi;

ardy_status ardy_set_detail_level(ardy_crowd* crowd, ardy_member member, int32_t level) {
  return guarded([&] { crowd_of(crowd).set_detail(member, crowd_of(crowd).detail_level(level)); });
}

ardy_status ardy_set_detail(ardy_crowd* crowd, ardy_member member, const ardy_detail* detail) {
  return guarded([&] {
    const ardy_detail given = read_struct(detail, "ardy_detail");
    Detail own;
    if (given.steps != 0) own.steps = given.steps;
    own.replan_seconds = given.replan_seconds;
    own.pose_rate = given.pose_rate;
    own.cleanup = given.no_cleanup == 0;
    own.paused = given.paused != 0;
    crowd_of(crowd).set_detail(member, own);
  });
}

ardy_status ardy_member_detail(const ardy_crowd* crowd, ardy_member member, ardy_detail* detail) {
  return guarded([&] {
    const Detail& own = crowd_of(crowd).detail(member);
    write_struct(detail, "ardy_detail",
                 {.size = 0,
                  .steps = own.steps.value_or(0),
                  .replan_seconds = own.replan_seconds,
                  .pose_rate = own.pose_rate,
                  .no_cleanup = own.cleanup ? 0 : 1,
                  .paused = own.paused ? 1 : 0});
  });
}
