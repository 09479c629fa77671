using System;
using System.Collections.Generic;
using UnityEngine;

namespace Ardy
{
    /// <summary>Describes a Humanoid character to the library. Its avatar says which bone is which.</summary>
    static class HumanoidBones
    {
        static readonly Dictionary<HumanBodyBones, string> Roles = new Dictionary<HumanBodyBones, string>
        {
            [HumanBodyBones.Head] = "Head",
            [HumanBodyBones.LeftShoulder] = "LeftShoulder", [HumanBodyBones.RightShoulder] = "RightShoulder",
            [HumanBodyBones.LeftUpperArm] = "LeftArm", [HumanBodyBones.RightUpperArm] = "RightArm",
            [HumanBodyBones.LeftLowerArm] = "LeftForeArm", [HumanBodyBones.RightLowerArm] = "RightForeArm",
            [HumanBodyBones.LeftHand] = "LeftHand", [HumanBodyBones.RightHand] = "RightHand",
            [HumanBodyBones.LeftUpperLeg] = "LeftUpLeg", [HumanBodyBones.RightUpperLeg] = "RightUpLeg",
            [HumanBodyBones.LeftLowerLeg] = "LeftLeg", [HumanBodyBones.RightLowerLeg] = "RightLeg",
            [HumanBodyBones.LeftFoot] = "LeftFoot", [HumanBodyBones.RightFoot] = "RightFoot",
            [HumanBodyBones.LeftToes] = "LeftToeBase", [HumanBodyBones.RightToes] = "RightToeBase",
        };

        /// <summary>The hips, and then all that hangs from them.</summary>
        public static Transform[] Of(Animator animator)
        {
            Transform hips = animator.isHuman ? animator.GetBoneTransform(HumanBodyBones.Hips) : null;
            if (hips == null || !animator.hasTransformHierarchy)
            {
                throw new InvalidOperationException(
                    $"Import {animator.name} with its Animation Type set to Humanoid, and without Optimize Game Objects.");
            }
            var bones = new List<Transform>(hips.GetComponentsInChildren<Transform>(true));
            bones.Remove(hips);
            bones.Insert(0, hips);
            return bones.ToArray();
        }

        /// <summary>In the pose that the bones are in now, and in the character's own space.</summary>
        public static RigDescription Describe(Animator animator, Transform[] bones)
        {
            List<float> translations = new List<float>(), rotations = new List<float>(), scales = new List<float>();
            Transform character = animator.transform;
            foreach (Transform bone in bones)
            {
                bool isHips = bone == bones[0];
                Vector3 place = isHips ? character.InverseTransformPoint(bone.position) : bone.localPosition;
                Quaternion turn = isHips ? Quaternion.Inverse(character.rotation) * bone.rotation : bone.localRotation;
                Vector3 scale = isHips ? bone.lossyScale / character.lossyScale.y : bone.localScale;
                translations.AddRange(new[] { place.x, place.y, place.z });
                rotations.AddRange(new[] { turn.x, turn.y, turn.z, turn.w });
                scales.AddRange(new[] { scale.x, scale.y, scale.z });
            }
            var description = new RigDescription
            {
                Names = Array.ConvertAll(bones, bone => bone.name),
                Parents = Array.ConvertAll(bones, bone => Array.IndexOf(bones, bone.parent)),
                Translations = translations.ToArray(),
                Rotations = rotations.ToArray(),
                Scales = scales.ToArray(),
                Roles = new string[bones.Length],
            };
            for (var part = HumanBodyBones.Hips; part < HumanBodyBones.LastBone; part++)
            {
                int joint = Array.IndexOf(bones, animator.GetBoneTransform(part));
                if (joint < 0) continue;
                description.Names[joint] = part.ToString(); // fingers are found by name
                Roles.TryGetValue(part, out description.Roles[joint]);
            }
            return description;
        }
    }
}
