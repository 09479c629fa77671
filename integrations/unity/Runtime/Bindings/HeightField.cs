using System;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    /// <summary>How characters take uneven ground, as in ardy_height_field.</summary>
    public struct TerrainStyle
    {
        public float? Clearance, MaxShift, MaxTilt, MaxStep, Lean;
    }

    /// <summary>An ardy_terrain. Any number of characters may share one.</summary>
    public sealed unsafe class HeightField : Handle
    {
        /// <summary>From heights[z, x] in the model's axes, of which the first is at (x, z).</summary>
        public HeightField(Model model, float[,] heights, double spacing, double x = 0, double z = 0,
            TerrainStyle style = default(TerrainStyle))
        {
            using (var pins = new Pins())
            {
                var field = new ardy_height_field
                {
                    size = (uint)sizeof(ardy_height_field),
                    rows = heights.GetLength(0),
                    columns = heights.GetLength(1),
                    spacing = spacing,
                    clearance = pins.Of(style.Clearance),
                    max_shift = pins.Of(style.MaxShift),
                    max_tilt = pins.Of(style.MaxTilt),
                    max_step = pins.Of(style.MaxStep),
                    lean = pins.Of(style.Lean),
                    model = pins.Of(model),
                };
                field.origin[0] = x;
                field.origin[1] = z;
                fixed (float* samples = heights)
                fixed (IntPtr* made = &handle)
                {
                    field.heights = samples;
                    Check(ardy_terrain_create(&field, made));
                }
            }
        }

        public double HeightAt(double x, double z)
        {
            var position = new Point(x, z, 0);
            double height;
            Check(ardy_terrain_height(this, &position.X, &height));
            return height;
        }

        protected override bool ReleaseHandle()
        {
            ardy_terrain_destroy(handle);
            return true;
        }
    }
}
