/* ardy-rt's C API: live characters, with no Python. docs/engines.md is the manual.
 *
 * Units   Metres, seconds and radians. Axes are right-handed with Y up. Heading 0 faces +Z, where the
 *         character's left is +X. Quaternions are (x, y, z, w), and ground positions are (x, z).
 *         With ardy_model_options.axes, all that you give and read is in your engine's axes and units.
 * Errors  A function that can fail returns an ardy_status. On failure it has changed nothing, a handle that
 *         it would have made is NULL, and ardy_last_error says why. No exception ever leaves a function.
 * Memory  No pointer that you pass is kept after the call. Text is UTF-8, paths included.
 * Structs Zero the struct, then set `size` to its sizeof. Zero or NULL in any other field is its default.
 *         Later versions only add fields at the end, so programs need not be compiled again.
 * Threads Any number of threads may use one model or one recording at once. A crowd is for one thread at a
 *         time, which need not always be the same one; different crowds are independent. Nothing may be using
 *         a handle while it is destroyed. The library never calls back. In a forked child, a crowd with a
 *         worker refuses all use, and destroying it does nothing.
 */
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
  ARDY_BAD_FILE = 2,       /* a model folder or a prompt bank is missing, damaged or of the wrong kind */
  ARDY_UNKNOWN_PROMPT = 3, /* the text is not stored, or the model has no action for the prompt */
  ARDY_OUT_OF_MEMORY = 4,
  ARDY_FAILURE = 5,    /* anything else, such as a thread that could not be started */
  ARDY_GPU_FAILURE = 6 /* the cuda backend has no GPU that it can use, cannot take this model, or failed */
};

/* One line on this thread's latest failure. It is valid until the thread's next one. */
ARDY_API const char* ardy_last_error(void);

/* Such as "0.1.0". */
ARDY_API const char* ardy_version(void);

/* ---- Models ---- */

typedef struct ardy_model ardy_model;

/* A file that is in memory. */
typedef struct ardy_file {
  uint32_t size;
  const char* name; /* such as "manifest.json" */
  const void* bytes;
  int64_t length;
} ardy_file;

typedef struct ardy_model_options {
  uint32_t size;
  int32_t threads;                 /* that share one batch's work. Default: every core, up to 4 */
  const char* precision;           /* "fp32" (default), "fp16" or "int8": docs/engines.md says where */
  const char* const* prompt_banks; /* files to consult, in order, before the model's own */
  int64_t prompt_bank_count;
  const char* backend; /* "cpu" (default), or "cuda" in a library that was built with it */
  /* Of this model and all that is made with it: "godot" (default), "unity", "unreal", or where a character's
   * right, up and forward point at heading 0, as in "-x+z-y". Up must be positive. A ground position is then
   * the two other coordinates, in order, and a heading is the angle of a quaternion about the up axis. */
  const char* axes;
  double units_per_metre;      /* Default: 100 for "unreal", and otherwise 1 */
  const ardy_file* bank_files; /* prompt banks in memory, to consult after those on disk */
  int64_t bank_file_count;
} ardy_model_options;

/* `folder` holds a manifest.json. `options` may be NULL. */
ARDY_API ardy_status ardy_model_load(const char* folder, const ardy_model_options* options,
                                     ardy_model** model);

/* The same from the folder's manifest.json and .safetensors files, as read from a game's packed assets. */
ARDY_API ardy_status ardy_model_load_memory(const ardy_file* files, int64_t count,
                                            const ardy_model_options* options, ardy_model** model);

/* Rigs, crowds and recordings keep what they need of it, so they may be destroyed later. NULL is allowed. */
ARDY_API void ardy_model_destroy(ardy_model* model);

/* Arrays and strings are the model's, and last until it is destroyed. */
typedef struct ardy_model_info {
  uint32_t size;
  int32_t fps;
  int32_t joints;
  int32_t embedding_size;
  const char* const* joint_names; /* [joints] */
  const int32_t* parents;         /* [joints]. Joint 0 is the root, with -1; parents come first */
  const float* offsets; /* [joints, 3] from the parent at rest. The root's is where it stands at rest */
  const int32_t* contact_joints; /* [4]: left ankle, left toe, right ankle, right toe */
  const char* const* prompts;    /* [prompt_count]: every stored text, of banks and of actions */
  int64_t prompt_count;
} ardy_model_info;

ARDY_API ardy_status ardy_model_describe(const ardy_model* model, ardy_model_info* info);

ARDY_API ardy_status ardy_model_find_joint(const ardy_model* model, const char* name, int32_t* joint);

/* Copies a prompt's embedding from a bank, or else its action's code. `count` must be the model's
 * embedding_size. */
ARDY_API ardy_status ardy_model_find_embedding(const ardy_model* model, const char* prompt, float* embedding,
                                               int32_t count);

/* ---- Actions ---- */

enum {
  ARDY_ACTION_HOLD = 0,   /* goes on while it is asked for */
  ARDY_ACTION_ONCE = 1,   /* a one-shot, for ardy_play */
  ARDY_ACTION_GAIT = 2,   /* travels straight ahead unless it is steered */
  ARDY_ACTION_POSTURE = 3 /* is entered, held and left */
};

/* Its strings are the model's, and last until that is destroyed. Each of them serves as a prompt. */
typedef struct ardy_action {
  uint32_t size;
  int32_t kind;
  const char* name;
  const char* const* wordings; /* [wording_count], the plainest first */
  int32_t wording_count;
  int32_t while_moving; /* 1 if it was trained under steering */
  double seconds;       /* that a one-shot takes, and 0 for the others */
  double speed;         /* m/s of a plain gait that is not steered, and 0 for the others */
} ardy_action;

/* 0 for NULL, and for a model that takes plain embeddings. */
ARDY_API int32_t ardy_model_action_count(const ardy_model* model);
ARDY_API ardy_status ardy_model_action(const ardy_model* model, int32_t index, ardy_action* action);

/* The action that ardy_set_prompt would play. */
ARDY_API ardy_status ardy_model_find_action(const ardy_model* model, const char* prompt, ardy_action* action);

/* The action that comes nearest to an embedding, even to one that ardy_set_embedding would refuse. */
ARDY_API ardy_status ardy_model_nearest_action(const ardy_model* model, const float* embedding, int32_t count,
                                               ardy_action* action);

/* ---- Rigs: your own characters ---- */

typedef struct ardy_rig ardy_rig;

/* A character's joints as your engine has them, in any order, and at rest in any standing pose on a floor at
 * height 0. They may include a ground root, props and hair. Poses come back with the same joints. */
typedef struct ardy_rig_description {
  uint32_t size;
  int32_t joints;
  const char* const* names;  /* [joints] */
  const int32_t* parents;    /* [joints], with -1 for none */
  const float* translations; /* [joints, 3] relative to each parent */
  const float* rotations;    /* [joints, 4] likewise. Default: none is turned */
  const float* scales;       /* [joints, 3] likewise. Default: 1 */
  /* [joints]: a part of the body such as "LeftForeArm", or NULL. It is for joints that are not recognised,
   * and docs/rigs.md lists the parts. */
  const char* const* roles;
  int32_t no_fingers; /* leaves them at rest */
  /* Points on the skin of each foot, such as its heel, ball and tip, which are then kept out of the floor.
   * Each has 5 values: its place from the ankle, in the character's axes at rest, and the shares by which it
   * is skinned to the toes and to the shin. Default: the feet are judged by their joints. */
  const float* left_sole;  /* [left_sole_points, 5] */
  const float* right_sole; /* [right_sole_points, 5] */
  int32_t left_sole_points;
  int32_t right_sole_points;
} ardy_rig_description;

/* It never changes, so any number of threads and of this model's characters may share it. */
ARDY_API ardy_status ardy_rig_create(const ardy_model* model, const ardy_rig_description* description,
                                     ardy_rig** rig);

/* Crowds and recordings keep what they need of it. NULL is allowed. */
ARDY_API void ardy_rig_destroy(ardy_rig* rig);

typedef struct ardy_rig_info {
  uint32_t size;
  int32_t joints;
  int32_t hips; /* the joint whose place is a pose's `root` */
  float stride; /* its leg length over the model's, and so how much further it travels */
  /* [joints]: 0 for each that stays at rest, such as hair. It lasts as long as the rig. */
  const uint8_t* driven;
} ardy_rig_info;

ARDY_API ardy_status ardy_rig_describe(const ardy_rig* rig, ardy_rig_info* info);

/* ---- Poses ---- */

/* Your own buffers, with a row for each member or frame. Any of them may be NULL, and is then left out.
 * A member's poses are on its rig, or else on the model's skeleton. */
typedef struct ardy_poses {
  uint32_t size;
  int32_t joints; /* that a row has room for. Spare ones are left alone, and a pose that you give has none */
  int64_t rows;   /* that each buffer has room for */
  double* root;   /* [rows, 3]: the pelvis in world space */
  float* rotations;       /* [rows, joints, 4] relative to each parent. The model's are identity at rest */
  float* world_rotations; /* [rows, joints, 4] */
  float* positions;       /* [rows, joints, 3] in world space */
  uint8_t* contacts;      /* [rows, 4]: 1 where that one of the contact_joints is planted, else 0 */
  float* heading;         /* [rows]: where the pelvis faces */
  float* root_delta;      /* [rows, 3]: root motion of the last advance, in world axes, without teleports */
  float* heading_delta;   /* [rows] likewise */
  /* [rows, 2, 3]: how far the left and right thumb, index and other fingers curl, from 0 to 1 in a fist */
  float* hands;
  /* [rows, joints, 3] relative to each parent, as in ardy_rig_description. With `rotations` they pose a
   * character that stays at the origin, and that you have scaled by its `scale`. */
  float* translations;
  /* Says that a pose that you give is on the model's skeleton, though the member has a rig. */
  int32_t of_model;
} ardy_poses;

/* ---- Terrains. docs/terrain.md describes the method and its parameters. ---- */

typedef struct ardy_terrain ardy_terrain;

typedef struct ardy_height_field {
  uint32_t size;
  int32_t rows;         /* along z, the second coordinate of a ground position */
  int32_t columns;      /* along x, the first */
  const float* heights; /* [rows, columns] */
  double spacing;       /* between samples. It has no default */
  double origin[2];     /* of the first sample */
  /* One value each. */
  const float* clearance;  /* that a swinging foot keeps from an edge. Default: 0.04 */
  const float* max_shift;  /* of a footstep, to find a tread. Default: 0.16 */
  const float* max_tilt;   /* of a foot, or of a lying body. Default: 0.6 */
  const float* max_step;   /* ground further above or below is a wall or a drop. Default: 0.6 */
  const float* lean;       /* of the trunk, for each m/s of climb. Default: 0.3 */
  const ardy_model* model; /* whose axes and units it is in. It is needed unless they are the default */
} ardy_height_field;

/* It never changes, so any number of threads and characters may share it. */
ARDY_API ardy_status ardy_terrain_create(const ardy_height_field* field, ardy_terrain** terrain);

/* Characters keep what they need of it. NULL is allowed. */
ARDY_API void ardy_terrain_destroy(ardy_terrain* terrain);

/* At `position` [2]: bilinear between samples, and level beyond the border. */
ARDY_API ardy_status ardy_terrain_height(const ardy_terrain* terrain, const double* position, double* height);

/* ---- Streams and crowds ---- */

/* Characters on one clock, generated in batches. A stream is a crowd of one. */
typedef struct ardy_crowd ardy_crowd;

/* Members are numbered from 0 as they join, and a number is never used again. */
typedef int64_t ardy_member;
enum { ARDY_STREAM_MEMBER = 0 };

typedef struct ardy_crowd_options {
  uint32_t size;
  /* 0: a worker thread generates ahead, and ardy_advance never waits. Otherwise there is no worker:
   * ardy_advance generates what it needs, and the same commands at the same times give the same motion. */
  int32_t blocking;
  int32_t steps;          /* of denoising, per window. Default: the model's */
  int32_t history_frames; /* how far back a window sees. Default: the model's */
  const float* guidance;  /* [2]: weights of the text and of the constraints. Default: the model's */
  /* One value, from 0 to 5: how long the jump that a command makes is eased out for. Default: 0.4 */
  const double* blend_seconds;
} ardy_crowd_options;

typedef struct ardy_character {
  uint32_t size;
  int32_t embedding_size;
  const float* embedding; /* [embedding_size], in place of `prompt` */
  const char* prompt;     /* stored text, as for ardy_set_prompt. Default: no prompt */
  uint64_t seed;
  double position[2];
  double heading;
  /* Frames to continue from, at the model's fps, in place of a position and a heading. Every row of `root`,
   * `rotations` and, if given, `contacts` is read. */
  const ardy_poses* start;
  int32_t no_cleanup;          /* gives the network's own output */
  int32_t no_route;            /* shows the network the constraints alone, with no path leading up to them */
  const ardy_terrain* terrain; /* Default: a flat floor at y = 0 */
  const double* height;        /* one value: of what it starts on. Default: the terrain's */
  /* How briskly its route follows the stick, or sets out for a goal. Each is from 0.1 to 1000. */
  double acceleration; /* m/s^2, to speed up and to change direction. Default: 7 */
  double braking;      /* m/s^2. Default: 4 */
  double turn_rate;    /* rad/s. Default: 8 */
  /* Of the whole body and its strides, from 0.01 to 100. Default: 1. Every place that is given for it or read
   * of it, poses included, is in the world's metres, and only the model's `offsets` are for you to scale. */
  double scale;
  /* Default: the model's own skeleton. The crowd keeps every rig that it has been given. */
  const ardy_rig* rig;
} ardy_character;

/* An empty crowd with room for `capacity` members at once. `options` may be NULL. */
ARDY_API ardy_status ardy_crowd_create(const ardy_model* model, int32_t capacity,
                                       const ardy_crowd_options* options, ardy_crowd** crowd);

/* A crowd whose only member is ARDY_STREAM_MEMBER. `character` and `options` may be NULL. */
ARDY_API ardy_status ardy_stream_create(const ardy_model* model, const ardy_character* character,
                                        const ardy_crowd_options* options, ardy_crowd** stream);

/* Waits for the batch in progress, and stops the worker. NULL is allowed. */
ARDY_API void ardy_crowd_destroy(ardy_crowd* crowd);

/* Adds an array of characters, and waits for their first frames. They get consecutive numbers, of which
 * `first` receives the lowest unless it is NULL. */
ARDY_API ardy_status ardy_crowd_add(ardy_crowd* crowd, const ardy_character* characters, int32_t count,
                                    ardy_member* first);

/* The same without waiting. Each takes commands at once, and stands at its start until it is `ready`. */
ARDY_API ardy_status ardy_crowd_join(ardy_crowd* crowd, const ardy_character* characters, int32_t count,
                                     ardy_member* first);

/* The rows of later members move up one place. */
ARDY_API ardy_status ardy_crowd_remove(ardy_crowd* crowd, ardy_member member);

/* 0 for NULL. The time is the sum of every `seconds` that was advanced. Most of a crowd's cost is in the
 * windows that it has generated, which include those that a command replaced. */
ARDY_API int32_t ardy_crowd_size(const ardy_crowd* crowd);
ARDY_API double ardy_crowd_time(const ardy_crowd* crowd);
ARDY_API int64_t ardy_crowd_windows(const ardy_crowd* crowd);

/* ---- Level of detail, for members that are far away or out of sight. docs/detail.md describes it. ---- */

typedef struct ardy_detail {
  uint32_t size;
  int32_t steps;         /* of denoising, if fewer than the crowd's */
  double replan_seconds; /* the least time between replans, which may be infinite. Default: none */
  double pose_rate;      /* how often the joints turn, in Hz. Default: on every ardy_advance */
  int32_t no_cleanup;
  int32_t paused; /* its clock stands still */
} ardy_detail;

/* A preset: level 0 is full detail, 1 to 3 are ever cheaper, and 4 is paused. */
ARDY_API ardy_status ardy_set_detail_level(ardy_crowd* crowd, ardy_member member, int32_t level);

/* NULL is full detail. */
ARDY_API ardy_status ardy_set_detail(ardy_crowd* crowd, ardy_member member, const ardy_detail* detail);
ARDY_API ardy_status ardy_member_detail(const ardy_crowd* crowd, ardy_member member, ardy_detail* detail);

/* ---- Playing. None of these allocates, unless it fails, a member is being recorded, or one step
 * brings a member more than ten events. ---- */

/* Plays up to 60 s. Unless the crowd is blocking, it never waits, locks or runs a network. */
ARDY_API ardy_status ardy_advance(ardy_crowd* crowd, double seconds);

/* Writes one member's pose, interpolated to the crowd's time, into row 0. */
ARDY_API ardy_status ardy_read_pose(const ardy_crowd* crowd, ardy_member member, const ardy_poses* poses);

/* Writes a row for each member, in the order that they joined. */
ARDY_API ardy_status ardy_read_poses(const ardy_crowd* crowd, const ardy_poses* poses);

typedef struct ardy_member_info {
  uint32_t size;
  int32_t row;         /* its own, in ardy_read_poses */
  int32_t joints;      /* in its poses */
  int32_t ready;       /* 0 from ardy_crowd_join until its first frames play, and otherwise 1 */
  const char* playing; /* the one-shot that has begun and not ended, or NULL. It lasts as long as the crowd */
  double ground[3];    /* where it stands, under its hips. A teleport to there changes nothing */
} ardy_member_info;

ARDY_API ardy_status ardy_member_describe(const ardy_crowd* crowd, ardy_member member,
                                          ardy_member_info* info);

/* How many times playback has outrun generation, and the member has eased to a hold. */
ARDY_API ardy_status ardy_underruns(const ardy_crowd* crowd, ardy_member member, int32_t* count);

/* What a game reacts to. docs/one-shots.md says when each comes. */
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
  double time;        /* on the clock of ardy_member_time */
  ardy_member member; /* -1 in a recording */
  const char* action; /* its name, or NULL. It lasts as long as the crowd or the recording */
} ardy_event;

/* The events of the last ardy_advance, member by member and then in order. `count` receives how many there
 * are, and the first `room` go to `events`, of which only the first needs its `size` set. */
ARDY_API ardy_status ardy_read_events(const ardy_crowd* crowd, ardy_event* events, int64_t room,
                                      int64_t* count);

/* ---- Commands. Each takes effect on the next motion frame. ---- */

/* An action's name or stored wording, or text in a prompt bank. NULL or blank text is no prompt. A prompt
 * takes hold at the nearest token, which can be one frame later than other commands. */
ARDY_API ardy_status ardy_set_prompt(ardy_crowd* crowd, ardy_member member, const char* prompt);

/* A sentence embedding, or an action's code. `count` must be the model's embedding_size. */
ARDY_API ardy_status ardy_set_embedding(ardy_crowd* crowd, ardy_member member, const float* embedding,
                                        int32_t count);

/* ardy_set_prompt for `count` members at once, each with its own of `prompts`. If `members` is NULL they are
 * all the crowd's, in the order of their rows. */
ARDY_API ardy_status ardy_set_prompts(ardy_crowd* crowd, const ardy_member* members,
                                      const char* const* prompts, int32_t count);

/* ardy_set_prompt at each of the rising `times`, which count from now and start with 0. Any later prompt
 * cancels the rest. */
ARDY_API ardy_status ardy_set_timeline(ardy_crowd* crowd, ardy_member member, int32_t count,
                                       const double* times, const char* const* prompts);

/* Plays a one-shot once, and then goes back to the prompt. `action` is stored text, as for ardy_set_prompt.
 * If one is playing, this comes next, in place of any that was waiting. NULL cuts it short. */
ARDY_API ardy_status ardy_play(ardy_crowd* crowd, ardy_member member, const char* action);

/* Travels at `velocity` [2] in m/s until told otherwise; NULL lets go of the stick. `facing` is one heading,
 * or NULL to face where it goes. */
ARDY_API ardy_status ardy_steer(ardy_crowd* crowd, ardy_member member, const double* velocity,
                                const double* facing);

/* Steers every member, in the order of their rows. `count` must be the crowd's size. `velocities` is [count,
 * 2], or NULL to let go of every stick. `facings` is [count] or NULL, and a NaN in it faces where that member
 * goes. */
ARDY_API ardy_status ardy_steer_all(ardy_crowd* crowd, const double* velocities, const double* facings,
                                    int32_t count);

/* The feet cannot follow more than this many m/s at a scale of 1, so a faster stick is cut to it. */
#define ARDY_TOP_SPEED 6.0

/* By how many m/s the member's stick is being cut: 0 unless it asks for more than ARDY_TOP_SPEED. */
ARDY_API ardy_status ardy_excess_speed(const ardy_crowd* crowd, ardy_member member, double* excess);

/* Puts the root at `position` [2] in mid-stride, facing `heading` unless that is NULL. */
ARDY_API ardy_status ardy_teleport(ardy_crowd* crowd, ardy_member member, const double* position,
                                   const double* heading);

/* Shifts the character by `offset` [2], as after a collision. */
ARDY_API ardy_status ardy_correct_root(ardy_crowd* crowd, ardy_member member, const double* offset);

/* The same two with (x, y, z). A teleport's y is the height of what the character then stands on, which is
 * never below its terrain. A correction's y raises that. */
ARDY_API ardy_status ardy_teleport_3d(ardy_crowd* crowd, ardy_member member, const double* position,
                                      const double* heading);
ARDY_API ardy_status ardy_correct_root_3d(ardy_crowd* crowd, ardy_member member, const double* offset);

/* One value each. */
typedef struct ardy_gaze_options {
  uint32_t size;
  const float* max_yaw;   /* to either side of where the action points the chest. Default: 1.6 */
  const float* max_pitch; /* and likewise up or down. Default: 0.9 */
  const float* spine;     /* its share of the turn. Default: 0.25 */
  const float* seconds;   /* to turn to a new point, or back. Default: 0.4 */
} ardy_gaze_options;

/* Turns the face to `point` [3] until told otherwise; NULL lets go. `options` may be NULL. */
ARDY_API ardy_status ardy_look_at(ardy_crowd* crowd, ardy_member member, const double* point,
                                  const ardy_gaze_options* options);

/* ---- Constraints, in world space. Times are on the clock of ardy_member_time, and not in its past. ---- */

/* Be at `position` [2], facing `heading` unless that is NULL. */
ARDY_API ardy_status ardy_add_waypoint(ardy_crowd* crowd, ardy_member member, double time,
                                       const double* position, const double* heading);

/* Follow straight lines through `positions` [count, 2] at rising `times`. `headings` [count] may be NULL. */
ARDY_API ardy_status ardy_add_trajectory(ardy_crowd* crowd, ardy_member member, int32_t count,
                                         const double* times, const double* positions,
                                         const double* headings);

/* The same through `positions` [count, 3], whose y is the height of what the character stands on. With one
 * point it is a waypoint. */
ARDY_API ardy_status ardy_add_trajectory_3d(ardy_crowd* crowd, ardy_member member, int32_t count,
                                            const double* times, const double* positions,
                                            const double* headings);

/* Take the pose in row 0 of `root` and `rotations`. Unless they are NULL, it is first moved to `position` [2]
 * and turned to `heading`. */
ARDY_API ardy_status ardy_add_keyframe(ardy_crowd* crowd, ardy_member member, double time,
                                       const ardy_poses* pose, const double* position, const double* heading);

/* Have a joint at `position` [3], with the world `rotation` [4]. One of the two may be NULL. The joint is one
 * of the model's, even if the member has a rig. */
ARDY_API ardy_status ardy_add_joint_target(ardy_crowd* crowd, ardy_member member, double time, int32_t joint,
                                           const double* position, const float* rotation);

/* The same, held for `hold` seconds more. */
ARDY_API ardy_status ardy_hold_joint_target(ardy_crowd* crowd, ardy_member member, double time, double hold,
                                            int32_t joint, const double* position, const float* rotation);

/* The prompt and the stick stay. */
ARDY_API ardy_status ardy_clear_constraints(ardy_crowd* crowd, ardy_member member);

/* ---- Snapshots. docs/snapshots.md says what they hold, and when the motion is the same bit for bit. ---- */

typedef struct ardy_snapshot ardy_snapshot;

/* Saves a member. It changes nothing, and waits for no network. */
ARDY_API ardy_status ardy_snapshot_create(ardy_crowd* crowd, ardy_member member, ardy_snapshot** snapshot);

/* What to store. The bytes last until the snapshot is destroyed. NULL is allowed, and gives NULL or 0. */
ARDY_API const void* ardy_snapshot_bytes(const ardy_snapshot* snapshot);
ARDY_API int64_t ardy_snapshot_size(const ardy_snapshot* snapshot);
ARDY_API void ardy_snapshot_destroy(ardy_snapshot* snapshot);

/* A stream that goes on from stored bytes, with the time and the options that it had. `terrain` is the one
 * that it stood on, or NULL if it had none, and `blocking` is as in ardy_crowd_options. Bytes that are
 * damaged, or are of another model, give ARDY_INVALID_ARGUMENT. */
ARDY_API ardy_status ardy_stream_resume(const ardy_model* model, const void* bytes, int64_t size,
                                        const ardy_terrain* terrain, int32_t blocking, ardy_crowd** stream);

/* The same as a new member of a crowd, whose steps, guidance and history_frames must be the snapshot's.
 * `member` may be NULL. A crowd that has neither played nor had a member takes the snapshot's time. */
ARDY_API ardy_status ardy_crowd_resume(ardy_crowd* crowd, const void* bytes, int64_t size,
                                       const ardy_terrain* terrain, ardy_member* member);

/* The same two for a member that had a rig, which must be given again. */
ARDY_API ardy_status ardy_stream_resume_rigged(const ardy_model* model, const void* bytes, int64_t size,
                                               const ardy_terrain* terrain, const ardy_rig* rig,
                                               int32_t blocking, ardy_crowd** stream);
ARDY_API ardy_status ardy_crowd_resume_rigged(ardy_crowd* crowd, const void* bytes, int64_t size,
                                              const ardy_terrain* terrain, const ardy_rig* rig,
                                              ardy_member* member);

/* The clock of a member's constraints, events and recordings. It is ardy_crowd_time, unless the member was
 * resumed or has been paused. */
ARDY_API ardy_status ardy_member_time(const ardy_crowd* crowd, ardy_member member, double* seconds);

/* ---- Recordings ---- */

typedef struct ardy_recording ardy_recording;

/* Keeps every motion frame from now on, so memory grows until it is stopped. */
ARDY_API ardy_status ardy_start_recording(ardy_crowd* crowd, ardy_member member);
ARDY_API ardy_status ardy_stop_recording(ardy_crowd* crowd, ardy_member member, ardy_recording** recording);

/* 0 for NULL. Frames are at the model's fps, and the start is the member's time of the first. */
ARDY_API int64_t ardy_recording_frames(const ardy_recording* recording);
ARDY_API double ardy_recording_start(const ardy_recording* recording);

/* Writes a row for each frame. `root_delta` and `heading_delta` must be NULL. */
ARDY_API ardy_status ardy_recording_read(const ardy_recording* recording, const ardy_poses* poses);

/* A new recording of the whole cycles in this one that last about `seconds`, or of all its frames for 0. Its
 * last frame repeats its first, further along the ground, and the seam is as smooth as the other frames. */
ARDY_API ardy_status ardy_recording_loop(const ardy_recording* recording, double seconds,
                                         ardy_recording** loop);

/* As ardy_read_events. */
ARDY_API ardy_status ardy_recording_events(const ardy_recording* recording, ardy_event* events, int64_t room,
                                           int64_t* count);

/* NULL is allowed. */
ARDY_API void ardy_recording_destroy(ardy_recording* recording);

#ifdef __cplusplus
}
#endif

#endif
