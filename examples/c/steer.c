/* Steers a character for 2 s, then sends it to a waypoint. Each second it prints where every joint is.
 *
 *   steer [MODEL_FOLDER [PROMPT [PROMPT_BANK]]]
 */
#include <ardy_rt.h>
#include <stdio.h>
#include <stdlib.h>

enum { kTicksPerSecond = 60, kSeconds = 5 };

static void check(ardy_status status) {
  if (status == ARDY_OK) return;
  fprintf(stderr, "steer: %s\n", ardy_last_error());
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  const char* bank = argc > 3 ? argv[3] : NULL;
  const ardy_model_options loading = {
      .size = sizeof loading, .prompt_banks = &bank, .prompt_bank_count = bank != NULL};
  ardy_model* model;
  check(ardy_model_load(argc > 1 ? argv[1] : DEFAULT_MODEL, &loading, &model));
  ardy_model_info info = {.size = sizeof info};
  check(ardy_model_describe(model, &info));

  /* This loop runs faster than real time, so it waits for its frames. A game leaves `blocking` out. */
  const ardy_crowd_options options = {.size = sizeof options, .blocking = 1};
  const ardy_character character = {
      .size = sizeof character, .prompt = argc > 2 ? argv[2] : "walk", .seed = 7};
  ardy_crowd* stream;
  check(ardy_stream_create(model, &character, &options, &stream));
  check(ardy_steer(stream, ARDY_STREAM_MEMBER, (double[]){1.2, 0.0}, NULL));

  float* positions = calloc(3 * (size_t)info.joints, sizeof *positions);
  if (positions == NULL) return EXIT_FAILURE;
  const ardy_poses pose = {.size = sizeof pose, .joints = info.joints, .rows = 1, .positions = positions};

  for (int tick = 1; tick <= kSeconds * kTicksPerSecond; ++tick) {
    check(ardy_advance(stream, 1.0 / kTicksPerSecond));
    check(ardy_read_pose(stream, ARDY_STREAM_MEMBER, &pose));
    if (tick == 2 * kTicksPerSecond) {
      check(ardy_add_waypoint(stream, ARDY_STREAM_MEMBER, kSeconds, (double[]){4.0, 3.0}, NULL));
    }
    if (tick % kTicksPerSecond != 0) continue;
    for (int joint = 0; joint < info.joints; ++joint) {
      const float* place = positions + 3 * joint;
      printf("%d %s %.9g %.9g %.9g\n", tick / kTicksPerSecond, info.joint_names[joint], place[0], place[1],
             place[2]);
    }
  }

  free(positions);
  ardy_crowd_destroy(stream);
  ardy_model_destroy(model);
  return EXIT_SUCCESS;
}
