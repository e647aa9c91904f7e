// A plan image: all that a run needs, as little-endian bytes with offsets and no addresses. It has
// one layout on 32-bit and 64-bit machines, and is read where it lies, so it may stay in flash.
//
//   header | buffers, steps, streams, rings, turns, band ends | each al_step, its tables, its state
//   \------------------------------------ the program -------------------------------------------/
//
// The segments follow the program: constants, and the states that hold packed weights. They are
// apart so that plans in one process can share them. Only the armlab that wrote an image reads it.
#pragma once

#include "armlab/cpu.h"

enum { AL_IMAGE_MAGIC = 0x49504c41, AL_IMAGE_VERSION = 1 };  // "ALPI"
enum { AL_MAX_THREADS = 256, AL_MAX_PIECES = 1 << 30 };

// An array of records in the program.
typedef struct {
  uint32_t offset;
  int32_t count;
} al_section;

typedef struct {
  uint32_t magic, version;
  int64_t program_bytes, bytes;  // without the segments, and with them
  int64_t memory_bytes;          // what al_plan_load needs
  int64_t scratch_pitch;         // in that memory, from one thread's scratch to the next
  int64_t work;                  // of a run, as bytes moved: a rough measure of its length
  int64_t spans;                 // the most that one thread records in a run
  int32_t threads;               // the most that any step uses
  int32_t hook_count;
  al_section buffers, steps, streams, rings, turns, band_ends;
} al_image;

typedef enum {
  AL_BUFFER_VARIABLE,  // an arena, an input or a result: its address comes with each run
  AL_BUFFER_CONSTANT,  // a segment
  AL_BUFFER_PACKED,    // a segment that is one step's state
  AL_BUFFER_OMITTED,   // a constant that no run reads, such as weights that were packed
} al_buffer_kind;

typedef struct {
  int64_t bytes;
  int64_t offset;  // of a segment, in the image
  int32_t kind;
  int32_t alignment;  // of its address; 0 if no kernel uses it
} al_image_buffer;

// Room in a buffer for the scratch of at most `threads` threads, `pitch` bytes apart.
typedef struct {
  int32_t buffer, threads;
  int64_t offset, pitch;
} al_scratch;

typedef enum {
  AL_STEP_IDLE,  // its result is already in place, as after a reshape
  AL_STEP_KERNEL,
  AL_STEP_HOOK,  // a function that the loader's caller supplies
} al_step_kind;

// Each index is -1 where there is nothing to point to.
typedef struct {
  int32_t kind;
  int32_t waits;       // it needs the work that earlier steps queued to be done
  int32_t stream;      // which it is part of
  int32_t isa;         // of its kernel
  int32_t index;       // of its kernel among the primitive's for that set, or of its hook
  int32_t packed;      // the buffer that holds its state
  int64_t state;       // otherwise, where its state is in the program
  int64_t step;        // where its al_step is in the program
  al_scratch scratch;  // with no threads, it uses the plan's own
  int32_t threads;
  int32_t bands;        // how many pieces its rows are handed out in
  int32_t row_step;     // what a band's first row is a multiple of
  int32_t slices;       // what the kernel can cut a row into
  int32_t shares;       // how many pieces each band's slices are handed out in
  int32_t accumulates;  // as in al_kernel_needs
  int32_t input_rings[AL_MAX_INPUTS], output_ring;
} al_image_step;

// A stream's steps take turns on a few rows each, and pass them on through rings.
//
// Row y lies in slot y % rows. Each lane has its own slots, after those of the lane before. An
// operand of the stream is in the ring if it starts in the first slot.
typedef struct {
  int32_t buffer, rows;
  int64_t offset, pitch;
} al_ring;

// One call of a step's kernel. Its rows are counted through all planes, and lie in one.
typedef struct {
  int32_t step, band, row_begin, row_end;
} al_turn;

// One thread takes all the turns of a band, in order, in a lane that no other is using. The turns
// are sorted by band, and a band's end is the turn after its last, counted within the stream.
typedef struct {
  int32_t first_step, end_step, lanes, waits;
  int32_t first_ring, ring_count, first_turn, turn_count, first_band, band_count;
} al_image_stream;
