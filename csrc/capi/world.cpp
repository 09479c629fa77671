// Terrains, heights and gazes.
#include "capi/handles.h"

using namespace ardy;
using namespace ardy::capi;

namespace {

void take(const float* given, float& value, double factor = 1) {
  if (given != nullptr) value = static_cast<float>(*given * factor);
}

// The same samples, with rows along our z and columns along our x.
Terrain terrain_of(const ardy_height_field& field, const Space& space, const TerrainStyle& style) {
  using Steps = Eigen::Matrix<std::int64_t, 2, 1>;
  const Steps next_column = space.axes().ours(Ground(1, 0)).cast<std::int64_t>();
  const Steps next_row = space.axes().ours(Ground(0, 1)).cast<std::int64_t>();
  const Steps across = next_column * (field.columns - 1) + next_row * (field.rows - 1);
  const Steps corner = across.cwiseMin(0);
  const std::int64_t columns = std::abs(across.x()) + 1;
  const float* given = required(field.heights, "heights");
  std::vector<float> heights(std::int64_t{field.rows} * field.columns);
  for (int row = 0; row < field.rows; ++row) {
    for (int column = 0; column < field.columns; ++column) {
      const Steps at = next_column * column + next_row * row - corner;
      heights[at.y() * columns + at.x()] = static_cast<float>(*given++ / space.size());
    }
  }
  const double spacing = field.spacing / space.size();
  return {std::move(heights), columns, spacing, space.ground(field.origin) + spacing * corner.cast<double>(),
          style};
}

}  // namespace

Terrain ardy_terrain::in(const Space& space) const {
  if (axes != space.axes())
    fail("the terrain is not in the model's axes and units: set the 'model' of its ardy_height_field");
  return terrain.scaled(1 / space.scale());
}

ardy_status ardy_terrain_create(const ardy_height_field* field, ardy_terrain** terrain) {
  return created(terrain, "terrain", [&] {
    const ardy_height_field given =
        read_struct(required(field, "field"), "ardy_height_field", {offsetof(ardy_height_field, model)});
    if (given.rows < 1 || given.columns < 1)
      fail("a terrain needs at least one row and one column, not ", given.rows, " and ", given.columns);
    const Axes axes = given.model != nullptr ? given.model->loaded->axes : Axes();
    TerrainStyle style;
    take(given.clearance, style.clearance, 1 / axes.units());
    take(given.max_shift, style.max_shift, 1 / axes.units());
    take(given.max_tilt, style.max_tilt);
    take(given.max_step, style.max_step, 1 / axes.units());
    take(given.lean, style.lean, axes.units());
    return std::make_unique<ardy_terrain>(ardy_terrain{terrain_of(given, Space(axes), style), axes});
  });
}

void ardy_terrain_destroy(ardy_terrain* terrain) { delete terrain; }

ardy_status ardy_terrain_height(const ardy_terrain* terrain, const double* position, double* height) {
  return guarded([&] {
    const Space space(required(terrain, "terrain")->axes);
    const Ground point = space.ground(required(position, "position"));
    check_place("a position", point);
    *required(height, "height") = space.size() * terrain->terrain.height(point);
  });
}

ardy_status ardy_look_at(ardy_crowd* crowd, ardy_member member, const double* point,
                         const ardy_gaze_options* options) {
  return guarded([&] {
    const ardy_gaze_options given = read_struct(options, "ardy_gaze_options");
    Gaze gaze;
    if (point != nullptr) gaze.point = space_of(crowd, member).place(point);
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
    const Space space = space_of(crowd, member);
    const Place place = space.place(required(position, "position"));
    crowd_of(crowd).teleport(member, ground_of(place), space.heading(heading), place.y());
  });
}

ardy_status ardy_correct_root_3d(ardy_crowd* crowd, ardy_member member, const double* offset) {
  return guarded([&] {
    crowd_of(crowd).correct_root(member, space_of(crowd, member).place(required(offset, "offset")));
  });
}
