// Generated from ardy_rt.h by Tools~/generate.py. That header says what everything here means.
using System;
using System.Runtime.InteropServices;

namespace Ardy
{
    /// <summary>The C API as it is. Its structs are blittable, and its text is UTF-8.</summary>
    public static unsafe class Native
    {
        const string Library = "ardy_rt";
        const CallingConvention C = CallingConvention.Cdecl;

        public const int ARDY_OK = 0;
        public const int ARDY_INVALID_ARGUMENT = 1;
        public const int ARDY_BAD_FILE = 2;
        public const int ARDY_UNKNOWN_PROMPT = 3;
        public const int ARDY_OUT_OF_MEMORY = 4;
        public const int ARDY_FAILURE = 5;
        public const int ARDY_GPU_FAILURE = 6;
        public const int ARDY_ACTION_HOLD = 0;
        public const int ARDY_ACTION_ONCE = 1;
        public const int ARDY_ACTION_GAIT = 2;
        public const int ARDY_ACTION_POSTURE = 3;
        public const int ARDY_STREAM_MEMBER = 0;
        public const int ARDY_EVENT_START = 0;
        public const int ARDY_EVENT_END = 1;
        public const int ARDY_EVENT_STRIKE = 2;
        public const int ARDY_EVENT_TAKEOFF = 3;
        public const int ARDY_EVENT_LAND = 4;
        public const double ARDY_TOP_SPEED = 6.0;

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_file
        {
            public uint size;
            public byte* name;
            public void* bytes;
            public long length;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_model_options
        {
            public uint size;
            public int threads;
            public byte* precision;
            public byte** prompt_banks;
            public long prompt_bank_count;
            public byte* backend;
            public byte* axes;
            public double units_per_metre;
            public ardy_file* bank_files;
            public long bank_file_count;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_model_info
        {
            public uint size;
            public int fps;
            public int joints;
            public int embedding_size;
            public byte** joint_names;
            public int* parents;
            public float* offsets;
            public int* contact_joints;
            public byte** prompts;
            public long prompt_count;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_action
        {
            public uint size;
            public int kind;
            public byte* name;
            public byte** wordings;
            public int wording_count;
            public int while_moving;
            public double seconds;
            public double speed;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_rig_description
        {
            public uint size;
            public int joints;
            public byte** names;
            public int* parents;
            public float* translations;
            public float* rotations;
            public float* scales;
            public byte** roles;
            public int no_fingers;
            public float* left_sole;
            public float* right_sole;
            public int left_sole_points;
            public int right_sole_points;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_rig_info
        {
            public uint size;
            public int joints;
            public int hips;
            public float stride;
            public byte* driven;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_poses
        {
            public uint size;
            public int joints;
            public long rows;
            public double* root;
            public float* rotations;
            public float* world_rotations;
            public float* positions;
            public byte* contacts;
            public float* heading;
            public float* root_delta;
            public float* heading_delta;
            public float* hands;
            public float* translations;
            public int of_model;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_height_field
        {
            public uint size;
            public int rows;
            public int columns;
            public float* heights;
            public double spacing;
            public fixed double origin[2];
            public float* clearance;
            public float* max_shift;
            public float* max_tilt;
            public float* max_step;
            public float* lean;
            public IntPtr model;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_crowd_options
        {
            public uint size;
            public int blocking;
            public int steps;
            public int history_frames;
            public float* guidance;
            public double* blend_seconds;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_character
        {
            public uint size;
            public int embedding_size;
            public float* embedding;
            public byte* prompt;
            public ulong seed;
            public fixed double position[2];
            public double heading;
            public ardy_poses* start;
            public int no_cleanup;
            public int no_route;
            public IntPtr terrain;
            public double* height;
            public double acceleration;
            public double braking;
            public double turn_rate;
            public double scale;
            public IntPtr rig;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_detail
        {
            public uint size;
            public int steps;
            public double replan_seconds;
            public double pose_rate;
            public int no_cleanup;
            public int paused;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_member_info
        {
            public uint size;
            public int row;
            public int joints;
            public int ready;
            public byte* playing;
            public fixed double ground[3];
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_event
        {
            public uint size;
            public int kind;
            public double time;
            public long member;
            public byte* action;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ardy_gaze_options
        {
            public uint size;
            public float* max_yaw;
            public float* max_pitch;
            public float* spine;
            public float* seconds;
        }

        [DllImport(Library, CallingConvention = C)]
        public static extern byte* ardy_last_error();

        [DllImport(Library, CallingConvention = C)]
        public static extern byte* ardy_version();

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_load(byte* folder, ardy_model_options* options, IntPtr* model);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_load_memory(ardy_file* files, long count, ardy_model_options* options, IntPtr* model);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_model_destroy(IntPtr model);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_describe(Model model, ardy_model_info* info);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_find_joint(Model model, byte* name, int* joint);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_find_embedding(Model model, byte* prompt, float* embedding, int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_action_count(Model model);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_action(Model model, int index, ardy_action* action);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_find_action(Model model, byte* prompt, ardy_action* action);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_model_nearest_action(Model model, float* embedding, int count, ardy_action* action);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_rig_create(Model model, ardy_rig_description* description, IntPtr* rig);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_rig_destroy(IntPtr rig);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_rig_describe(Rig rig, ardy_rig_info* info);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_terrain_create(ardy_height_field* field, IntPtr* terrain);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_terrain_destroy(IntPtr terrain);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_terrain_height(HeightField terrain, double* position, double* height);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_create(Model model, int capacity, ardy_crowd_options* options, IntPtr* crowd);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_stream_create(Model model, ardy_character* character, ardy_crowd_options* options, IntPtr* stream);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_crowd_destroy(IntPtr crowd);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_add(Crowd crowd, ardy_character* characters, int count, long* first);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_join(Crowd crowd, ardy_character* characters, int count, long* first);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_remove(Crowd crowd, long member);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_size(Crowd crowd);

        [DllImport(Library, CallingConvention = C)]
        public static extern double ardy_crowd_time(Crowd crowd);

        [DllImport(Library, CallingConvention = C)]
        public static extern long ardy_crowd_windows(Crowd crowd);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_detail_level(Crowd crowd, long member, int level);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_detail(Crowd crowd, long member, ardy_detail* detail);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_member_detail(Crowd crowd, long member, ardy_detail* detail);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_advance(Crowd crowd, double seconds);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_read_pose(Crowd crowd, long member, ardy_poses* poses);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_read_poses(Crowd crowd, ardy_poses* poses);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_member_describe(Crowd crowd, long member, ardy_member_info* info);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_underruns(Crowd crowd, long member, int* count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_read_events(Crowd crowd, ardy_event* events, long room, long* count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_prompt(Crowd crowd, long member, byte* prompt);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_embedding(Crowd crowd, long member, float* embedding, int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_prompts(Crowd crowd, long* members, byte** prompts, int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_set_timeline(Crowd crowd, long member, int count, double* times, byte** prompts);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_play(Crowd crowd, long member, byte* action);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_steer(Crowd crowd, long member, double* velocity, double* facing);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_steer_all(Crowd crowd, double* velocities, double* facings, int count);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_excess_speed(Crowd crowd, long member, double* excess);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_teleport(Crowd crowd, long member, double* position, double* heading);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_correct_root(Crowd crowd, long member, double* offset);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_teleport_3d(Crowd crowd, long member, double* position, double* heading);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_correct_root_3d(Crowd crowd, long member, double* offset);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_look_at(Crowd crowd, long member, double* point, ardy_gaze_options* options);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_add_waypoint(Crowd crowd, long member, double time, double* position, double* heading);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_add_trajectory(Crowd crowd, long member, int count, double* times, double* positions, double* headings);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_add_trajectory_3d(Crowd crowd, long member, int count, double* times, double* positions, double* headings);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_add_keyframe(Crowd crowd, long member, double time, ardy_poses* pose, double* position, double* heading);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_add_joint_target(Crowd crowd, long member, double time, int joint, double* position, float* rotation);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_hold_joint_target(Crowd crowd, long member, double time, double hold, int joint, double* position, float* rotation);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_clear_constraints(Crowd crowd, long member);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_snapshot_create(Crowd crowd, long member, IntPtr* snapshot);

        [DllImport(Library, CallingConvention = C)]
        public static extern void* ardy_snapshot_bytes(IntPtr snapshot);

        [DllImport(Library, CallingConvention = C)]
        public static extern long ardy_snapshot_size(IntPtr snapshot);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_snapshot_destroy(IntPtr snapshot);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_stream_resume(Model model, void* bytes, long size, IntPtr terrain, int blocking, IntPtr* stream);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_resume(Crowd crowd, void* bytes, long size, IntPtr terrain, long* member);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_stream_resume_rigged(Model model, void* bytes, long size, IntPtr terrain, IntPtr rig, int blocking, IntPtr* stream);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_crowd_resume_rigged(Crowd crowd, void* bytes, long size, IntPtr terrain, IntPtr rig, long* member);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_member_time(Crowd crowd, long member, double* seconds);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_start_recording(Crowd crowd, long member);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_stop_recording(Crowd crowd, long member, IntPtr* recording);

        [DllImport(Library, CallingConvention = C)]
        public static extern long ardy_recording_frames(Recording recording);

        [DllImport(Library, CallingConvention = C)]
        public static extern double ardy_recording_start(Recording recording);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_recording_read(Recording recording, ardy_poses* poses);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_recording_loop(Recording recording, double seconds, IntPtr* loop);

        [DllImport(Library, CallingConvention = C)]
        public static extern int ardy_recording_events(Recording recording, ardy_event* events, long room, long* count);

        [DllImport(Library, CallingConvention = C)]
        public static extern void ardy_recording_destroy(IntPtr recording);
    }
}
