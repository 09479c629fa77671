// As much of UnityEngine as the package uses, declared as Unity's scripting reference has it. Only transforms and
// resources do any work, and scales must be even.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using N = System.Numerics;

namespace UnityEngine
{
    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y) { this.x = x; this.y = y; }
        public static Vector2 operator *(Vector2 a, float d) => new Vector2(a.x * d, a.y * d);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        internal Vector3(N.Vector3 v) : this(v.X, v.Y, v.Z) { }
        internal N.Vector3 Own => new N.Vector3(x, y, z);
        public static Vector3 operator /(Vector3 a, float d) => new Vector3(a.Own / d);
        public static bool operator ==(Vector3 a, Vector3 b) => (a.Own - b.Own).Length() < 1e-5f;
        public static bool operator !=(Vector3 a, Vector3 b) => !(a == b);
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        Quaternion(N.Quaternion q) : this(q.X, q.Y, q.Z, q.W) { }
        internal N.Quaternion Own => new N.Quaternion(x, y, z, w);
        public static Quaternion Inverse(Quaternion q) => new Quaternion(N.Quaternion.Inverse(q.Own));
        public static Quaternion Euler(float x, float y, float z) =>
            new Quaternion(N.Quaternion.CreateFromYawPitchRoll(y * Mathf.Deg2Rad, x * Mathf.Deg2Rad, z * Mathf.Deg2Rad));
        public static Quaternion operator *(Quaternion a, Quaternion b) => new Quaternion(a.Own * b.Own);
        public static bool operator ==(Quaternion a, Quaternion b) => N.Quaternion.Dot(a.Own, b.Own) > 0.999999f;
        public static bool operator !=(Quaternion a, Quaternion b) => !(a == b);
    }

    public static class Mathf { public const float Deg2Rad = (float)Math.PI / 180, Rad2Deg = 1 / Deg2Rad; }
    public static class Time { public static float deltaTime => 1f / 32; }
    public static class Input
    {
        public static float GetAxis(string axisName) => 0;
        public static bool GetButton(string buttonName) => false;
        public static bool GetButtonDown(string buttonName) => false;
    }

    public static class Debug
    {
        public static void LogWarning(object message, Object context) => Console.WriteLine($"warning\t{message}");
    }

    public class Object
    {
        public string name { get; set; }
        public static void DontDestroyOnLoad(Object target) { }
    }

    public sealed class GameObject : Object
    {
        internal readonly List<Component> components = new List<Component>();

        public GameObject(string name) { this.name = name; AddComponent<Transform>(); }
        public Transform transform => (Transform)components[0];

        public T AddComponent<T>() where T : Component
        {
            var component = Activator.CreateInstance<T>();
            component.gameObject = this;
            component.name = name;
            components.Add(component);
            return component;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() => gameObject.components.OfType<T>().First();
        public T[] GetComponentsInChildren<T>(bool includeInactive) => gameObject.components.OfType<T>()
            .Concat(transform.children.SelectMany(child => child.GetComponentsInChildren<T>(includeInactive))).ToArray();
    }

    public class MonoBehaviour : Component { }

    public class Transform : Component
    {
        internal readonly List<Transform> children = new List<Transform>();

        public Transform parent { get; private set; }
        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; } = new Quaternion(0, 0, 0, 1);
        public Vector3 localScale { get; set; } = new Vector3(1, 1, 1);
        public Vector3 lossyScale => parent == null ? localScale : new Vector3(parent.lossyScale.Own * localScale.Own);
        public Quaternion rotation => parent == null ? localRotation : parent.rotation * localRotation;
        public Vector3 eulerAngles => new Vector3(0, 2 * (float)Math.Atan2(rotation.y, rotation.w) * Mathf.Rad2Deg, 0);
        public Vector3 position => parent == null ? localPosition : new Vector3(
            parent.position.Own + N.Vector3.Transform(localPosition.Own * parent.lossyScale.Own, parent.rotation.Own));

        public Vector3 InverseTransformPoint(Vector3 point) =>
            new Vector3(N.Vector3.Transform(point.Own - position.Own, Quaternion.Inverse(rotation).Own) / lossyScale.Own);

        public void SetParent(Transform above, bool worldPositionStays) => (parent = above).children.Add(this);

        public void SetPositionAndRotation(Vector3 place, Quaternion turn)
        {
            localPosition = parent == null ? place : parent.InverseTransformPoint(place);
            localRotation = parent == null ? turn : Quaternion.Inverse(parent.rotation) * turn;
        }
    }

    public enum HumanBodyBones
    {
        Hips, LeftUpperLeg, RightUpperLeg, LeftLowerLeg, RightLowerLeg, LeftFoot, RightFoot, Spine, Chest, Neck, Head,
        LeftShoulder, RightShoulder, LeftUpperArm, RightUpperArm, LeftLowerArm, RightLowerArm, LeftHand, RightHand,
        LeftToes, RightToes, LastBone = 55,
    }

    public class Avatar : Object { }

    public class Animator : Component
    {
        /// <summary>Not Unity's: the checks fill it in.</summary>
        public readonly Dictionary<HumanBodyBones, Transform> Bones = new Dictionary<HumanBodyBones, Transform>();

        public Avatar avatar { get; set; }
        public bool isHuman => Bones.Count > 0;
        public bool hasTransformHierarchy => true;
        public Transform GetBoneTransform(HumanBodyBones part) => Bones.ContainsKey(part) ? Bones[part] : null;
    }

    public class TextAsset : Object { public byte[] bytes { get; internal set; } }

    public static class Resources
    {
        public static T[] LoadAll<T>(string path) where T : Object => Directory.GetFiles($"Assets/Ardy/Resources/{path}", "*.bytes")
            .Select(file => new TextAsset { name = Path.GetFileNameWithoutExtension(file), bytes = File.ReadAllBytes(file) })
            .OfType<T>().ToArray();
        public static void UnloadAsset(Object asset) { }
    }

    public sealed class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public sealed class RangeAttribute : Attribute { public RangeAttribute(float min, float max) { } }
    public sealed class DelayedAttribute : Attribute { }
    public sealed class DisallowMultipleComponent : Attribute { }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }
    public sealed class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
}
