"""From a detector's raw outputs to boxes and keypoints, and from those to crops."""
