// The browser's camera as the pipeline's input. It is on only from a click until Stop.
import { useCallback, useEffect, useEffectEvent, useState } from "react";
import { ask, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import type { PipelineModel } from "./messages";

const FRAME_MILLISECONDS = 1000 / 30;

const REASONS: Record<string, string> = {
  NotAllowedError: "The browser was not allowed to use the camera.",
  NotFoundError: "The browser finds no camera.",
  NotReadableError: "The camera cannot be read. Another program may be using it.",
};

async function openCamera(): Promise<MediaStream> {
  if (!navigator.mediaDevices) {
    throw new Error("A browser gives its camera only to a page on localhost or https.");
  }
  return navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } });
}

/** Sends a frame whenever Python is ready for one, until the camera stops or Python refuses. */
async function sendFrames(model: PipelineModel, stream: MediaStream, signal: AbortSignal) {
  const video = Object.assign(document.createElement("video"), { muted: true, srcObject: stream });
  await video.play();
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true });
  while (context && stream.active && !signal.aborted) {
    const due = new Promise((resolve) => setTimeout(resolve, FRAME_MILLISECONDS));
    const size = { width: video.videoWidth, height: video.videoHeight };
    Object.assign(canvas, size);
    context.drawImage(video, 0, 0);
    const { data } = context.getImageData(0, 0, size.width, size.height);
    if (!(await ask(model, "camera_frame", size, [data.buffer]))) return;
    await due;
  }
}

export function useCamera(model: PipelineModel) {
  const [isOn, setIsOn] = useState(false);
  const [problem, setProblem] = useState("");
  useEffect(() => {
    if (!isOn) return;
    const controller = new AbortController();
    const { signal } = controller;
    openCamera()
      .then((stream) => {
        const release = () => {
          for (const track of stream.getTracks()) track.stop();
        };
        if (signal.aborted) return release();
        signal.addEventListener("abort", release);
        return sendFrames(model, stream, signal).finally(() => send(model, "camera_off"));
      })
      .catch((error: Error) => signal.aborted || setProblem(REASONS[error.name] ?? error.message))
      .finally(() => signal.aborted || setIsOn(false));
    return () => controller.abort();
  }, [model, isOn]);
  const set = useCallback((on: boolean) => {
    setProblem("");
    setIsOn(on);
  }, []);

  // A file that the user gives takes the camera's place.
  const input = useTrait(model, "_pipeline").nodes.find(({ kind }) => kind === "input")?.origin;
  const giveWay = useEffectEvent((title = "") => title.startsWith("camera") || setIsOn(false));
  useEffect(() => void giveWay(input), [input]);
  return { isOn, problem, set };
}

export function CameraBar({ camera }: { camera: ReturnType<typeof useCamera> }) {
  if (!camera.isOn && !camera.problem) return null;
  return (
    <section className="al-scrubber" aria-label="Camera">
      {camera.isOn && <i className="al-recording" />}
      <span
        className={`al-camera-state al-ellipsis ${camera.problem && "al-warning"}`}
        role="status"
      >
        {camera.problem || "The camera is on. Its frames go to this notebook's kernel."}
      </span>
      <Button onClick={() => camera.set(false)}>
        {camera.isOn ? "Stop the camera" : "Dismiss"}
      </Button>
    </section>
  );
}
