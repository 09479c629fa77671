using System;
using System.Runtime.InteropServices;
using static Ardy.Native;

namespace Ardy
{
    [StructLayout(LayoutKind.Sequential)]
    public struct Point
    {
        public double X, Y, Z;

        public Point(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }
    }

    [Flags]
    public enum PoseFields
    {
        Root = 1,
        Rotations = 2,
        WorldRotations = 4,
        Positions = 8,
        Translations = 16,
        Contacts = 32,
        Heading = 64,
        Hands = 128,
        /// <summary>RootDelta and HeadingDelta, which a recording lacks.</summary>
        Deltas = 256,
        All = 511,
    }

    /// <summary>As ardy_poses: flat arrays with a row for each member or frame. Those not asked for are null.</summary>
    public sealed class Poses
    {
        public readonly int Rows, Joints;
        public readonly double[] Root;
        public readonly float[] Rotations, WorldRotations, Positions, Translations, Heading, Hands, RootDelta, HeadingDelta;
        public readonly byte[] Contacts;
        /// <summary>Says that a pose that you give is on the model's skeleton, though the member has a rig.</summary>
        public bool OfModel;

        public Poses(int rows, int joints, PoseFields fields = PoseFields.All)
        {
            Rows = rows;
            Joints = joints;
            Root = Column<double>(fields & PoseFields.Root, 3);
            Rotations = Column<float>(fields & PoseFields.Rotations, 4L * joints);
            WorldRotations = Column<float>(fields & PoseFields.WorldRotations, 4L * joints);
            Positions = Column<float>(fields & PoseFields.Positions, 3L * joints);
            Translations = Column<float>(fields & PoseFields.Translations, 3L * joints);
            Contacts = Column<byte>(fields & PoseFields.Contacts, 4);
            Heading = Column<float>(fields & PoseFields.Heading, 1);
            Hands = Column<float>(fields & PoseFields.Hands, 6);
            RootDelta = Column<float>(fields & PoseFields.Deltas, 3);
            HeadingDelta = Column<float>(fields & PoseFields.Deltas, 1);
        }

        T[] Column<T>(PoseFields asked, long width) => asked == 0 ? null : new T[checked(Rows * width)];

        internal unsafe ardy_poses Pinned(Pins pins) => new ardy_poses
        {
            size = (uint)sizeof(ardy_poses),
            joints = Joints,
            rows = Rows,
            root = (double*)pins.Of(Root),
            rotations = (float*)pins.Of(Rotations),
            world_rotations = (float*)pins.Of(WorldRotations),
            positions = (float*)pins.Of(Positions),
            contacts = (byte*)pins.Of(Contacts),
            heading = (float*)pins.Of(Heading),
            root_delta = (float*)pins.Of(RootDelta),
            heading_delta = (float*)pins.Of(HeadingDelta),
            hands = (float*)pins.Of(Hands),
            translations = (float*)pins.Of(Translations),
            of_model = OfModel ? 1 : 0,
        };
    }
}
