using System;
using System.Collections.Generic;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>A member's frames, at the model's Fps.</summary>
    public sealed unsafe class Recording : Handle
    {
        readonly int joints;

        public long Frames => ardy_recording_frames(this);
        /// <summary>The member's time of the first frame.</summary>
        public double Start => ardy_recording_start(this);

        internal Recording(Member member)
        {
            joints = member.Joints;
            fixed (IntPtr* made = &handle) Check(ardy_stop_recording(member.Crowd, member.Number, made));
        }

        Recording(Recording whole, double seconds)
        {
            joints = whole.joints;
            fixed (IntPtr* made = &handle) Check(ardy_recording_loop(whole, seconds, made));
        }

        /// <summary>The whole cycles that last about this long, or all the frames for 0, with the seam hidden.</summary>
        public Recording Loop(double seconds = 0) => new Recording(this, seconds);

        public Poses Read(PoseFields fields = PoseFields.All & ~PoseFields.Deltas)
        {
            var poses = new Poses(checked((int)Frames), joints, fields);
            using (var pins = new Pins())
            {
                ardy_poses buffers = poses.Pinned(pins);
                Check(ardy_recording_read(this, &buffers));
            }
            return poses;
        }

        public List<MotionEvent> Events()
        {
            var all = new List<MotionEvent>();
            using (var pins = new Pins())
                MotionEvent.Read(this, (own, events, room, count) => ardy_recording_events(own, events, room, count), pins, all);
            return all;
        }

        protected override bool ReleaseHandle()
        {
            ardy_recording_destroy(handle);
            return true;
        }
    }
}
