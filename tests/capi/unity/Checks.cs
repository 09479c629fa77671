// Uses the package as a game would, and prints labelled lines for check_unity.py. It runs in a Unity project's
// folder, where joints.tsv has a line for each joint: its name, parent, human bone and local transform.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Ardy;
using UnityEngine;

static class Checks
{
    static readonly string[][] Joints = File.ReadAllLines("joints.tsv").Select(line => line.Split('\t')).ToArray();

    static void Main(string[] arguments)
    {
        Layouts();
        Bindings(arguments[0]);
        Component();
    }

    static void Print(string label, IEnumerable values) => Console.WriteLine(label + "\t" + string.Join("\t",
        values.Cast<object>().Select(value => value is float || value is double ? Convert.ToDouble(value).ToString("G17") : value)));

    static void Say(string label, params object[] values) => Print(label, values);

    static float[] Numbers(string[] joint, int first, int count) => joint.Skip(first).Take(count).Select(float.Parse).ToArray();

    static void Refused(Action call)
    {
        try { call(); }
        catch (Exception error) { Say("refused", (error as ArdyException)?.Status.ToString() ?? error.GetType().Name, error.Message.Split('\n')[0]); }
    }

    static void Layouts()
    {
        foreach (Type type in typeof(Native).GetNestedTypes())
        {
            Say("layout", $"sizeof({type.Name}) == {Marshal.SizeOf(type)}");
            foreach (FieldInfo field in type.GetFields())
                Say("layout", $"offsetof({type.Name}, {field.Name}) == {Marshal.OffsetOf(type, field.Name)}");
        }
    }

    static void Bindings(string folder)
    {
        var model = new Model(folder, new ModelOptions { Axes = "unity", Threads = 1 });
        Say("model", Model.LibraryVersion, model.Fps, model.JointNames()[model.ContactJoints()[3]], model.Parents()[0],
            model.Offsets().Length, model.Prompts().Contains("walk"), model.Actions().Length, model.FindAction("a person jumps").Kind,
            model.NearestAction(model.FindEmbedding("run")).Name);
        var rig = new Rig(model, new RigDescription
        {
            Names = Joints.Select(joint => joint[0]).ToArray(),
            Parents = Joints.Select(joint => int.Parse(joint[1])).ToArray(),
            Translations = Joints.SelectMany(joint => Numbers(joint, 3, 3)).ToArray(),
            Rotations = Joints.SelectMany(joint => Numbers(joint, 6, 4)).ToArray(),
            Scales = Joints.SelectMany(joint => Numbers(joint, 10, 3)).ToArray(),
        });
        var hill = new HeightField(model, new float[,] { { 0, 0.5f, 0.25f }, { 1, 0.5f, 1 } }, 8, -4, -2, new TerrainStyle { Lean = 0.5f });
        var crowd = new Crowd(model, 3, new CrowdOptions { Blocking = true, Steps = 3, BlendSeconds = 0.3 });
        Member hero = crowd.Add(new Character { Prompt = "walk", Seed = 3, X = 1, Z = 2, Heading = 0.5, Scale = 0.8, Rig = rig, Terrain = hill })[0];
        crowd.Join(new Character { Seed = 4 });
        var poses = new Poses(2, rig.Joints);
        var events = new List<MotionEvent>();
        hero.StartRecording();
        foreach (Action command in new Action[]
        {
            () => hero.Steer(1, 0.5, 0.3),
            () => hero.LookAt(new Point(3, 2, 4), new GazeOptions { Spine = 0.5f }),
            () => hero.Teleport(3, 1, 2),
            () => crowd.Steer(new[] { 0.5, -1, 1, 0 }, new[] { 1, double.NaN }),
            () => crowd.SetPrompts(new[] { "jog", "run" }),
            () => hero.CorrectRoot(new Point(0.1, 0.2, 0.3)),
            () => hero.Teleport(new Point(2, 1.5, 1)),
            () => hero.LetGoOfStick(),
            () => hero.SetEmbedding(model.FindEmbedding("walk")),
            () => hero.AddWaypoint(5.5, 3, 1, 1),
            () => hero.AddTrajectory(new[] { 6.0 }, new[] { 3.5, 1.4, 1.2 }),
            () => hero.AddJointTarget(6, model.FindJoint("LeftHand"), new Point(4, 2.6, 1.2), hold: 0.2),
            () => hero.AddKeyframe(7, poses, new[] { 4.0, 2 }, 0.4),
            () => hero.ClearConstraints(),
            () => hero.SetTimeline(new[] { 0, 0.5 }, new[] { "crouch", "walk" }),
            () => hero.SetDetailLevel(2),
            () => hero.Detail = new Detail { Steps = hero.Detail.Steps + 1, PoseRate = 5 },
            () => hero.Play("punch"),
        })
        {
            command();
            crowd.Advance(0.5);
            crowd.ReadPoses(poses);
            Print("poses", new Array[] { poses.Root, poses.Rotations, poses.WorldRotations, poses.Positions, poses.Contacts, poses.Heading,
                poses.RootDelta, poses.HeadingDelta, poses.Hands, poses.Translations }.SelectMany(array => array.Cast<object>()));
        }
        crowd.ReadEvents(events);
        Say("state", hero.Playing, events[0].Kind, events[0].Action, hero.Time, hero.Row, hero.Underruns, hero.ExcessSpeed, hill.HeightAt(4, 6));
        byte[] saved = hero.Snapshot();
        Say("resumed", crowd.Resume(saved, hill, rig).Row, Crowd.ResumeAlone(model, saved, hill, rig, true).Playing);
        using (Recording recording = hero.StopRecording())
        using (Recording loop = recording.Loop(1))
            Say("recording", recording.Read().Rows, recording.Events().Last().Action, loop.Frames < 60);

        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int tick = 0; tick < 100; tick++)
        {
            hero.Steer(0, 1);
            crowd.Advance(0);
            hero.ReadPose(poses);
            crowd.ReadEvents(events);
        }
        long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
        Say("garbage", garbage);

        Refused(() => hero.SetPrompt("飛ぶ 🚶"));
        Refused(() => crowd.Steer(new double[1]));
        Refused(() => new Model("nowhere"));
        rig.Dispose();
        model.Dispose();
        Refused(() => crowd.Join(new Character { Rig = rig }));
        crowd.Advance(0.5);
        crowd.Dispose();
        Refused(() => hero.Steer(0, 0));
    }

    static void Send(object target, string message) =>
        target.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(target, null);

    static void Component()
    {
        var hero = new GameObject("hero");
        var animator = hero.AddComponent<Animator>();
        // Only the avatar says which bone is which.
        Transform[] bones = Joints.Select(joint => new GameObject("bone").transform).ToArray();
        for (int index = 0; index < bones.Length; index++)
        {
            string[] joint = Joints[index];
            float[] n = Numbers(joint, 3, 10);
            bones[index].SetParent(joint[1] == "-1" ? hero.transform : bones[int.Parse(joint[1])], false);
            bones[index].localPosition = new Vector3(n[0], n[1], n[2]);
            bones[index].localRotation = new Quaternion(n[3], n[4], n[5], n[6]);
            bones[index].localScale = new Vector3(n[7], n[8], n[9]);
            if (joint[2] != "") animator.Bones[(HumanBodyBones)Enum.Parse(typeof(HumanBodyBones), joint[2])] = bones[index];
        }
        hero.transform.SetPositionAndRotation(new Vector3(1, 0.5f, 2), Quaternion.Euler(0, 90, 0));
        hero.transform.localScale = new Vector3(0.75f, 0.75f, 0.75f);
        ArdyCrowd.Shared.repeatable = true;
        var character = hero.AddComponent<ArdyCharacter>();
        character.Happened += happened => Say("happened", happened.Kind, happened.Action);
        Send(character, "OnEnable");
        Send(character, "Start");
        foreach (Action change in new Action[]
        {
            () => character.stick = new Vector2(1, 0.5f),
            () => { character.prompt = "run"; character.Facing = 45; },
            () => hero.transform.localPosition = new Vector3(10, 0, 10),
            () => { character.prompt = "fly"; character.Member.Play("jump"); },
        })
        {
            change();
            for (int frame = 0; frame < 32; frame++) Send(ArdyCrowd.Shared, "LateUpdate");
            Print("bones", bones.Append(hero.transform).SelectMany(bone => new[] { bone.position.x, bone.position.y, bone.position.z }));
        }
        Send(ArdyCrowd.Shared, "OnDestroy");
        Send(character, "OnDisable");
    }
}
