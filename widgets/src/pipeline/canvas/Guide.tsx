// An example's short guide, a step at a time.
import { useState } from "react";
import { Button } from "../../shared/controls";

export function Guide({ steps }: { steps: string[] }) {
  const [index, setIndex] = useState(0);
  const [isClosed, setClosed] = useState(false);
  if (steps.length === 0) return null;
  if (isClosed) {
    return (
      <div className="al-chip al-choice">
        <Button onClick={() => setClosed(false)}>Guide</Button>
      </div>
    );
  }
  const turn = (by: number) => setIndex((index + by + steps.length) % steps.length);
  return (
    <section className="al-chip al-guide" aria-label="Guide">
      <p>{steps[index]}</p>
      <Button icon="left" title="Previous step" onClick={() => turn(-1)} />
      <output className="al-muted">
        {index + 1} of {steps.length}
      </output>
      <Button icon="right" title="Next step" onClick={() => turn(1)} />
      <Button icon="close" title="Close the guide" onClick={() => setClosed(true)} />
    </section>
  );
}
