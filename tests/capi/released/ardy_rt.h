/* What the first release of ardy_rt.h declared. Programs that were built against it must keep working. */
#ifndef ARDY_RT_H
#define ARDY_RT_H
#include <stdint.h>
#if !defined(_WIN32)
#define ARDY_API __attribute__((visibility("default")))
#elif defined(ARDY_BUILDING_C_API)
#define ARDY_API __declspec(dllexport)
#else
#define ARDY_API __declspec(dllimport)
#endif
#ifdef __cplusplus
extern "C" {
#endif
typedef int32_t ardy_status;
enum {
  ARDY_OK = 0,
  ARDY_INVALID_ARGUMENT = 1,
  ARDY_BAD_FILE = 2,
  ARDY_UNKNOWN_PROMPT = 3,
  ARDY_OUT_OF_MEMORY = 4,
  ARDY_FAILURE = 5,
  ARDY_GPU_FAILURE = 6
};
ARDY_API const char* ardy_last_error(void);
ARDY_API const char* ardy_version(void);
typedef struct ardy_model ardy_model;
typedef struct ardy_model_options {
  uint32_t size;
  int32_t threads;
  const char* precision;
  const char* const* prompt_banks;
  int64_t prompt_bank_count;
  const char* backend;
} ardy_model_options;
ARDY_API ardy_status ardy_model_load(const char* folder, const ardy_model_options* options,
                                     ardy_model** model);
ARDY_API void ardy_model_destroy(ardy_model* model);
typedef struct ardy_model_info {
  uint32_t size;
  int32_t fps;
  int32_t joints;
  int32_t embedding_size;
  const char* const* joint_names;
  const int32_t* parents;
  const float* offsets;
  const int32_t* contact_joints;
  const char* const* prompts;
  int64_t prompt_count;
} ardy_model_info;
ARDY_API ardy_status ardy_model_describe(const ardy_model* model, ardy_model_info* info);
ARDY_API ardy_status ardy_model_find_joint(const ardy_model* model, const char* name, int32_t* joint);
ARDY_API ardy_status ardy_model_find_embedding(const ardy_model* model, const char* prompt, float* embedding,
                                               int32_t count);
typedef struct ardy_poses {
  uint32_t size;
  int32_t joints;
  int64_t rows;
  double* root;
  float* rotations;
  float* world_rotations;
  float* positions;
  uint8_t* contacts;
  float* heading;
  float* root_delta;
  float* heading_delta;
  float* hands;
} ardy_poses;
typedef struct ardy_terrain ardy_terrain;
typedef struct ardy_height_field {
  uint32_t size;
  int32_t rows;
  int32_t columns;
  const float* heights;
  double spacing;
  double origin[2];
  const float* clearance;
  const float* max_shift;
  const float* max_tilt;
  const float* max_step;
  const float* lean;
} ardy_height_field;
ARDY_API ardy_status ardy_terrain_create(const ardy_height_field* field, ardy_terrain** terrain);
ARDY_API void ardy_terrain_destroy(ardy_terrain* terrain);
ARDY_API ardy_status ardy_terrain_height(const ardy_terrain* terrain, const double* position, double* height);
typedef struct ardy_crowd ardy_crowd;
typedef int64_t ardy_member;
enum { ARDY_STREAM_MEMBER = 0 };
typedef struct ardy_crowd_options {
  uint32_t size;
  int32_t blocking;
  int32_t steps;
  int32_t history_frames;
  const float* guidance;
  const double* blend_seconds;
} ardy_crowd_options;
typedef struct ardy_character {
  uint32_t size;
  int32_t embedding_size;
  const float* embedding;
  const char* prompt;
  uint64_t seed;
  double position[2];
  double heading;
  const ardy_poses* start;
  int32_t no_cleanup;
  int32_t no_route;
  const ardy_terrain* terrain;
  const double* height;
  double acceleration;
  double braking;
  double turn_rate;
  double scale;
} ardy_character;
ARDY_API ardy_status ardy_crowd_create(const ardy_model* model, int32_t capacity,
                                       const ardy_crowd_options* options, ardy_crowd** crowd);
ARDY_API ardy_status ardy_stream_create(const ardy_model* model, const ardy_character* character,
                                        const ardy_crowd_options* options, ardy_crowd** stream);
ARDY_API void ardy_crowd_destroy(ardy_crowd* crowd);
ARDY_API ardy_status ardy_crowd_add(ardy_crowd* crowd, const ardy_character* characters, int32_t count,
                                    ardy_member* first);
ARDY_API ardy_status ardy_crowd_remove(ardy_crowd* crowd, ardy_member member);
ARDY_API int32_t ardy_crowd_size(const ardy_crowd* crowd);
ARDY_API double ardy_crowd_time(const ardy_crowd* crowd);
ARDY_API ardy_status ardy_advance(ardy_crowd* crowd, double seconds);
ARDY_API ardy_status ardy_read_pose(const ardy_crowd* crowd, ardy_member member, const ardy_poses* poses);
ARDY_API ardy_status ardy_read_poses(const ardy_crowd* crowd, const ardy_poses* poses);
ARDY_API ardy_status ardy_underruns(const ardy_crowd* crowd, ardy_member member, int32_t* count);
enum {
  ARDY_EVENT_START = 0,
  ARDY_EVENT_END = 1,
  ARDY_EVENT_STRIKE = 2,
  ARDY_EVENT_TAKEOFF = 3,
  ARDY_EVENT_LAND = 4
};
typedef struct ardy_event {
  uint32_t size;
  int32_t kind;
  double time;
  ardy_member member;
  const char* action;
} ardy_event;
ARDY_API ardy_status ardy_read_events(const ardy_crowd* crowd, ardy_event* events, int64_t room,
                                      int64_t* count);
ARDY_API ardy_status ardy_set_prompt(ardy_crowd* crowd, ardy_member member, const char* prompt);
ARDY_API ardy_status ardy_set_embedding(ardy_crowd* crowd, ardy_member member, const float* embedding,
                                        int32_t count);
ARDY_API ardy_status ardy_set_prompts(ardy_crowd* crowd, const ardy_member* members,
                                      const char* const* prompts, int32_t count);
ARDY_API ardy_status ardy_play(ardy_crowd* crowd, ardy_member member, const char* action);
ARDY_API ardy_status ardy_steer(ardy_crowd* crowd, ardy_member member, const double* velocity,
                                const double* facing);
ARDY_API ardy_status ardy_steer_all(ardy_crowd* crowd, const double* velocities, const double* facings,
                                    int32_t count);
#define ARDY_TOP_SPEED 6.0
ARDY_API ardy_status ardy_excess_speed(const ardy_crowd* crowd, ardy_member member, double* excess);
ARDY_API ardy_status ardy_teleport(ardy_crowd* crowd, ardy_member member, const double* position,
                                   const double* heading);
ARDY_API ardy_status ardy_correct_root(ardy_crowd* crowd, ardy_member member, const double* offset);
ARDY_API ardy_status ardy_teleport_3d(ardy_crowd* crowd, ardy_member member, const double* position,
                                      const double* heading);
ARDY_API ardy_status ardy_correct_root_3d(ardy_crowd* crowd, ardy_member member, const double* offset);
typedef struct ardy_gaze_options {
  uint32_t size;
  const float* max_yaw;
  const float* max_pitch;
  const float* spine;
  const float* seconds;
} ardy_gaze_options;
ARDY_API ardy_status ardy_look_at(ardy_crowd* crowd, ardy_member member, const double* point,
                                  const ardy_gaze_options* options);
ARDY_API ardy_status ardy_add_waypoint(ardy_crowd* crowd, ardy_member member, double time,
                                       const double* position, const double* heading);
ARDY_API ardy_status ardy_add_trajectory(ardy_crowd* crowd, ardy_member member, int32_t count,
                                         const double* times, const double* positions,
                                         const double* headings);
ARDY_API ardy_status ardy_add_trajectory_3d(ardy_crowd* crowd, ardy_member member, int32_t count,
                                            const double* times, const double* positions,
                                            const double* headings);
ARDY_API ardy_status ardy_add_keyframe(ardy_crowd* crowd, ardy_member member, double time,
                                       const ardy_poses* pose, const double* position, const double* heading);
ARDY_API ardy_status ardy_add_joint_target(ardy_crowd* crowd, ardy_member member, double time, int32_t joint,
                                           const double* position, const float* rotation);
ARDY_API ardy_status ardy_hold_joint_target(ardy_crowd* crowd, ardy_member member, double time, double hold,
                                            int32_t joint, const double* position, const float* rotation);
ARDY_API ardy_status ardy_clear_constraints(ardy_crowd* crowd, ardy_member member);
typedef struct ardy_snapshot ardy_snapshot;
ARDY_API ardy_status ardy_snapshot_create(ardy_crowd* crowd, ardy_member member, ardy_snapshot** snapshot);
ARDY_API const void* ardy_snapshot_bytes(const ardy_snapshot* snapshot);
ARDY_API int64_t ardy_snapshot_size(const ardy_snapshot* snapshot);
ARDY_API void ardy_snapshot_destroy(ardy_snapshot* snapshot);
ARDY_API ardy_status ardy_stream_resume(const ardy_model* model, const void* bytes, int64_t size,
                                        const ardy_terrain* terrain, int32_t blocking, ardy_crowd** stream);
ARDY_API ardy_status ardy_crowd_resume(ardy_crowd* crowd, const void* bytes, int64_t size,
                                       const ardy_terrain* terrain, ardy_member* member);
ARDY_API ardy_status ardy_member_time(const ardy_crowd* crowd, ardy_member member, double* seconds);
typedef struct ardy_recording ardy_recording;
ARDY_API ardy_status ardy_start_recording(ardy_crowd* crowd, ardy_member member);
ARDY_API ardy_status ardy_stop_recording(ardy_crowd* crowd, ardy_member member, ardy_recording** recording);
ARDY_API int64_t ardy_recording_frames(const ardy_recording* recording);
ARDY_API double ardy_recording_start(const ardy_recording* recording);
ARDY_API ardy_status ardy_recording_read(const ardy_recording* recording, const ardy_poses* poses);
ARDY_API ardy_status ardy_recording_loop(const ardy_recording* recording, double seconds,
                                         ardy_recording** loop);
ARDY_API ardy_status ardy_recording_events(const ardy_recording* recording, ardy_event* events, int64_t room,
                                           int64_t* count);
ARDY_API void ardy_recording_destroy(ardy_recording* recording);
#ifdef __cplusplus
}
#endif
#endif
