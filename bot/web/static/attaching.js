// Adds pictures and voice notes to the next message.

import { element, notify, say } from "./page.js";

const RATE = 16000;
const MOST_MILLISECONDS = 295_000;
const composer = document.getElementById("composer");
const input = composer.elements.files;
const ACCEPTED = input.accept;
let recorder = null;

export function attached() {
  return [...input.files];
}

export function attach(files) {
  const all = new DataTransfer();
  for (const file of files) all.items.add(file);
  input.files = all.files;
  const list = composer.querySelector("#attached");
  list.hidden = !files.length;
  list.replaceChildren(...files.map((file) => {
    const button = element("button", "quiet badge", `${file.name} ×`);
    Object.assign(button, { type: "button", ariaLabel: say("Remove {file}", { file: file.name }) });
    button.onclick = () => attach(attached().filter((other) => other !== file));
    return button;
  }));
}

// A command such as /import reads files that no character could.
export function acceptAnyFile(any) {
  input.accept = any ? "" : ACCEPTED;
}

// Browsers record in formats of their own, and the bot reads WAV.
async function asWav(recording) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await recording.arrayBuffer());
  const samples = Int16Array.from(sound.getChannelData(0), (each) => Math.max(-1, Math.min(1, each)) * 32767);
  const numbers = (...values) => Uint32Array.from(values);
  const format = [numbers(16), Uint16Array.of(1, 1), numbers(RATE, 2 * RATE), Uint16Array.of(2, 16)];
  const parts = ["RIFF", numbers(36 + samples.byteLength), "WAVEfmt ", ...format, "data", numbers(samples.byteLength)];
  return new File([...parts, samples], say("voice note") + ".wav", { type: "audio/wav" });
}

async function record(button) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(stream);
  const limit = setTimeout(() => recorder.stop(), MOST_MILLISECONDS);
  const recorded = new Promise((resolve) => { recorder.ondataavailable = ({ data }) => resolve(data); });
  recorder.start();
  button.ariaPressed = true;
  const recording = await recorded;
  clearTimeout(limit);
  for (const track of stream.getTracks()) track.stop();
  button.ariaPressed = false;
  recorder = null;
  attach([...attached(), await asWav(recording)]);
}

input.addEventListener("change", () => attach(attached()));

composer.addEventListener("paste", ({ clipboardData }) => {
  // What is copied from a document comes as text and as a picture of it.
  if (!clipboardData.files.length || clipboardData.getData("text")) return;
  const isUnseen = (file) => file.type.startsWith("image/") && input.accept && !input.accept.includes("image/");
  if ([...clipboardData.files].some(isUnseen)) notify(say("This bot has no model that can see pictures."), true);
  else attach([...attached(), ...clipboardData.files]);
});

document.getElementById("record")?.addEventListener("click", ({ currentTarget }) => {
  if (recorder) return recorder.stop();
  record(currentTarget).catch(() => notify(say("Nothing was recorded. The browser needs HTTPS, and your permission to use the microphone."), true));
});
