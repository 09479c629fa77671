using System;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>As ardy_rig_description: a character's joints, standing at rest, each relative to its parent.</summary>
    public sealed class RigDescription
    {
        public string[] Names;
        public int[] Parents;
        public float[] Translations, Rotations, Scales;
        /// <summary>For each joint, a part of the body such as "LeftForeArm", or null to recognise it.</summary>
        public string[] Roles;
        public bool Fingers = true;
        /// <summary>Five values for each point on a foot's skin, or null to judge the feet by their joints.</summary>
        public float[] LeftSole, RightSole;
    }

    /// <summary>Your own character. Make one for each kind, and share it.</summary>
    public sealed unsafe class Rig : Handle
    {
        public readonly int Joints, Hips;
        /// <summary>Its leg length over the model's.</summary>
        public readonly float Stride;
        readonly byte[] driven;

        public Rig(Model model, RigDescription description)
        {
            int joints = description.Names.Length;
            int left = (description.LeftSole?.Length ?? 0) / 5, right = (description.RightSole?.Length ?? 0) / 5;
            using (var pins = new Pins())
            {
                var given = new ardy_rig_description
                {
                    size = (uint)sizeof(ardy_rig_description),
                    joints = joints,
                    names = pins.Texts(description.Names, joints, nameof(description.Names)),
                    parents = (int*)pins.Of(description.Parents, joints, nameof(description.Parents)),
                    translations = (float*)pins.Of(description.Translations, 3 * joints, nameof(description.Translations)),
                    rotations = (float*)pins.Of(description.Rotations, 4 * joints, nameof(description.Rotations)),
                    scales = (float*)pins.Of(description.Scales, 3 * joints, nameof(description.Scales)),
                    roles = pins.Texts(description.Roles, joints, nameof(description.Roles)),
                    no_fingers = description.Fingers ? 0 : 1,
                    left_sole = (float*)pins.Of(description.LeftSole, 5 * left, nameof(description.LeftSole)),
                    right_sole = (float*)pins.Of(description.RightSole, 5 * right, nameof(description.RightSole)),
                    left_sole_points = left,
                    right_sole_points = right,
                };
                fixed (IntPtr* made = &handle) Check(ardy_rig_create(model, &given, made));
            }
            var info = new ardy_rig_info { size = (uint)sizeof(ardy_rig_info) };
            Check(ardy_rig_describe(this, &info));
            Joints = info.joints;
            Hips = info.hips;
            Stride = info.stride;
            driven = Copy<byte>(info.driven, Joints, 1);
        }

        /// <summary>False for a joint that stays at rest, such as hair.</summary>
        public bool IsDriven(int joint) => driven[joint] != 0;

        protected override bool ReleaseHandle()
        {
            ardy_rig_destroy(handle);
            return true;
        }
    }
}
