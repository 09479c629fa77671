// Terrains, heights and gazes.
#include "capi/handles.h"

using namespace ardy;
using namespace ardy::capi;

namespace {

void take(const float* given, float& value) { value = given != nullptr ? *given : value; }

}  // namespace

ardy_status ardy_terrain_create(const ardy_height_field* field, ardy_terrain** terrain) {
  return created(terrain, "terrain", [&] {
    const ardy_height_field given = read_struct(required(field, "field"), "ardy_height_field");
    if (given.rows < 1 || given.columns < 1)
      fail("a terrain needs at least one row and one column, not ", given.rows, " and ", given.columns);
    const float* heights = required(given.heights, "heights");
    TerrainStyle style;
    take(given.clearance, style.clearance);
    take(given.max_shift, style.max_shift);
    take(given.max_tilt, style.max_tilt);
    take(given.max_step, style.max_step);
    take(given.lean, style.lean);
    return std::make_unique<ardy_terrain>(
        ardy_terrain{{std::vector(heights, heights + std::int64_t{given.rows} * given.columns), given.columns,
                      given.spacing, Ground(given.origin), style}});
  });
}

void ardy_terrain_destroy(ardy_terrain* terrain) { delete terrain; }

ardy_status ardy_terrain_height(const ardy_terrain* terrain, const double* position, double* height) {
  return guarded([&] {
    const Ground point(required(position, "position"));
    check_place("a position", point);
    *required(height, "height") = required(terrain, "terrain")->terrain.height(point);
  });
}

ardy_status ardy_look_at(ardy_crowd* crowd, ardy_member member, const double* point,
                         const ardy_gaze_options* options) {
  return guarded([&] {
    const ardy_gaze_options given = read_struct(options, "ardy_gaze_options");
    Gaze gaze;
    if (point != nullptr) gaze.point = Place(point) / scale_of(crowd, member);
    take(given.max_yaw, gaze.style.max_yaw);
    take(given.max_pitch, gaze.style.max_pitch);
    take(given.spine, gaze.style.spine);
    take(given.seconds, gaze.style.seconds);
    crowd_of(crowd).look_at(member, gaze);
  });
}

ardy_status ardy_teleport_3d(ardy_crowd* crowd, ardy_member member, const double* position,
                             const double* heading) {
  return guarded([&] {
    const Place place = Place(required(position, "position")) / scale_of(crowd, member);
    crowd_of(crowd).teleport(member, ground_of(place), optional_value(heading), place.y());
  });
}

ardy_status ardy_correct_root_3d(ardy_crowd* crowd, ardy_member member, const double* offset) {
  return guarded([&] {
    crowd_of(crowd).correct_root(member, Place(required(offset, "offset")) / scale_of(crowd, member));
  });
}
