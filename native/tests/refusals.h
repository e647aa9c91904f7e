#pragma once

// Breaks valid steps in one place each. Prints those that are not refused, and returns their
// number.
int count_missed_refusals(void);
