using static Ardy.Native;

namespace Ardy
{
    /// <summary>As ardy_character: how a member begins.</summary>
    public sealed class Character
    {
        public string Prompt;
        public float[] Embedding;
        public ulong Seed;
        /// <summary>Where it starts on the ground, and which way it faces in radians.</summary>
        public double X, Z, Heading;
        public double? Height;
        /// <summary>Frames to continue from, in place of a place and a heading.</summary>
        public Poses Start;
        public bool Cleanup = true, Route = true;
        public HeightField Terrain;
        public double Acceleration, Braking, TurnRate, Scale;
        public Rig Rig;

        internal unsafe ardy_character Pinned(Pins pins)
        {
            var given = new ardy_character
            {
                size = (uint)sizeof(ardy_character),
                embedding_size = Embedding?.Length ?? 0,
                embedding = (float*)pins.Of(Embedding),
                prompt = pins.Of(Prompt),
                seed = Seed,
                heading = Heading,
                no_cleanup = Cleanup ? 0 : 1,
                no_route = Route ? 0 : 1,
                terrain = pins.Of(Terrain),
                height = pins.Of(Height),
                acceleration = Acceleration,
                braking = Braking,
                turn_rate = TurnRate,
                scale = Scale,
                rig = pins.Of(Rig),
            };
            given.position[0] = X;
            given.position[1] = Z;
            if (Start != null)
            {
                given.start = (ardy_poses*)pins.Room(sizeof(ardy_poses));
                *given.start = Start.Pinned(pins);
            }
            return given;
        }
    }
}
