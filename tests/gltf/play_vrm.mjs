// Plays animations on avatars as three-vrm's own examples do, with default options, and prints as JSON where each
// human bone is at every 1/20 s: node play_vrm.mjs AVATAR ANIMATION [AVATAR ANIMATION ...]
// An ANIMATION of "-" is the one inside the avatar, which three-vrm has to be told not to overrule.
import { readFileSync } from "node:fs";
import { VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import { AnimationMixer, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

function load(path, plugin) {
  const loader = new GLTFLoader().register(plugin);
  loader.register(() => ({ name: "no images outside a browser", loadTexture: async () => new Texture() }));
  return loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "");
}

async function play(avatar, animation) {
  const options = animation === "-" ? { autoUpdateHumanBones: false } : {};
  const gltf = await load(avatar, (parser) => new VRMLoaderPlugin(parser, options));
  const { vrm } = gltf.userData;
  VRMUtils.rotateVRM0(vrm);
  let clip = gltf.animations.at(-1);
  if (animation !== "-") {
    const { userData } = await load(animation, (parser) => new VRMAnimationLoaderPlugin(parser));
    clip = createVRMAnimationClip(userData.vrmAnimations[0], vrm);
  }
  const mixer = new AnimationMixer(vrm.scene);
  mixer.clipAction(clip).play();
  const places = {};
  for (let frame = 0; frame / 20 < clip.duration - 1e-4; frame++) {
    mixer.setTime(frame / 20);
    vrm.update(1 / 20);
    for (const [name, { node }] of Object.entries(vrm.humanoid.rawHumanBones)) {
      (places[name] ??= []).push(node.getWorldPosition(new Vector3()).toArray());
    }
  }
  return places;
}

const results = [];
for (let next = 2; next < process.argv.length; next += 2) {
  results.push(await play(process.argv[next], process.argv[next + 1]));
}
console.log(JSON.stringify(results));
