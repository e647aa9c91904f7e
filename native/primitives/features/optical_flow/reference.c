// Lucas-Kanade steps, point by point.
//
// The window around a point is sampled once from the earlier image, with its gradients. Each step
// samples the later image at the guess and solves a 2x2 system for the shift that best explains the
// difference. A window's rows are padded to whole groups of lanes, whose gradients are 0, and sums
// are kept lane by lane: the compiler can then use vectors without changing any rounding.
#include <float.h>

#include "primitives/border.h"
#include "primitives/kernel.h"

enum { LANES = 8, MAX_PITCH = (AL_MAX_FLOW_WINDOW + 2 + LANES - 1) / LANES * LANES };

typedef struct {
  float x, y;
} point;

typedef struct {
  int32_t side, pitch, height, width;  // the last two are the image's
  float *around;                       // the earlier window, with one more pixel on each side
  float *dx, *dy, *difference;
} window;

static int32_t pitch_of(int32_t side) { return (side + 2 + LANES - 1) / LANES * LANES; }

// With a spare row, into which the padding of the last one may be read.
static size_t floats_in_patch(int32_t side) { return (size_t)(side + 3) * (size_t)pitch_of(side); }

static al_kernel_needs needs(const al_step *step) {
  return (al_kernel_needs){.scratch_bytes =
                               4 * floats_in_patch(step->optical_flow.window) * sizeof(float)};
}

// The pitch + 1 pixels from (left, y), reflected at the image's edges.
static const uint8_t *pixels_from(const al_rows *image, const window *w, int32_t y, int32_t left,
                                  uint8_t *stage) {
  const uint8_t *row = al_row(image, al_border_position(AL_BORDER_REFLECT, y, w->height));
  if (left >= 0 && left + w->pitch < w->width) return row + left;
  for (int32_t x = 0; x <= w->pitch; x++)
    stage[x] = row[al_border_position(AL_BORDER_REFLECT, left + x, w->width)];
  return stage;
}

// Bilinear samples of a square around `centre`.
static void sample(const al_rows *image, const window *w, point centre, int32_t side,
                   float *restrict target) {
  const float x = centre.x - (float)(side - 1) / 2, y = centre.y - (float)(side - 1) / 2;
  const int32_t left = (int32_t)floorf(x), top = (int32_t)floorf(y), pitch = w->pitch;
  const float right = x - (float)left, down = y - (float)top;
  uint8_t stage[MAX_PITCH + 1];
  for (int32_t row = 0; row <= side; row++) {
    const uint8_t *pixels = pixels_from(image, w, top + row, left, stage);
    float *along = target + row * pitch;
    for (int32_t i = 0; i < pitch; i++)
      along[i] = (float)pixels[i] + right * (float)(pixels[i + 1] - pixels[i]);
  }
  for (int32_t i = 0; i < side * pitch; i++) target[i] += down * (target[i + pitch] - target[i]);
}

// Scharr's gradients, in levels a pixel. What lies outside the image gets none, and so no say.
static void find_gradients(const window *w, point centre) {
  const int32_t pitch = w->pitch, radius = (w->side - 1) / 2;
  const float *above = w->around, *middle = above + pitch, *below = middle + pitch;
  float *restrict dx = w->dx, *restrict dy = w->dy, inside[MAX_PITCH];
  for (int32_t x = 0; x < pitch; x++) {
    const float column = centre.x + (float)(x - radius);
    inside[x] = x < w->side && column >= -0.5f && column <= (float)w->width - 0.5f;
  }
  for (int32_t y = 0; y < w->side; y++) {
    const float row = centre.y + (float)(y - radius);
    const float scale = row >= -0.5f && row <= (float)w->height - 0.5f ? 1.0f / 32 : 0;
    for (int32_t x = 0, i = y * pitch; x < pitch; x++, i++) {
      const float falling = below[i + 2] - above[i], rising = above[i + 2] - below[i];
      dx[i] = scale * inside[x] * (3 * (falling + rising) + 10 * (middle[i + 2] - middle[i]));
      dy[i] = scale * inside[x] * (3 * (falling - rising) + 10 * (below[i + 1] - above[i + 1]));
    }
  }
}

static float dot(const window *w, const float *a, const float *b) {
  float lanes[LANES] = {0}, sum = 0;
  for (const float *end = a + w->side * w->pitch; a < end; a += LANES, b += LANES) {
#pragma GCC unroll 1  // unrolled, it is vectorised the wrong way
    for (int k = 0; k < LANES; k++) lanes[k] += a[k] * b[k];
  }
  for (int k = 0; k < LANES; k++) sum += lanes[k];
  return sum;
}

static void find_difference(const al_task *task, const window *w, point guess) {
  sample(&task->inputs[AL_FLOW_LATER], w, guess, w->side, w->difference);
  const float *earlier = w->around + w->pitch + 1;
  for (int32_t i = 0; i < w->side * w->pitch; i++) w->difference[i] -= earlier[i];
}

static bool is_within(const window *w, point p, float margin) {
  return p.x >= -margin && p.x <= (float)(w->width - 1) + margin && p.y >= -margin &&
         p.y <= (float)(w->height - 1) + margin;
}

// Moves `guess`. Returns whether the window could be followed.
static bool follow(const al_task *task, const window *w, point start, point *guess) {
  const al_optical_flow *flow = &task->step->optical_flow;
  const float reach = (float)w->side / 2;
  if (!is_within(w, start, flow->level ? reach : 0.5f)) return false;
  sample(&task->inputs[AL_FLOW_EARLIER], w, start, w->side + 2, w->around);
  find_gradients(w, start);
  const float xx = dot(w, w->dx, w->dx), xy = dot(w, w->dx, w->dy), yy = dot(w, w->dy, w->dy);
  const float determinant = xx * yy - xy * xy;
  const float eigenvalue = (xx + yy - sqrtf((xx - yy) * (xx - yy) + 4 * xy * xy)) / 2;
  if (eigenvalue / (float)(1024 * w->side * w->side) < flow->min_eigenvalue ||
      determinant < FLT_EPSILON * 1024 * 1024)
    return false;
  point last = {0};
  for (int32_t i = 0; i < flow->iterations; i++) {
    if (!is_within(w, *guess, reach)) return false;
    find_difference(task, w, *guess);
    const float bx = dot(w, w->difference, w->dx), by = dot(w, w->difference, w->dy);
    const point step = {(xy * by - yy * bx) / determinant, (xy * bx - xx * by) / determinant};
    const bool is_short = step.x * step.x + step.y * step.y <= flow->epsilon * flow->epsilon;
    const bool swings_back =
        !is_short && i > 0 && fabsf(step.x + last.x) < 0.01f && fabsf(step.y + last.y) < 0.01f;
    guess->x += swings_back ? step.x / 2 : step.x;
    guess->y += swings_back ? step.y / 2 : step.y;
    if (is_short || swings_back) break;
    last = step;
  }
  return is_within(w, *guess, 0.5f);
}

static float mean_error(const al_task *task, const window *w, point end) {
  find_difference(task, w, end);
  float sum = 0;
  for (int32_t y = 0; y < w->side; y++) {
    for (int32_t x = 0; x < w->side; x++) sum += fabsf(w->difference[y * w->pitch + x]);
  }
  return sum / (float)(w->side * w->side);
}

static point point_in(const al_task *task, int input, int32_t index, float scale) {
  const float *row = al_row(&task->inputs[input], index);
  return (point){row[0] / scale, row[1] / scale};
}

static void run(const al_task *task) {
  const al_step *step = task->step;
  const int32_t side = step->optical_flow.window;
  const size_t patch = floats_in_patch(side);
  float *scratch = memset(task->scratch, 0, needs(step).scratch_bytes);
  const window w = {
      side,    pitch_of(side),  al_height(&step->inputs[0]), al_width(&step->inputs[0]),
      scratch, scratch + patch, scratch + 2 * patch,         scratch + 3 * patch};
  const float scale = (float)(1 << step->optical_flow.level);
  for (int32_t i = task->rows.begin; i < task->rows.end; i++) {
    point guess = point_in(task, step->input_count - 1, i, scale);
    const bool found = follow(task, &w, point_in(task, AL_FLOW_POINTS, i, scale), &guess);
    const bool judges = step->optical_flow.level == 0;
    float *result = al_row(&task->outputs[0], i);
    result[0] = judges && !found ? -1 : guess.x * scale;
    result[1] = judges && !found ? -1 : guess.y * scale;
    result[2] = judges && found;
    result[3] = judges && found ? mean_error(task, &w, guess) : 0;
  }
}

const al_kernel al_reference_optical_flow[] = {
    AL_KERNEL("optical_flow", al_is_any_step, needs, NULL, run),
    {0},
};
