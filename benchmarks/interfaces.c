/* The C API's rows of interfaces.py, which builds and runs this with a model folder and a number of threads.
 * Each job runs once. Crowds are blocking, so that the times include generation. */
#include <ardy_rt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_MEMBERS = 1000, SIDE = 2000, WAYPOINTS = 2000, FRAMES = 12001 };

static double wall, cpu;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void restart(void) {
  wall = seconds_on(CLOCK_MONOTONIC);
  cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

/* Prints the time since the last row, or the last restart. */
static void row(const char* name, double amount, const char* unit) {
  printf("%s\t%g\t%g\t%g\t%s\n", name, seconds_on(CLOCK_MONOTONIC) - wall,
         seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu, amount, unit);
  restart();
}

static void check(ardy_status status) {
  if (status == ARDY_OK) return;
  fprintf(stderr, "%s\n", ardy_last_error());
  exit(1);
}

static ardy_crowd* open_crowd(const ardy_model* model, int count, const ardy_terrain* terrain) {
  static ardy_character characters[MOST_MEMBERS];
  const ardy_crowd_options options = {.size = sizeof options, .blocking = 1};
  ardy_crowd* crowd;
  for (int i = 0; i < count; ++i)
    characters[i] =
        (ardy_character){.size = sizeof *characters, .prompt = "walk", .seed = i, .terrain = terrain};
  check(ardy_crowd_create(model, count, &options, &crowd));
  check(ardy_crowd_add(crowd, characters, count, NULL));
  return crowd;
}

/* Every stick turns, and every pose is read, on every tick. */
static void steer(const char* name, ardy_crowd* crowd, int ticks, const ardy_poses* poses) {
  static double velocities[MOST_MEMBERS][2];
  const int count = ardy_crowd_size(crowd);
  restart();
  for (int tick = 0; tick < ticks; ++tick) {
    for (int i = 0; i < count; ++i) {
      velocities[i][0] = 1.4 * sin(i + tick / 120.0);
      velocities[i][1] = 1.4 * cos(i + tick / 120.0);
    }
    check(ardy_steer_all(crowd, *velocities, NULL, count));
    check(ardy_advance(crowd, 1 / 60.0));
    check(ardy_read_poses(crowd, poses));
  }
  row(name, count * ticks, "member's tick");
  ardy_crowd_destroy(crowd);
}

static void time_crowds(const ardy_model* model, const ardy_poses* poses) {
  static float heights[SIDE][SIDE];
  for (int z = 0; z < SIDE; ++z)
    for (int x = 0; x < SIDE; ++x) heights[z][x] = 0.4F * sinf((float)x / 23) * cosf((float)z / 31);
  const ardy_height_field field = {.size = sizeof field,
                                   .rows = SIDE,
                                   .columns = SIDE,
                                   .heights = *heights,
                                   .spacing = 0.1,
                                   .origin = {-100, -100}};
  ardy_terrain* terrain;
  restart();
  check(ardy_terrain_create(&field, &terrain));
  row("make a terrain of 2,000 x 2,000", SIDE * SIDE, "height");
  ardy_crowd* crowd = open_crowd(model, 1, NULL);
  row("open a stream", 1, "call");
  steer("steer 1 for 600 ticks", crowd, 600, poses);
  restart();
  crowd = open_crowd(model, MOST_MEMBERS, NULL);
  row("open a crowd of 1,000", MOST_MEMBERS, "member");
  steer("steer 1,000 for 48 ticks", crowd, 48, poses);
  steer("steer 100 on a terrain for 120 ticks", open_crowd(model, 100, terrain), 120, poses);
  crowd = open_crowd(model, 100, NULL);
  for (int i = 0; i < 100; ++i) check(ardy_look_at(crowd, i, (const double[]){1, 2, 3}, NULL));
  steer("steer 100 with look-at for 120 ticks", crowd, 120, poses);
  ardy_terrain_destroy(terrain);
}

static void time_a_long_walk(const ardy_model* model, const ardy_poses* poses) {
  ardy_crowd *stream = open_crowd(model, 1, NULL), *resumed;
  ardy_recording *recording, *loop;
  ardy_snapshot* snapshot;
  restart();
  for (int i = 1; i <= WAYPOINTS; ++i) {
    const double time = 600.0 * i / WAYPOINTS;
    check(ardy_add_waypoint(stream, 0, time, (const double[]){4 * sin(time / 7), time}, NULL));
  }
  row("add 2,000 waypoints", WAYPOINTS, "constraint");
  check(ardy_start_recording(stream, 0));
  for (int second = 0; second < 600; ++second) check(ardy_advance(stream, 1));
  check(ardy_stop_recording(stream, 0, &recording));
  check(ardy_recording_read(recording, poses));
  row("record 600 s through them", FRAMES, "frame");
  check(ardy_recording_loop(recording, 1, &loop));
  row("cut a loop, 600 s", FRAMES, "frame");
  check(ardy_snapshot_create(stream, 0, &snapshot));
  row("snapshot", 1, "call");
  check(ardy_stream_resume(model, ardy_snapshot_bytes(snapshot), ardy_snapshot_size(snapshot), NULL, 1,
                           &resumed));
  row("resume", 1, "call");
  ardy_snapshot_destroy(snapshot);
  ardy_recording_destroy(loop);
  ardy_recording_destroy(recording);
  ardy_crowd_destroy(resumed);
  ardy_crowd_destroy(stream);
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const ardy_model_options options = {.size = sizeof options, .threads = atoi(arguments[2])};
  ardy_model_info info = {.size = sizeof info};
  ardy_model* model;
  restart();
  check(ardy_model_load(arguments[1], &options, &model));
  row("load", 1, "call");
  check(ardy_model_describe(model, &info));
  const ardy_poses poses = {.size = sizeof poses,
                            .joints = info.joints,
                            .rows = FRAMES,
                            .root = malloc(sizeof(double[FRAMES][3])),
                            .rotations = malloc(sizeof(float[FRAMES][4]) * info.joints)};
  time_crowds(model, &poses);
  time_a_long_walk(model, &poses);
  free(poses.root);
  free(poses.rotations);
  ardy_model_destroy(model);
  return 0;
}
