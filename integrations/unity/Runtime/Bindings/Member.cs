using System;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>As ardy_detail. The default is full detail.</summary>
    public struct Detail
    {
        public int Steps;
        public double ReplanSeconds, PoseRate;
        public bool NoCleanup, Paused;
    }

    /// <summary>As ardy_gaze_options.</summary>
    public struct GazeOptions
    {
        public float? MaxYaw, MaxPitch, Spine, Seconds;
    }

    /// <summary>One character of a crowd. Each command is that of ardy_rt.h, with headings in radians.</summary>
    public sealed unsafe class Member
    {
        public const double TopSpeed = ARDY_TOP_SPEED;

        public readonly Crowd Crowd;
        public readonly long Number;
        readonly Pins pins;

        internal Member(Crowd crowd, long number)
        {
            Crowd = crowd;
            Number = number;
            pins = crowd.Pins;
        }

        public bool Ready => Describe().ready != 0;
        /// <summary>Its row in Crowd.ReadPoses.</summary>
        public int Row => Describe().row;
        public int Joints => Describe().joints;

        /// <summary>The one-shot that has begun and not ended, or null.</summary>
        public string Playing
        {
            get
            {
                string name = Text(Describe().playing);
                GC.KeepAlive(Crowd);
                return name;
            }
        }

        /// <summary>The point under its root, on what it stands on.</summary>
        public Point Ground
        {
            get
            {
                ardy_member_info info = Describe();
                return *(Point*)info.ground;
            }
        }

        /// <summary>The clock of its constraints and events.</summary>
        public double Time
        {
            get
            {
                double seconds;
                Check(ardy_member_time(Crowd, Number, &seconds));
                return seconds;
            }
        }

        public int Underruns
        {
            get
            {
                int count;
                Check(ardy_underruns(Crowd, Number, &count));
                return count;
            }
        }

        public double ExcessSpeed
        {
            get
            {
                double excess;
                Check(ardy_excess_speed(Crowd, Number, &excess));
                return excess;
            }
        }

        public Detail Detail
        {
            get
            {
                var own = new ardy_detail { size = (uint)sizeof(ardy_detail) };
                Check(ardy_member_detail(Crowd, Number, &own));
                return new Detail
                {
                    Steps = own.steps,
                    ReplanSeconds = own.replan_seconds,
                    PoseRate = own.pose_rate,
                    NoCleanup = own.no_cleanup != 0,
                    Paused = own.paused != 0,
                };
            }
            set
            {
                var given = new ardy_detail
                {
                    size = (uint)sizeof(ardy_detail),
                    steps = value.Steps,
                    replan_seconds = value.ReplanSeconds,
                    pose_rate = value.PoseRate,
                    no_cleanup = value.NoCleanup ? 1 : 0,
                    paused = value.Paused ? 1 : 0,
                };
                Check(ardy_set_detail(Crowd, Number, &given));
            }
        }

        /// <summary>0 is full detail, 1 to 3 are ever cheaper, and 4 is paused.</summary>
        public void SetDetailLevel(int level) => Check(ardy_set_detail_level(Crowd, Number, level));

        /// <summary>Into row 0.</summary>
        public void ReadPose(Poses pose)
        {
            using (pins)
            {
                ardy_poses buffers = pose.Pinned(pins);
                Check(ardy_read_pose(Crowd, Number, &buffers));
            }
        }

        public void SetPrompt(string prompt)
        {
            using (pins) Check(ardy_set_prompt(Crowd, Number, pins.Of(prompt)));
        }

        public void SetEmbedding(float[] embedding)
        {
            using (pins) Check(ardy_set_embedding(Crowd, Number, (float*)pins.Of(embedding), embedding.Length));
        }

        /// <summary>The times count from now, and start with 0.</summary>
        public void SetTimeline(double[] times, string[] prompts)
        {
            using (pins)
                Check(ardy_set_timeline(Crowd, Number, times.Length, (double*)pins.Of(times), pins.Texts(prompts, times.Length, nameof(prompts))));
        }

        /// <summary>Plays a one-shot once, and then goes back to the prompt. Null cuts it short.</summary>
        public void Play(string action)
        {
            using (pins) Check(ardy_play(Crowd, Number, pins.Of(action)));
        }

        /// <summary>Travels at this velocity until told otherwise. Without a facing, it faces where it goes.</summary>
        public void Steer(double x, double z, double? facing = null)
        {
            var values = new Point(x, z, facing ?? 0);
            Check(ardy_steer(Crowd, Number, &values.X, facing.HasValue ? &values.Z : null));
        }

        public void LetGoOfStick() => Check(ardy_steer(Crowd, Number, null, null));

        public void Teleport(double x, double z, double? heading = null)
        {
            var values = new Point(x, z, heading ?? 0);
            Check(ardy_teleport(Crowd, Number, &values.X, heading.HasValue ? &values.Z : null));
        }

        /// <summary>Onto ground at the point's height.</summary>
        public void Teleport(Point position, double? heading = null)
        {
            double angle = heading ?? 0;
            Check(ardy_teleport_3d(Crowd, Number, &position.X, heading.HasValue ? &angle : null));
        }

        /// <summary>Shifts the character, as after a collision.</summary>
        public void CorrectRoot(Point offset) => Check(ardy_correct_root_3d(Crowd, Number, &offset.X));

        /// <summary>Null lets go.</summary>
        public void LookAt(Point? point, GazeOptions options = default(GazeOptions))
        {
            Point place = point.GetValueOrDefault();
            using (pins)
            {
                var given = new ardy_gaze_options
                {
                    size = (uint)sizeof(ardy_gaze_options),
                    max_yaw = pins.Of(options.MaxYaw),
                    max_pitch = pins.Of(options.MaxPitch),
                    spine = pins.Of(options.Spine),
                    seconds = pins.Of(options.Seconds),
                };
                Check(ardy_look_at(Crowd, Number, point.HasValue ? &place.X : null, &given));
            }
        }

        public void AddWaypoint(double time, double x, double z, double? heading = null)
        {
            using (pins) Check(ardy_add_waypoint(Crowd, Number, time, (double*)pins.Of(new[] { x, z }), pins.Of(heading)));
        }

        /// <summary>Through an (x, z) for each time, or through an (x, y, z) with the height of the ground.</summary>
        public void AddTrajectory(double[] times, double[] positions, double[] headings = null)
        {
            int count = times.Length;
            bool hasHeights = positions.Length == 3L * count;
            using (pins)
            {
                var when = (double*)pins.Of(times);
                var places = (double*)pins.Of(positions, (hasHeights ? 3L : 2L) * count, nameof(positions));
                var facings = (double*)pins.Of(headings, count, nameof(headings));
                Check(hasHeights
                    ? ardy_add_trajectory_3d(Crowd, Number, count, when, places, facings)
                    : ardy_add_trajectory(Crowd, Number, count, when, places, facings));
            }
        }

        /// <summary>Takes the pose in row 0, first moved to an (x, z) and turned, if those are given.</summary>
        public void AddKeyframe(double time, Poses pose, double[] position = null, double? heading = null)
        {
            using (pins)
            {
                ardy_poses given = pose.Pinned(pins);
                Check(ardy_add_keyframe(Crowd, Number, time, &given, (double*)pins.Of(position, 2, nameof(position)), pins.Of(heading)));
            }
        }

        /// <summary>For one of the model's joints, from Model.FindJoint. The rotation is a world (x, y, z, w).</summary>
        public void AddJointTarget(double time, int joint, Point? position, float[] rotation = null, double hold = 0)
        {
            Point place = position.GetValueOrDefault();
            using (pins)
            {
                var turn = (float*)pins.Of(rotation, 4, nameof(rotation));
                Check(ardy_hold_joint_target(Crowd, Number, time, hold, joint, position.HasValue ? &place.X : null, turn));
            }
        }

        public void ClearConstraints() => Check(ardy_clear_constraints(Crowd, Number));

        /// <summary>For Crowd.Resume. It holds all but the rig, the terrain and the detail.</summary>
        public byte[] Snapshot()
        {
            IntPtr snapshot;
            Check(ardy_snapshot_create(Crowd, Number, &snapshot));
            try
            {
                return Copy<byte>(ardy_snapshot_bytes(snapshot), checked((int)ardy_snapshot_size(snapshot)), 1);
            }
            finally
            {
                ardy_snapshot_destroy(snapshot);
            }
        }

        public void StartRecording() => Check(ardy_start_recording(Crowd, Number));

        public Recording StopRecording() => new Recording(this);

        ardy_member_info Describe()
        {
            var info = new ardy_member_info { size = (uint)sizeof(ardy_member_info) };
            Check(ardy_member_describe(Crowd, Number, &info));
            return info;
        }
    }
}
