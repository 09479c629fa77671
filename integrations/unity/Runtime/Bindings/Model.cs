using System;
using System.Collections.Generic;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>As ardy_model_options. Here and in the other options, zero or null is the default.</summary>
    public sealed class ModelOptions
    {
        public int Threads;
        public string Precision;
        public string Backend;
        /// <summary>"unity", "godot", "unreal", or a character's right, up and forward, as in "-x+z-y".</summary>
        public string Axes;
        public double UnitsPerMetre;
        /// <summary>The paths of prompt banks.</summary>
        public string[] PromptBanks;
        /// <summary>Prompt banks in memory, each with a name.</summary>
        public ICollection<KeyValuePair<string, byte[]>> BankFiles;
    }

    public enum ActionKind
    {
        Hold = ARDY_ACTION_HOLD,
        Once = ARDY_ACTION_ONCE,
        Gait = ARDY_ACTION_GAIT,
        Posture = ARDY_ACTION_POSTURE,
    }

    /// <summary>As ardy_action. Its name and each of its wordings serve as a prompt.</summary>
    public sealed class MotionAction
    {
        public readonly string Name;
        public readonly ActionKind Kind;
        public readonly string[] Wordings;
        public readonly bool WhileMoving;
        public readonly double Seconds, Speed;

        internal unsafe MotionAction(ardy_action action)
        {
            Name = Text(action.name);
            Kind = (ActionKind)action.kind;
            Wordings = Texts(action.wordings, action.wording_count);
            WhileMoving = action.while_moving != 0;
            Seconds = action.seconds;
            Speed = action.speed;
        }
    }

    /// <summary>Any number of threads may use one at once.</summary>
    public sealed unsafe class Model : Handle
    {
        public static string LibraryVersion => Text(ardy_version());

        public int Fps => Describe().fps;
        public int Joints => Describe().joints;
        public int EmbeddingSize => Describe().embedding_size;

        /// <summary>From a model's folder.</summary>
        public Model(string folder, ModelOptions options = null)
        {
            using (var pins = new Pins())
            {
                ardy_model_options given = Pinned(options ?? new ModelOptions(), pins);
                fixed (IntPtr* made = &handle) Check(ardy_model_load(pins.Of(folder), &given, made));
            }
        }

        /// <summary>From the bytes of that folder's manifest.json and .safetensors files, by name.</summary>
        public Model(ICollection<KeyValuePair<string, byte[]>> files, ModelOptions options = null)
        {
            using (var pins = new Pins())
            {
                ardy_model_options given = Pinned(options ?? new ModelOptions(), pins);
                fixed (IntPtr* made = &handle) Check(ardy_model_load_memory(Pinned(files, pins), files.Count, &given, made));
            }
        }

        // The model's own skeleton, as in ardy_model_info.
        public string[] JointNames() => Copied(info => Texts(info.joint_names, info.joints));
        public int[] Parents() => Copied(info => Copy<int>(info.parents, info.joints, sizeof(int)));
        public float[] Offsets() => Copied(info => Copy<float>(info.offsets, 3 * info.joints, sizeof(float)));
        public int[] ContactJoints() => Copied(info => Copy<int>(info.contact_joints, 4, sizeof(int)));

        /// <summary>Every text that serves as a prompt.</summary>
        public string[] Prompts() => Copied(info => Texts(info.prompts, info.prompt_count));

        public int FindJoint(string name)
        {
            int joint;
            using (var pins = new Pins()) Check(ardy_model_find_joint(this, pins.Of(name), &joint));
            return joint;
        }

        public float[] FindEmbedding(string prompt)
        {
            var embedding = new float[EmbeddingSize];
            using (var pins = new Pins())
                Check(ardy_model_find_embedding(this, pins.Of(prompt), (float*)pins.Of(embedding), embedding.Length));
            return embedding;
        }

        public MotionAction[] Actions()
        {
            var all = new MotionAction[ardy_model_action_count(this)];
            for (int index = 0; index < all.Length; index++)
                all[index] = Found((pins, action) => ardy_model_action(this, index, action));
            return all;
        }

        /// <summary>The action that a prompt would play.</summary>
        public MotionAction FindAction(string prompt) =>
            Found((pins, action) => ardy_model_find_action(this, pins.Of(prompt), action));

        public MotionAction NearestAction(float[] embedding) =>
            Found((pins, action) => ardy_model_nearest_action(this, (float*)pins.Of(embedding), embedding.Length, action));

        protected override bool ReleaseHandle()
        {
            ardy_model_destroy(handle);
            return true;
        }

        ardy_model_info Describe()
        {
            var info = new ardy_model_info { size = (uint)sizeof(ardy_model_info) };
            Check(ardy_model_describe(this, &info));
            return info;
        }

        // What the library hands out is the model's, so these two keep that from being freed meanwhile.
        T Copied<T>(Func<ardy_model_info, T> copy)
        {
            using (var pins = new Pins())
            {
                pins.Of(this);
                return copy(Describe());
            }
        }

        delegate int Finder(Pins pins, ardy_action* action);

        MotionAction Found(Finder find)
        {
            using (var pins = new Pins())
            {
                pins.Of(this);
                var action = new ardy_action { size = (uint)sizeof(ardy_action) };
                Check(find(pins, &action));
                return new MotionAction(action);
            }
        }

        static ardy_model_options Pinned(ModelOptions options, Pins pins)
        {
            int banks = options.PromptBanks?.Length ?? 0;
            return new ardy_model_options
            {
                size = (uint)sizeof(ardy_model_options),
                threads = options.Threads,
                precision = pins.Of(options.Precision),
                prompt_banks = pins.Texts(options.PromptBanks, banks, nameof(options.PromptBanks)),
                prompt_bank_count = banks,
                backend = pins.Of(options.Backend),
                axes = pins.Of(options.Axes),
                units_per_metre = options.UnitsPerMetre,
                bank_files = options.BankFiles == null ? null : Pinned(options.BankFiles, pins),
                bank_file_count = options.BankFiles?.Count ?? 0,
            };
        }

        static ardy_file* Pinned(ICollection<KeyValuePair<string, byte[]>> files, Pins pins)
        {
            var first = (ardy_file*)pins.Room(files.Count * sizeof(ardy_file));
            ardy_file* next = first;
            foreach (KeyValuePair<string, byte[]> file in files)
            {
                *next++ = new ardy_file
                {
                    size = (uint)sizeof(ardy_file),
                    name = pins.Of(file.Key),
                    bytes = pins.Of(file.Value),
                    length = file.Value.LongLength,
                };
            }
            return first;
        }
    }
}
