using System;
using System.Collections.Generic;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>As ardy_crowd_options.</summary>
    public sealed class CrowdOptions
    {
        /// <summary>No worker: Advance generates what it needs, and the motion can be repeated.</summary>
        public bool Blocking;
        public int Steps, HistoryFrames;
        /// <summary>The weights of the text and of the constraints.</summary>
        public float[] Guidance;
        public double? BlendSeconds;
    }

    /// <summary>Characters on one clock. It and its members are for one thread at a time.</summary>
    public sealed unsafe class Crowd : Handle
    {
        // Each call uses it anew, so that playing makes no garbage.
        internal readonly Pins Pins = new Pins();
        static readonly MotionEvent.Reader<Crowd> Events = (crowd, events, room, count) => ardy_read_events(crowd, events, room, count);

        public int Count => ardy_crowd_size(this);
        public double Time => ardy_crowd_time(this);
        public long Windows => ardy_crowd_windows(this);

        public Crowd(Model model, int capacity, CrowdOptions options = null)
        {
            options = options ?? new CrowdOptions();
            using (Pins)
            {
                var given = new ardy_crowd_options
                {
                    size = (uint)sizeof(ardy_crowd_options),
                    blocking = options.Blocking ? 1 : 0,
                    steps = options.Steps,
                    history_frames = options.HistoryFrames,
                    guidance = (float*)Pins.Of(options.Guidance, 2, nameof(options.Guidance)),
                    blend_seconds = Pins.Of(options.BlendSeconds),
                };
                fixed (IntPtr* made = &handle) Check(ardy_crowd_create(model, capacity, &given, made));
            }
        }

        Crowd() { }

        /// <summary>Goes on from a snapshot in a new crowd of one, which has the options that the snapshot needs.</summary>
        public static Member ResumeAlone(Model model, byte[] snapshot, HeightField terrain = null, Rig rig = null, bool blocking = false)
        {
            var crowd = new Crowd();
            using (Pins pins = crowd.Pins)
            fixed (IntPtr* made = &crowd.handle)
                Check(ardy_stream_resume_rigged(model, pins.Of(snapshot), snapshot.Length, pins.Of(terrain), pins.Of(rig), blocking ? 1 : 0, made));
            return new Member(crowd, ARDY_STREAM_MEMBER);
        }

        public Member Resume(byte[] snapshot, HeightField terrain = null, Rig rig = null)
        {
            long number;
            using (Pins) Check(ardy_crowd_resume_rigged(this, Pins.Of(snapshot), snapshot.Length, Pins.Of(terrain), Pins.Of(rig), &number));
            return new Member(this, number);
        }

        /// <summary>Returns at once. The member takes commands, and stands at its start until it is Ready.</summary>
        public Member Join(Character character)
        {
            long number;
            using (Pins)
            {
                ardy_character given = character.Pinned(Pins);
                Check(ardy_crowd_join(this, &given, 1, &number));
            }
            return new Member(this, number);
        }

        /// <summary>Waits for the newcomers' first frames.</summary>
        public Member[] Add(params Character[] characters)
        {
            long first;
            using (Pins)
            {
                var given = (ardy_character*)Pins.Room(checked(characters.Length * sizeof(ardy_character)));
                for (int index = 0; index < characters.Length; index++) given[index] = characters[index].Pinned(Pins);
                Check(ardy_crowd_add(this, given, characters.Length, &first));
            }
            var members = new Member[characters.Length];
            for (int index = 0; index < members.Length; index++) members[index] = new Member(this, first + index);
            return members;
        }

        public void Remove(Member member) => Check(ardy_crowd_remove(this, NumberOf(member)));

        public void Advance(double seconds) => Check(ardy_advance(this, seconds));

        /// <summary>A row for each member, in the order that they joined.</summary>
        public void ReadPoses(Poses poses)
        {
            using (Pins)
            {
                ardy_poses buffers = poses.Pinned(Pins);
                Check(ardy_read_poses(this, &buffers));
            }
        }

        /// <summary>Replaces what the list holds with the events of the last Advance.</summary>
        public void ReadEvents(List<MotionEvent> into)
        {
            using (Pins) MotionEvent.Read(this, Events, Pins, into);
        }

        /// <summary>Everyone's (x, z), or null to let go. A facing of NaN faces where that member goes.</summary>
        public void Steer(double[] velocities, double[] facings = null)
        {
            int count = Count;
            using (Pins)
            {
                var sticks = (double*)Pins.Of(velocities, 2 * count, nameof(velocities));
                Check(ardy_steer_all(this, sticks, (double*)Pins.Of(facings, count, nameof(facings)), count));
            }
        }

        /// <summary>One for each of the members, who are by default everyone.</summary>
        public void SetPrompts(string[] prompts, Member[] members = null)
        {
            long[] numbers = members == null ? null : Array.ConvertAll(members, NumberOf);
            using (Pins)
            {
                var told = (long*)Pins.Of(numbers, prompts.Length, nameof(members));
                Check(ardy_set_prompts(this, told, Pins.Texts(prompts, prompts.Length, nameof(prompts)), prompts.Length));
            }
        }

        long NumberOf(Member member)
        {
            if (member.Crowd != this) throw new ArgumentException("That is a member of another crowd.");
            return member.Number;
        }

        protected override bool ReleaseHandle()
        {
            ardy_crowd_destroy(handle);
            return true;
        }
    }
}
