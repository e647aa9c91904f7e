#include "host/image/division.h"

#include <math.h>

#include "primitives/kernel.h"
#include "runtime/program.h"

enum {
  BYTES_FOR_A_THREAD = 64 << 10,  // less is done before a second thread has joined
  BYTES_IN_A_BAND = 8 << 20,      // bounds how long a cancelled run goes on
  PIECES_FOR_A_THREAD = 3,        // lets a fast core take work from a slow one
  BYTES_IN_A_PIECE = 128 << 10,   // unless the pieces would be smaller than this
  MULTIPLY_ADDS_IN_A_BYTE = 2,
  PIXELS_IN_A_BAND = 64,  // repay the reading of a layer's weights
  FEWEST_PIXELS = 16,     // for which a thread gets rows of its own
};

double al_step_work(const al_step *step) {
  double work = al_multiply_adds(step) / MULTIPLY_ADDS_IN_A_BYTE;
  for (int32_t i = 0; i < step->input_count + step->output_count; i++) {
    const al_operand *operand = al_operand_at(step, i);
    double bytes = (double)al_dtype_size(operand->dtype);
    for (int32_t axis = 0; axis < operand->rank; axis++) bytes *= operand->shape[axis];
    work += bytes;
  }
  return work;
}

// Each band reads all of a layer's weights, so bands of few pixels give way to shares of slices.
void al_divide_work(al_image_step *record, const al_step *step, int32_t most_threads) {
  const double work = al_step_work(step),
               slices = record->accumulates ? 1 : fmax(1, record->slices);
  const double rows = ceil((double)al_rows_of(step) / record->row_step),
               pixels = (double)al_rows_of(step) * step->outputs[0].shape[2];
  const double used =
      floor(fmax(1, fmin(fmin(most_threads, rows * slices), work / BYTES_FOR_A_THREAD)));
  const double balancing =
      used == 1 ? 1 : fmin(PIECES_FOR_A_THREAD, work / used / BYTES_IN_A_PIECE);
  const double each = floor(fmax(1, fmax(balancing, work / used / BYTES_IN_A_BAND))),
               pieces = fmin(used * each, AL_MAX_PIECES);
  double bands =
      pixels < used * FEWEST_PIXELS ? 1 : used * fmax(1, floor(pixels / used / PIXELS_IN_A_BAND));
  bands = fmin(fmin(rows, pieces), fmax(bands, ceil(pieces / slices)));
  record->threads = (int32_t)used;
  record->bands = (int32_t)bands;
  record->shares = (int32_t)fmin(slices, floor(pieces / bands));
}
