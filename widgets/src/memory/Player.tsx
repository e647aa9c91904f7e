import { useEffect, useEffectEvent, useState } from "react";
import { Button } from "../shared/controls";
import { clamp } from "../shared/instrument";

const PLAYING_MILLISECONDS = 10000;
const SHORTEST_PAUSE = 40;

interface Props {
  unit: "Step" | "Turn";
  count: number;
  isAtEnd: boolean;
  onMove: (count: number) => void;
}

/** Back, play and forward. Playing takes about as long however many there are to play. */
export function Player({ unit, count, isAtEnd, onMove }: Props) {
  const [playing, setPlaying] = useState(false);
  const pace = Math.ceil((count * SHORTEST_PAUSE) / PLAYING_MILLISECONDS);
  const advance = useEffectEvent(() => (isAtEnd ? setPlaying(false) : onMove(pace)));
  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(advance, clamp(PLAYING_MILLISECONDS / count, SHORTEST_PAUSE, 700));
    return () => clearInterval(timer);
  }, [playing, count]);
  return (
    <span className="al-transport">
      <Button icon="previous" title={`${unit} back`} onClick={() => onMove(-1)} />
      <Button
        icon={playing ? "pause" : "play"}
        title={playing ? "Pause" : `Play the ${unit.toLowerCase()}s`}
        onClick={() => {
          if (!playing && isAtEnd) onMove(-Infinity);
          setPlaying(!playing);
        }}
      />
      <Button icon="next" title={`${unit} forward`} onClick={() => onMove(1)} />
    </span>
  );
}
