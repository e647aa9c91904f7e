"""`make bench`: each benchmark that this machine can run, beside the peers that are installed.

It says what it skipped. One that fails or misses its target does not stop the others, but makes
the exit status 1.
"""

import argparse
import platform
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from armlab.runtime.profiling.roofline import roofline

PEERS = {"cv2": "opencv-python-headless", "ai_edge_litert": "ai-edge-litert"}
# Each script's title, and the module of the peer that it needs.
PARTS = {
    "kernels": ("Kernels against the roofline", None),
    "overheads": ("Overheads", None),
    "images": ("Images against OpenCV", "cv2"),
    "pipelines": ("Pipelines against OpenCV", "cv2"),
    "models": ("Models against LiteRT with XNNPACK", "ai_edge_litert"),
    "layers": ("Layers against LiteRT with XNNPACK", "ai_edge_litert"),
    "memory": ("Working bytes against LiteRT, and the time to compile", "ai_edge_litert"),
    "delegate": ("Inside LiteRT, as its delegate", "ai_edge_litert"),
    "devices": ("OpenCL and GLES against the CPU", None),
    "limits": ("At ten times the usual size", None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    roof, outcomes, failed = roofline(), {}, False
    print(f"# armlab on {platform.machine()}, with `{roof.isa}` and {roof.threads} cores")
    for part in parts:
        title, peer = PARTS[part]
        if peer and not find_spec(peer):
            outcomes[title] = (
                f"skipped; for it, run `{sys.executable} -m pip install {PEERS[peer]}`"
            )
            continue
        print(f"\n## {title}\n", flush=True)
        status = subprocess.call([sys.executable, Path(__file__).with_name(f"{part}.py")])
        outcomes[title] = "failed or missed a target; see above" if status else "done"
        failed |= bool(status)
    print("\n## Summary\n")
    for title, outcome in outcomes.items():
        print(f"- {title}: {outcome}.")
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
