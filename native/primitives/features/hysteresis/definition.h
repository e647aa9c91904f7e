// Hysteresis has no parameters. Input and output are uint8 (planes, 1, H, W), so one row is a whole
// image. The output is 255 at each strong mark, and at each weak one that a chain of weak marks
// joins to it by sides or corners. All else is 0.
#pragma once
