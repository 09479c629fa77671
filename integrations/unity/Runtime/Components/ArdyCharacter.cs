using System;
using UnityEngine;

namespace Ardy
{
    /// <summary>Drives a Humanoid character from a stick and a prompt. Moving its transform teleports it.</summary>
    [RequireComponent(typeof(Animator)), DisallowMultipleComponent]
    public sealed class ArdyCharacter : MonoBehaviour
    {
        [Tooltip("An action's name or stored wording, such as walk, run or dance."), Delayed]
        public string prompt = "walk";
        [Tooltip("Where to go, in metres a second along the world's X and Z.")]
        public Vector2 stick;
        [Tooltip("Without this the stick is let go, and the character goes where its prompt takes it.")]
        public bool steered = true;
        [Tooltip("0 is full detail, 1 to 3 are ever cheaper, and 4 is paused."), Range(0, 4)]
        public int detail;
        [Tooltip("Leave it empty for the crowd that all characters share.")]
        public ArdyCrowd crowd;

        /// <summary>In degrees about Y, or null to face where it goes.</summary>
        public float? Facing { get; set; }

        /// <summary>For every other command, such as Play and LookAt. It is null before Start, and while disabled.</summary>
        public Member Member { get; private set; }

        /// <summary>A one-shot's start, strike and end, a takeoff or a landing.</summary>
        public event Action<MotionEvent> Happened;

        Transform[] bones;
        Rig rig;
        Poses pose;
        string givenPrompt;
        int givenDetail;
        Vector3 shownPosition;
        Quaternion shownRotation;

        Point Place => new Point(transform.position.x, transform.position.y, transform.position.z);
        double Heading => transform.eulerAngles.y * Mathf.Deg2Rad;

        void Start()
        {
            if (crowd == null) crowd = ArdyCrowd.Shared;
            var animator = GetComponent<Animator>();
            bones = HumanoidBones.Of(animator);
            rig = crowd.RigFor(animator.avatar, HumanoidBones.Describe(animator, bones));
            pose = new Poses(1, bones.Length, PoseFields.Root | PoseFields.Rotations | PoseFields.Heading);
            OnEnable();
        }

        void OnEnable()
        {
            if (rig == null) return;
            Member = crowd.Join(this, new Character
            {
                Prompt = givenPrompt = prompt,
                Rig = rig,
                Scale = transform.lossyScale.y,
                X = Place.X,
                Z = Place.Z,
                Heading = Heading,
                Terrain = crowd.Terrain,
                Height = crowd.Terrain == null ? Place.Y : (double?)null,
            });
            givenDetail = 0;
            NotePlace();
        }

        void OnDisable()
        {
            if (Member != null && crowd != null) crowd.Leave(Member);
            Member = null;
        }

        internal void Command()
        {
            try
            {
                if (transform.position != shownPosition || transform.rotation != shownRotation) Member.Teleport(Place, Heading);
                NotePlace();
                if (detail != givenDetail) Member.SetDetailLevel(givenDetail = detail);
                if (prompt != givenPrompt) Member.SetPrompt(givenPrompt = prompt);
                if (steered) Member.Steer(stick.x, stick.y, Facing * Mathf.Deg2Rad);
                else Member.LetGoOfStick();
            }
            catch (ArdyException error)
            {
                // It goes on as it was, and so do the others.
                Debug.LogWarning(error.Message, this);
            }
        }

        internal void Show()
        {
            if (!Member.Ready) return;
            Member.ReadPose(pose);
            Point ground = Member.Ground;
            transform.SetPositionAndRotation(
                new Vector3((float)ground.X, (float)ground.Y, (float)ground.Z), Quaternion.Euler(0, pose.Heading[0] * Mathf.Rad2Deg, 0));
            NotePlace();
            bones[0].SetPositionAndRotation(new Vector3((float)pose.Root[0], (float)pose.Root[1], (float)pose.Root[2]), Rotation(0));
            for (int joint = 1; joint < bones.Length; joint++)
            {
                if (rig.IsDriven(joint) && bones[joint] != null) bones[joint].localRotation = Rotation(joint);
            }
        }

        internal void Raise(MotionEvent happened) => Happened?.Invoke(happened);

        Quaternion Rotation(int joint)
        {
            float[] all = pose.Rotations;
            return new Quaternion(all[4 * joint], all[4 * joint + 1], all[4 * joint + 2], all[4 * joint + 3]);
        }

        void NotePlace()
        {
            shownPosition = transform.position;
            shownRotation = transform.rotation;
        }
    }
}
