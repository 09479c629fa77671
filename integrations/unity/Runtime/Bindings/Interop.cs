// What every binding needs at the edge: errors, handles, text and pinned memory.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using static Ardy.Native;

namespace Ardy
{
    public enum Status
    {
        InvalidArgument = ARDY_INVALID_ARGUMENT,
        BadFile = ARDY_BAD_FILE,
        UnknownPrompt = ARDY_UNKNOWN_PROMPT,
        OutOfMemory = ARDY_OUT_OF_MEMORY,
        Failure = ARDY_FAILURE,
        GpuFailure = ARDY_GPU_FAILURE,
    }

    /// <summary>A call that throws this has changed nothing.</summary>
    public sealed class ArdyException : Exception
    {
        public readonly Status Status;

        internal ArdyException(Status status, string message) : base(message) { Status = status; }
    }

    /// <summary>Freed by Dispose, or else by the garbage collector, in any order.</summary>
    public abstract class Handle : SafeHandle
    {
        internal Handle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;
    }

    static unsafe class Interop
    {
        public static void Check(int status)
        {
            if (status != ARDY_OK) throw new ArdyException((Status)status, Text(ardy_last_error()));
        }

        public static string Text(byte* text)
        {
            if (text == null) return null;
            int length = 0;
            while (text[length] != 0) length++;
            return Encoding.UTF8.GetString(text, length);
        }

        public static string[] Texts(byte** texts, long count)
        {
            var all = new string[count];
            for (long index = 0; index < count; index++) all[index] = Text(texts[index]);
            return all;
        }

        public static T[] Copy<T>(void* values, int count, int bytesEach)
        {
            var all = new T[count];
            long bytes = (long)count * bytesEach;
            using (var pins = new Pins()) Buffer.MemoryCopy(values, pins.Of(all, count, nameof(values)), bytes, bytes);
            return all;
        }
    }

    /// <summary>Keeps arguments in place until it is disposed, and can then be used again. Null stays null.</summary>
    sealed unsafe class Pins : IDisposable
    {
        readonly List<GCHandle> arrays = new List<GCHandle>();
        readonly List<Handle> handles = new List<Handle>();

        public void* Of(Array array)
        {
            if (array == null) return null;
            arrays.Add(GCHandle.Alloc(array, GCHandleType.Pinned));
            return (void*)arrays[arrays.Count - 1].AddrOfPinnedObject();
        }

        /// <summary>The library cannot see an array's length, so it is checked here.</summary>
        public void* Of(Array array, long length, string name)
        {
            if (array != null && array.LongLength != length)
                throw new ArgumentException($"It needs {length} values, not {array.LongLength}.", name);
            return Of(array);
        }

        public float* Of(float? value) => value.HasValue ? (float*)Of(new[] { value.Value }) : null;

        public double* Of(double? value) => value.HasValue ? (double*)Of(new[] { value.Value }) : null;

        public byte* Of(string text)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("Text must not hold a null character.");
            return (byte*)Of(Encoding.UTF8.GetBytes(text + "\0"));
        }

        public byte** Texts(string[] texts, long length, string name)
        {
            if (texts == null) return null;
            var pointers = new IntPtr[texts.Length];
            for (int index = 0; index < texts.Length; index++) pointers[index] = (IntPtr)Of(texts[index]);
            return (byte**)Of(pointers, length, name);
        }

        /// <summary>Room for a struct that another one points to.</summary>
        public void* Room(int bytes) => Of(new long[bytes / sizeof(long) + 1]);

        public IntPtr Of(Handle handle)
        {
            if (handle == null) return IntPtr.Zero;
            bool added = false;
            handle.DangerousAddRef(ref added);
            handles.Add(handle);
            return handle.DangerousGetHandle();
        }

        public void Dispose()
        {
            foreach (GCHandle array in arrays) array.Free();
            foreach (Handle handle in handles) handle.DangerousRelease();
            arrays.Clear();
            handles.Clear();
        }
    }
}
