// Runs a plan's steps in order. The threads share each step by taking bands of its output rows,
// or shares of a band's slices where there are few rows. They share a stream by its bands of turns.
#include "platform/platform.h"
#include "runtime/error.h"
#include "runtime/plan.h"
#include "runtime/queues.h"
#include "runtime/trace.h"

// A shorter run ends before anyone would notice, and is spared the system calls of watching.
enum { BYTES_WORTH_INTERRUPTING = 1 << 20 };
enum { TURNS_TIMED_AT_ONCE = 32 };

typedef struct {
  al_plan *plan;
  const al_program_view *program;
  al_trace *trace;
  bool watching;
  int32_t index;
  int32_t threads;  // that share the running step or stream
  int32_t pieces;   // in which it is handed out
  al_queues queued;
  uint64_t last_end_ns;  // of the step before, if it was traced
  al_counter *counter;   // NULL unless the run is counted
  uint64_t *counts;
  uint32_t last_count;
} step_run;

static bool is_cancelled(const step_run *run) {
  return atomic_load_explicit(&run->plan->cancelled, memory_order_relaxed) ||
         (run->watching && al_interrupted());
}

static uint64_t start_span(const step_run *run) { return run->trace ? al_now_ns() : 0; }

// Returns the time, at which the next span can start without another reading of the clock.
static uint64_t end_span(const step_run *run, al_span span) {
  return run->trace ? al_trace_record(run->trace, span) : 0;
}

static void count_for(step_run *run, int32_t step) {
  if (!run->counter) return;
  const uint32_t now = run->counter();
  run->counts[step] += now - run->last_count, run->last_count = now;
}

// The address of a packed input that the image omits is never used, so these sums may wrap.
static al_rows plane_of(const step_run *run, const al_operand *operand, int32_t ring_index,
                        int64_t plane, int32_t lane) {
  const uintptr_t first = run->plan->buffers[operand->buffer] + (uintptr_t)operand->offset;
  if (ring_index < 0) {
    return (al_rows){.base = (uint8_t *)(first + (uintptr_t)(plane * operand->strides[0])),
                     .pitch = (ptrdiff_t)operand->strides[1]};
  }
  const al_ring *ring = &run->program->rings[ring_index];
  return (al_rows){(uint8_t *)first + lane * ring->pitch * ring->rows, (ptrdiff_t)ring->pitch,
                   ring->rows};
}

static void *scratch_of(const step_run *run, const al_scratch *room, int32_t thread) {
  if (!room->threads) return run->plan->scratch + thread * run->program->image->scratch_pitch;
  return (uint8_t *)run->plan->buffers[room->buffer] + room->offset + thread * room->pitch;
}

// A band may cross from one plane into the next; a kernel sees one plane at a time.
// A thread's number is also that of its scratch, and of its lane in a stream.
// A 32-bit core divides 64 bits by a call, so the usual cases divide nothing.
static void run_rows(const step_run *run, int32_t index, int32_t thread, int64_t begin, int64_t end,
                     al_range slices) {
  const al_image_step *record = &run->program->steps[index];
  const al_step *step = al_step_at(run->program, index);
  al_task task = {
      .step = step,
      .state = record->packed < 0 ? al_image_at(run->program->image, record->state)
                                  : (const void *)run->plan->buffers[record->packed],
      .scratch = scratch_of(run, &record->scratch, thread),
      .slices = slices,
  };
  int64_t height = step->outputs[0].shape[1];
  for (int64_t plane = begin < height ? 0 : begin / height; plane * height < end; plane++) {
    int64_t top = plane * height;
    task.rows.begin = (int32_t)(begin > top ? begin - top : 0);
    task.rows.end = (int32_t)(end - top < height ? end - top : height);
    for (int32_t i = 0; i < step->input_count; i++) {
      task.inputs[i] = plane_of(run, &step->inputs[i], record->input_rings[i], plane, thread);
    }
    for (int32_t i = 0; i < step->output_count; i++) {
      task.outputs[i] = plane_of(run, &step->outputs[i], record->output_ring, plane, thread);
    }
    run->plan->kernels[index]->run(&task);
  }
}

static void take_turn(const step_run *run, const al_turn *turn, int32_t lane) {
  const al_image_step *record = &run->program->steps[turn->step];
  const al_range counted = {turn->row_begin, turn->row_end},
                 rows = record->accumulates ? (al_range){0, 1} : counted;
  run_rows(run, turn->step, lane, rows.begin, rows.end,
           record->accumulates ? counted : (al_range){0, record->slices});
}

// The first rows % bands bands are one row taller: 10 rows in 4 bands are 3, 3, 2, 2.
static int64_t band_start(const al_image_step *record, int64_t rows, int64_t band) {
  int64_t steps = (rows + record->row_step - 1) / record->row_step;
  int64_t taller = steps % record->bands;
  int64_t start =
      record->row_step * (band * (steps / record->bands) + (band < taller ? band : taller));
  return start < rows ? start : rows;
}

__attribute__((noinline)) static uint64_t run_piece(const step_run *run, int32_t thread,
                                                    int32_t piece, uint64_t now) {
  const al_image_step *record = &run->program->steps[run->index];
  const int64_t band = piece / record->shares,
                rows = al_rows_of(al_step_at(run->program, run->index));
  const al_span span = {
      .start_ns = now,
      .kind = AL_SPAN_ROWS,
      .step = run->index,
      .thread = thread,
      .row_begin = band_start(record, rows, band),
      .row_end = band_start(record, rows, band + 1),
  };
  const int64_t share = piece % record->shares;
  const al_range slices = {(int32_t)(share * record->slices / record->shares),
                           (int32_t)((share + 1) * record->slices / record->shares)};
  run_rows(run, run->index, thread, span.row_begin, span.row_end, slices);
  return end_span(run, span);
}

// NULL if the running step is on its own.
static const al_image_stream *stream_of(const step_run *run) {
  const int32_t index = run->program->steps[run->index].stream;
  return index < 0 ? NULL : &run->program->streams[index];
}

// Turns are so short that the clock would slow them. So a few are timed by the processor's own
// counter, and the clock then says how fast that ran.
static uint64_t run_band(const step_run *run, int32_t thread, int32_t band, uint64_t now) {
  const al_image_stream *stream = stream_of(run);
  const int32_t *band_ends = run->program->band_ends + stream->first_band;
  const al_turn *first = run->program->turns + stream->first_turn,
                *turns = first + (band ? band_ends[band - 1] : 0), *end = first + band_ends[band];
  for (int32_t count; turns < end && !is_cancelled(run); turns += count) {
    uint64_t ticks[TURNS_TIMED_AT_ONCE + 1];
    if (run->trace) ticks[0] = al_ticks();
    for (count = 0; count < TURNS_TIMED_AT_ONCE && turns + count < end && !is_cancelled(run);) {
      take_turn(run, &turns[count++], thread);
      if (run->trace) ticks[count] = al_ticks();
    }
    if (run->trace) now = al_trace_turns(run->trace, thread, turns, ticks, count, now);
  }
  return now;
}

static void take_pieces(const step_run *run, int32_t thread, int32_t owner, uint64_t *now) {
  const int64_t first = (int64_t)run->pieces * owner / run->threads,
                end = (int64_t)run->pieces * (owner + 1) / run->threads;
  atomic_int *taken = &run->plan->queues[owner].taken;
  while (!is_cancelled(run)) {
    int64_t piece = first + atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
    if (piece >= end) return;
    *now = (stream_of(run) ? run_band : run_piece)(run, thread, (int32_t)piece, *now);
  }
}

// A thread starts on the same part of every step's rows, which its cache holds from the step
// before. Then it helps the others with theirs.
static void take_bands(void *context, int32_t thread) {
  const step_run *run = context;
  uint64_t now = start_span(run);
  for (int32_t i = 0; i < run->threads; i++) {
    take_pieces(run, thread, (thread + i) % run->threads, &now);
  }
}

// With one thread and no trace, there is nothing to hand out or to record. That is how a
// microcontroller runs every step, so this keeps the stack shallow. False if the step needs more.
static bool run_alone(step_run *run) {
  const al_image_step *record = &run->program->steps[run->index];
  const al_image_stream *stream = stream_of(run);
  if (run->trace || run->queued.inside || run->queued.busy_count) return false;
  if (stream) {
    if (stream->lanes > 1) return false;
    const al_turn *turn = run->program->turns + stream->first_turn,
                  *end = turn + stream->turn_count;
    for (; turn < end && !is_cancelled(run); turn++)
      take_turn(run, turn, 0), count_for(run, turn->step);
    return true;
  }
  if (record->kind != AL_STEP_KERNEL || record->threads > 1) return false;
  if (record->bands * record->shares > 1) {
    for (int32_t piece = 0; piece < record->bands * record->shares && !is_cancelled(run); piece++)
      run_piece(run, 0, piece, 0);
    return true;
  }
  run_rows(run, run->index, 0, 0, al_rows_of(al_step_at(run->program, run->index)),
           (al_range){0, record->slices});
  return true;
}

__attribute__((noinline)) static al_status run_step(step_run *run, al_error *error) {
  const al_image_step *record = &run->program->steps[run->index];
  const al_image_stream *stream = stream_of(run);
  const bool waits = stream ? stream->waits : record->waits;
  al_status status = waits ? al_queues_finish(&run->queued, run->trace, run->index, error) : AL_OK;
  if (status) return status;
  const al_span span = {.start_ns = waits || !run->last_end_ns ? start_span(run) : run->last_end_ns,
                        .kind = stream ? AL_SPAN_STREAM : AL_SPAN_STEP,
                        .step = run->index};
  if (record->kind == AL_STEP_HOOK) {
    const al_call call = {run->plan->buffers, run->trace, run->index};
    status = al_queues_call(&run->queued, &run->plan->hooks[record->index], &call, error);
  } else {
    al_queues_switch(&run->queued, NULL, error);
    run->threads = stream ? stream->lanes : record->threads;
    run->pieces = stream ? stream->band_count : record->bands * record->shares;
    for (int32_t i = 0; i < run->threads; i++) {
      atomic_store_explicit(&run->plan->queues[i].taken, 0, memory_order_relaxed);
    }
    al_threads_run(run->threads, take_bands, run);
  }
  run->last_end_ns = end_span(run, span);
  return status;
}

static bool has_work(const step_run *run) {
  const al_image_stream *stream = stream_of(run);
  return stream ? stream->first_step == run->index
                : run->program->steps[run->index].kind != AL_STEP_IDLE;
}

static al_status fail_if_cancelled(const step_run *run, al_error *error) {
  return is_cancelled(run) ? al_fail(error, AL_CANCELLED, "the run was cancelled") : AL_OK;
}

// Also after a failure, since queued work uses the caller's memory.
__attribute__((noinline)) static al_status finish_queues(step_run *run, al_status status,
                                                         al_error *error) {
  al_error later;
  const al_status end = al_queues_finish(&run->queued, run->trace, -1, status ? &later : error);
  return status ? status : end ? end : fail_if_cancelled(run, error);
}

static al_status run_steps(step_run *run, int32_t first, int32_t last, al_error *error) {
  al_status status = AL_OK;
  for (run->index = first; run->index < last && !status; run->index++) {
    if (!has_work(run)) continue;
    if (error) error->step = -1;
    if (run_alone(run) || !(status = run_step(run, error))) status = fail_if_cancelled(run, error);
    if (status && error && error->step < 0) error->step = run->index;
    count_for(run, run->index);
  }
  if (run->queued.busy_count) status = finish_queues(run, status, error);
  al_queues_switch(&run->queued, NULL, error);
  return status;
}

static al_status bind_variables(al_plan *plan, const uintptr_t *buffers, al_error *error) {
  for (int32_t i = 0; i < plan->variables_end; i++) {
    const al_image_buffer *buffer = &plan->program.buffers[i];
    if (buffer->kind != AL_BUFFER_VARIABLE) continue;
    REQUIRE(al_is_usable(buffer, buffers[i]),
            "buffer %d is missing or not aligned to its %d-byte type", i, buffer->alignment);
    plan->buffers[i] = buffers[i];
  }
  return AL_OK;
}

al_status al_plan_run(al_plan *plan, const uintptr_t *buffers, int32_t first, int32_t last,
                      al_trace *trace, bool interruptible, al_error *error) {
  const al_image *image = plan->program.image;
  REQUIRE(first >= 0 && first <= last && last <= image->steps.count,
          "steps %d to %d are not among the plan's %d", first, last, image->steps.count);
  REQUIRE(!trace || trace->threads >= image->threads,
          "the trace has fewer rings than the plan has threads");
  CHECK(bind_variables(plan, buffers, error));
  step_run run = {
      .plan = plan,
      .program = &plan->program,
      .trace = trace,
      .watching = interruptible && image->work >= BYTES_WORTH_INTERRUPTING,
  };
  atomic_store(&plan->cancelled, false);
  if (run.watching) al_interrupt_watch();
  al_span span = {.start_ns = start_span(&run), .kind = AL_SPAN_RUN, .step = -1};
  const al_status status = run_steps(&run, first, last, error);
  end_span(&run, span);
  if (run.watching) al_interrupt_unwatch();
  return status;
}

al_status al_plan_run_counted(al_plan *plan, const uintptr_t *buffers, al_counter *counter,
                              uint64_t *counts, al_error *error) {
  REQUIRE(!counter == !counts, "a counter needs room for its counts");
  CHECK(bind_variables(plan, buffers, error));
  step_run run = {.plan = plan, .program = &plan->program, .counter = counter, .counts = counts};
  atomic_store(&plan->cancelled, false);
  if (counter) run.last_count = counter();
  return run_steps(&run, 0, plan->program.image->steps.count, error);
}

al_status al_plan_take_turns(al_plan *plan, const uintptr_t *buffers, int32_t stream, int32_t first,
                             int32_t last, al_error *error) {
  const al_program_view *program = &plan->program;
  REQUIRE(stream >= 0 && stream < program->image->streams.count && first >= 0 && first <= last &&
              last <= program->streams[stream].turn_count,
          "stream %d has no turns %d to %d", stream, first, last);
  CHECK(bind_variables(plan, buffers, error));
  const step_run run = {.plan = plan, .program = program};
  const al_image_stream *record = &program->streams[stream];
  atomic_store(&plan->cancelled, false);
  for (int32_t i = first; i < last && !is_cancelled(&run); i++) {
    const al_turn *turn = &program->turns[record->first_turn + i];
    take_turn(&run, turn, turn->band % record->lanes);
  }
  return fail_if_cancelled(&run, error);
}

void al_plan_cancel(al_plan *plan) { atomic_store(&plan->cancelled, true); }
