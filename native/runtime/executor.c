// Runs a plan's steps in order. The threads share each step by taking bands of its output rows,
// or shares of a band's slices where there are few rows. They share a stream by its bands of turns.
#include "platform/interrupt.h"
#include "platform/threads.h"
#include "runtime/error.h"
#include "runtime/plan.h"
#include "runtime/queues.h"
#include "runtime/trace.h"

// A shorter run ends before anyone would notice, and is spared the system calls of watching.
enum { BYTES_WORTH_INTERRUPTING = 1 << 20 };
enum { TURNS_TIMED_AT_ONCE = 32 };

typedef struct {
  al_plan *plan;
  const uintptr_t *buffers;
  al_trace *trace;
  bool watching;
  int32_t index;
  int32_t threads;  // that share the running step or stream
  int64_t pieces;   // in which it is handed out
  al_queues queued;
  uint64_t last_end_ns;  // of the step before, if it was traced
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

static al_rows plane_of(const al_operand *operand, const al_ring *ring, const uintptr_t *buffers,
                        int64_t plane, int32_t lane) {
  uint8_t *first = (uint8_t *)buffers[operand->buffer] + operand->offset;
  if (ring) return (al_rows){first + lane * ring->pitch * ring->rows, ring->pitch, ring->rows};
  return (al_rows){.base = first + plane * operand->strides[0], .pitch = operand->strides[1]};
}

static void *scratch_of(const step_run *run, const al_scratch *room, int32_t thread) {
  if (!room->threads) return run->plan->scratch + (size_t)thread * run->plan->scratch_pitch;
  return (uint8_t *)run->buffers[room->buffer] + room->offset + thread * room->pitch;
}

// A band may cross from one plane into the next; a kernel sees one plane at a time.
// A thread's number is also that of its scratch, and of its lane in a stream.
static void run_rows(const step_run *run, const al_prepared_step *prepared, int32_t thread,
                     int64_t begin, int64_t end, int64_t share) {
  const al_step *step = &prepared->step;
  al_task task = {
      .step = step,
      .state = prepared->state,
      .scratch = scratch_of(run, &prepared->scratch, thread),
      .slices = {(int32_t)(share * prepared->slices / prepared->shares),
                 (int32_t)((share + 1) * prepared->slices / prepared->shares)},
  };
  int64_t height = step->outputs[0].shape[1];
  for (int64_t plane = begin / height; plane * height < end; plane++) {
    int64_t top = plane * height;
    task.rows.begin = (int32_t)(begin > top ? begin - top : 0);
    task.rows.end = (int32_t)(end - top < height ? end - top : height);
    for (int32_t i = 0; i < step->input_count; i++) {
      task.inputs[i] =
          plane_of(&step->inputs[i], prepared->input_rings[i], run->buffers, plane, thread);
    }
    for (int32_t i = 0; i < step->output_count; i++) {
      task.outputs[i] =
          plane_of(&step->outputs[i], prepared->output_ring, run->buffers, plane, thread);
    }
    prepared->kernel->run(&task);
  }
}

// The first rows % bands bands are one row taller: 10 rows in 4 bands are 3, 3, 2, 2.
static int64_t band_start(const al_prepared_step *prepared, int64_t band) {
  int64_t steps = (prepared->rows + prepared->row_step - 1) / prepared->row_step;
  int64_t taller = steps % prepared->bands;
  int64_t start =
      prepared->row_step * (band * (steps / prepared->bands) + (band < taller ? band : taller));
  return start < prepared->rows ? start : prepared->rows;
}

static uint64_t run_piece(const step_run *run, int32_t thread, int64_t piece, uint64_t now) {
  const al_prepared_step *prepared = &run->plan->steps[run->index];
  const int64_t band = piece / prepared->shares;
  const al_span span = {
      .start_ns = now,
      .kind = AL_SPAN_ROWS,
      .step = run->index,
      .thread = thread,
      .row_begin = band_start(prepared, band),
      .row_end = band_start(prepared, band + 1),
  };
  run_rows(run, prepared, thread, span.row_begin, span.row_end, piece % prepared->shares);
  return end_span(run, span);
}

// Turns are so short that the clock would slow them. So a few are timed by the processor's own
// counter, and the clock then says how fast that ran.
static uint64_t run_band(const step_run *run, int32_t thread, int64_t band, uint64_t now) {
  const al_prepared_stream *stream = run->plan->steps[run->index].stream;
  const al_turn *turns = stream->given.turns + (band ? stream->band_ends[band - 1] : 0),
                *end = stream->given.turns + stream->band_ends[band];
  for (int32_t count; turns < end && !is_cancelled(run); turns += count) {
    uint64_t ticks[TURNS_TIMED_AT_ONCE + 1];
    if (run->trace) ticks[0] = al_ticks();
    for (count = 0; count < TURNS_TIMED_AT_ONCE && turns + count < end && !is_cancelled(run);) {
      const al_turn *turn = &turns[count++];
      run_rows(run, &run->plan->steps[turn->step], thread, turn->row_begin, turn->row_end, 0);
      if (run->trace) ticks[count] = al_ticks();
    }
    if (run->trace) now = al_trace_turns(run->trace, thread, turns, ticks, count, now);
  }
  return now;
}

static void take_pieces(const step_run *run, int32_t thread, int32_t owner, uint64_t *now) {
  const int64_t first = run->pieces * owner / run->threads,
                end = run->pieces * (owner + 1) / run->threads;
  atomic_int_fast64_t *taken = &run->plan->queues[owner].taken;
  while (!is_cancelled(run)) {
    int64_t piece = first + atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
    if (piece >= end) return;
    *now = (run->plan->steps[run->index].stream ? run_band : run_piece)(run, thread, piece, *now);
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

static al_status run_step(step_run *run, const al_prepared_step *prepared, al_error *error) {
  const al_prepared_stream *stream = prepared->stream;
  const bool waits = stream ? stream->waits : prepared->waits;
  al_status status = waits ? al_queues_finish(&run->queued, run->trace, run->index, error) : AL_OK;
  if (status) return status;
  const al_span span = {.start_ns = waits || !run->last_end_ns ? start_span(run) : run->last_end_ns,
                        .kind = stream ? AL_SPAN_STREAM : AL_SPAN_STEP,
                        .step = run->index};
  if (prepared->hook.run) {
    const al_call call = {run->buffers, run->trace, run->index};
    status = al_queues_call(&run->queued, &prepared->hook, &call, error);
  } else {
    al_queues_switch(&run->queued, NULL, error);
    run->threads = stream ? stream->given.lanes : prepared->threads;
    run->pieces = stream ? stream->bands : prepared->bands * prepared->shares;
    for (int32_t i = 0; i < run->threads; i++) {
      atomic_store_explicit(&run->plan->queues[i].taken, 0, memory_order_relaxed);
    }
    al_threads_run(run->threads, take_bands, run);
  }
  run->last_end_ns = end_span(run, span);
  return status;
}

static bool has_work(const al_prepared_step *prepared, int32_t index) {
  if (prepared->stream) return prepared->stream->given.first_step == index;
  return prepared->kernel || prepared->hook.run;
}

static al_status fail_if_cancelled(const step_run *run, al_error *error) {
  return is_cancelled(run) ? al_fail(error, AL_CANCELLED, "the run was cancelled") : AL_OK;
}

static al_status run_steps(step_run *run, int32_t first, int32_t last, al_error *error) {
  al_status status = AL_OK;
  for (run->index = first; run->index < last && !status; run->index++) {
    const al_prepared_step *prepared = &run->plan->steps[run->index];
    if (!has_work(prepared, run->index)) continue;
    error->step = -1;
    if (!(status = run_step(run, prepared, error))) status = fail_if_cancelled(run, error);
    if (status && error->step < 0) error->step = run->index;
  }
  if (run->queued.busy_count) {
    // Also after a failure, since queued work uses the caller's memory.
    al_error later;
    const al_status end = al_queues_finish(&run->queued, run->trace, -1, status ? &later : error);
    if (!status) status = end ? end : fail_if_cancelled(run, error);
  }
  al_queues_switch(&run->queued, NULL, error);
  return status;
}

static al_status check_run(const step_run *run, int32_t first, int32_t last, al_error *error) {
  const al_plan *plan = run->plan;
  if (first < 0 || first > last || last > plan->step_count) {
    return al_fail(error, AL_INVALID, "steps %d to %d are not among the plan's %d", first, last,
                   plan->step_count);
  }
  if (run->trace && al_trace_threads(run->trace) < plan->threads) {
    return al_fail(error, AL_INVALID, "the trace has fewer rings than the plan has threads");
  }
  for (int32_t i = 0; i < plan->buffer_count; i++) {
    if (plan->alignments[i] && (!run->buffers[i] || run->buffers[i] % plan->alignments[i])) {
      return al_fail(error, AL_INVALID, "buffer %d is missing or not aligned to its %d-byte type",
                     i, plan->alignments[i]);
    }
  }
  return AL_OK;
}

al_status al_plan_run(al_plan *plan, const uintptr_t *buffers, int32_t first, int32_t last,
                      al_trace *trace, bool interruptible, al_error *error) {
  step_run run = {
      .plan = plan,
      .buffers = buffers,
      .trace = trace,
      .watching = interruptible && plan->work >= BYTES_WORTH_INTERRUPTING,
  };
  al_status status = check_run(&run, first, last, error);
  if (status) return status;
  atomic_store(&plan->cancelled, false);
  if (run.watching) al_interrupt_watch();
  al_span span = {.start_ns = start_span(&run), .kind = AL_SPAN_RUN, .step = -1};
  status = run_steps(&run, first, last, error);
  end_span(&run, span);
  if (run.watching) al_interrupt_unwatch();
  return status;
}

al_status al_plan_take_turns(al_plan *plan, const uintptr_t *buffers, int32_t stream, int32_t first,
                             int32_t last, al_error *error) {
  if (stream < 0 || stream >= plan->stream_count || first < 0 || first > last ||
      last > plan->streams[stream].given.turn_count) {
    return al_fail(error, AL_INVALID, "stream %d has no turns %d to %d", stream, first, last);
  }
  const step_run run = {.plan = plan, .buffers = buffers};
  const al_stream *given = &plan->streams[stream].given;
  const al_status status = check_run(&run, given->first_step, given->end_step, error);
  if (status) return status;
  atomic_store(&plan->cancelled, false);
  for (int32_t i = first; i < last && !is_cancelled(&run); i++) {
    const al_turn *turn = &given->turns[i];
    run_rows(&run, &plan->steps[turn->step], turn->band % given->lanes, turn->row_begin,
             turn->row_end, 0);
  }
  return fail_if_cancelled(&run, error);
}

void al_plan_cancel(al_plan *plan) { atomic_store(&plan->cancelled, true); }
