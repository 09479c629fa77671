/* Walks a character of your own to a waypoint, in Unreal's axes and centimetres. Each second it prints where
 * every joint is.
 *
 *   rigged [MODEL_FOLDER]
 */
#include <ardy_rt.h>
#include <stdio.h>
#include <stdlib.h>

enum { kJoints = 16, kTicksPerSecond = 60, kSeconds = 4 };

/* An engine has these already. This character stands in an A-pose, and none of its bones is turned. */
static const char* const kNames[kJoints] = {
    "root",       "pelvis", "spine_01", "head",   "upperarm_l", "lowerarm_l", "hand_l", "upperarm_r",
    "lowerarm_r", "hand_r", "thigh_l",  "calf_l", "foot_l",     "thigh_r",    "calf_r", "foot_r"};
static const int32_t kParents[kJoints] = {-1, 0, 1, 2, 2, 4, 5, 2, 7, 8, 1, 10, 11, 1, 13, 14};
static const float kTranslations[kJoints][3] = {{0, 0, 0},    {0, 0, 96},    {0, 0, 20},
                                                {0, 0, 45},                                 /* the trunk */
                                                {0, -18, 28}, {0, -20, -20}, {0, -18, -18}, /* the left arm */
                                                {0, 18, 28},  {0, 20, -20},  {0, 18, -18}, /* the right arm */
                                                {0, -9, -4},  {0, 0, -43},   {0, 0, -41},  /* the left leg */
                                                {0, 9, -4},   {0, 0, -43},   {0, 0, -41}}; /* the right leg */

static void check(ardy_status status) {
  if (status == ARDY_OK) return;
  fprintf(stderr, "rigged: %s\n", ardy_last_error());
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  const ardy_model_options loading = {.size = sizeof loading, .axes = "unreal"};
  ardy_model* model;
  check(ardy_model_load(argc > 1 ? argv[1] : DEFAULT_MODEL, &loading, &model));

  const ardy_rig_description joints = {.size = sizeof joints,
                                       .joints = kJoints,
                                       .names = kNames,
                                       .parents = kParents,
                                       .translations = (const float*)kTranslations};
  ardy_rig* rig;
  check(ardy_rig_create(model, &joints, &rig));

  /* This loop runs faster than real time, so it waits for its frames. A game leaves `blocking` out. */
  const ardy_crowd_options options = {.size = sizeof options, .blocking = 1};
  const ardy_character character = {.size = sizeof character, .prompt = "walk", .rig = rig};
  ardy_crowd* stream;
  check(ardy_stream_create(model, &character, &options, &stream));
  check(ardy_add_waypoint(stream, ARDY_STREAM_MEMBER, kSeconds, (double[]){300.0, 100.0}, NULL));

  /* An engine would ask for `rotations` and `translations`, and set them on its bones. */
  float positions[kJoints][3];
  const ardy_poses pose = {.size = sizeof pose, .joints = kJoints, .rows = 1, .positions = (float*)positions};
  for (int tick = 1; tick <= kSeconds * kTicksPerSecond; ++tick) {
    check(ardy_advance(stream, 1.0 / kTicksPerSecond));
    check(ardy_read_pose(stream, ARDY_STREAM_MEMBER, &pose));
    for (int joint = 0; tick % kTicksPerSecond == 0 && joint < kJoints; ++joint) {
      const float* place = positions[joint];
      printf("%d %s %.1f %.1f %.1f\n", tick / kTicksPerSecond, kNames[joint], place[0], place[1], place[2]);
    }
  }

  ardy_crowd_destroy(stream);
  ardy_rig_destroy(rig);
  ardy_model_destroy(model);
  return EXIT_SUCCESS;
}
