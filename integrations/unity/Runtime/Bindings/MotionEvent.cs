using System.Collections.Generic;
using static Ardy.Interop;
using static Ardy.Native;

namespace Ardy
{
    public enum EventKind
    {
        Start = ARDY_EVENT_START,
        End = ARDY_EVENT_END,
        Strike = ARDY_EVENT_STRIKE,
        Takeoff = ARDY_EVENT_TAKEOFF,
        Land = ARDY_EVENT_LAND,
    }

    /// <summary>As ardy_event.</summary>
    public struct MotionEvent
    {
        public EventKind Kind;
        public double Time;
        /// <summary>A Member's Number, or -1 in a recording.</summary>
        public long Member;
        public string Action;

        internal unsafe delegate int Reader<in T>(T source, ardy_event* events, long room, long* count);

        internal static unsafe void Read<T>(T source, Reader<T> read, Pins pins, List<MotionEvent> into) where T : Handle
        {
            into.Clear();
            long count;
            Check(read(source, null, 0, &count));
            if (count == 0) return;
            pins.Of(source);
            var events = (ardy_event*)pins.Room(checked((int)count * sizeof(ardy_event)));
            events->size = (uint)sizeof(ardy_event);
            Check(read(source, events, count, &count));
            for (ardy_event* each = events; each < events + count; each++)
                into.Add(new MotionEvent { Kind = (EventKind)each->kind, Time = each->time, Member = each->member, Action = Text(each->action) });
        }
    }
}
