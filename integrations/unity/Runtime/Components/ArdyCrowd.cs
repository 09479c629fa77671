using System.Collections.Generic;
using System.IO;
using UnityEngine;

namespace Ardy
{
    /// <summary>Holds the model, and plays its characters in one batch. One is made if a character names none.</summary>
    [DefaultExecutionOrder(-100)] // so that cameras see this frame's poses in their own LateUpdate
    public sealed class ArdyCrowd : MonoBehaviour
    {
        [Tooltip("The folder in Resources that holds the model's files, each with .bytes after its name.")]
        public string modelFolder = "ArdyModel";
        [Tooltip("The most characters that there can be at once.")]
        public int capacity = 64;
        [Tooltip("How many threads generate motion. 0 is every core, up to 4.")]
        public int threads;
        [Tooltip("Generates on the main thread, so that the same commands always give the same motion.")]
        public bool repeatable;

        static ArdyCrowd shared;
        readonly Dictionary<long, ArdyCharacter> characters = new Dictionary<long, ArdyCharacter>();
        readonly Dictionary<(Avatar, string), Rig> rigs = new Dictionary<(Avatar, string), Rig>();
        readonly List<MotionEvent> events = new List<MotionEvent>();
        Model model;
        Crowd crowd;
        ulong joinings;

        public static ArdyCrowd Shared
        {
            get
            {
                if (shared != null) return shared;
                shared = new GameObject("Ardy Crowd").AddComponent<ArdyCrowd>();
                DontDestroyOnLoad(shared.gameObject);
                return shared;
            }
        }

        /// <summary>It is loaded when it is first asked for.</summary>
        public Model Model => model ?? (model = Load());

        /// <summary>The ground of those who join from now on. Without one, each stands at its own height.</summary>
        public HeightField Terrain { get; set; }

        Model Load()
        {
            var files = new Dictionary<string, byte[]>();
            foreach (TextAsset asset in Resources.LoadAll<TextAsset>(modelFolder))
            {
                files[asset.name] = asset.bytes;
                Resources.UnloadAsset(asset);
            }
            if (files.Count == 0)
                throw new FileNotFoundException($"Resources/{modelFolder} holds no model. See docs/unity.md in ardy-rt.");
            return new Model(files, new ModelOptions { Axes = "unity", Threads = threads });
        }

        /// <summary>A crowd keeps every rig that it is given, so characters of one kind share theirs.</summary>
        internal Rig RigFor(Avatar avatar, RigDescription description)
        {
            var kind = (avatar, string.Join("/", description.Names));
            if (!rigs.TryGetValue(kind, out Rig rig)) rigs[kind] = rig = new Rig(Model, description);
            return rig;
        }

        internal Member Join(ArdyCharacter character, Character start)
        {
            crowd = crowd ?? new Crowd(Model, capacity, new CrowdOptions { Blocking = repeatable });
            start.Seed = joinings++;
            Member member = crowd.Join(start);
            characters[member.Number] = character;
            return member;
        }

        internal void Leave(Member member)
        {
            if (characters.Remove(member.Number)) crowd.Remove(member);
        }

        void LateUpdate()
        {
            if (characters.Count == 0) return;
            foreach (ArdyCharacter character in characters.Values) character.Command();
            crowd.Advance(Time.deltaTime);
            foreach (ArdyCharacter character in characters.Values) character.Show();
            // These come last, since a handler may add or remove characters.
            crowd.ReadEvents(events);
            foreach (MotionEvent each in events)
            {
                if (characters.TryGetValue(each.Member, out ArdyCharacter character)) character.Raise(each);
            }
        }

        // The editor keeps the library loaded between runs, so nothing may be left for the garbage collector.
        void OnDestroy()
        {
            characters.Clear();
            crowd?.Dispose();
            foreach (Rig rig in rigs.Values) rig.Dispose();
            model?.Dispose();
        }
    }
}
