// Closes in on the smallest arena with many short descents, each in another order of the items.
// A descent that goes wrong early rarely recovers, so starting again beats pressing on. Their
// budgets grow without bound, which makes the search complete.
#include <stdlib.h>

#include "host/packing/descent.h"
#include "platform/platform.h"
#include "runtime/error.h"

enum { FAILURES_IN_A_SHORT_DESCENT = 100, WORK_BETWEEN_CLOCK_READS = 1 << 16 };

// Aiming short of the goal leaves something to show if the goal is out of reach. Aiming just under
// the best layout can prove that it is the smallest.
typedef enum { AT_THE_GOAL, PART_OF_THE_WAY, JUST_BETTER } aim;

// No one strategy suits all problems, so these take turns. Each has a descent of its own, because
// the sections that give trouble at one capacity mislead at another.
static const struct {
  aim aim;
  bool snug;
  double by_area;    // the share of descents that order the items by area, not by length of life
  int64_t patience;  // the length of a descent, in short ones, after which trouble is forgotten
} STRATEGIES[] = {
    {AT_THE_GOAL, true, 0, 32},
    {PART_OF_THE_WAY, true, 0.25, 8},
    {AT_THE_GOAL, false, 0.25, 8},
    {JUST_BETTER, true, 0.25, 8},
};
enum { STRATEGY_COUNT = sizeof STRATEGIES / sizeof *STRATEGIES };

typedef struct {
  const al_problem *problem;
  const al_search_limits *limits;
  al_descent *descents[STRATEGY_COUNT];
  double *priority;
  int64_t *offsets;
  int64_t best_bytes, least_bytes;  // the smallest arena lies between them
  uint64_t start_ns, random;
  int64_t next_clock_read;
  bool stopped, interrupted, out_of_memory;
} search;

// In (0, 1), from a fixed seed, so that the same work always gives the same layout.
static double next_random(search *s) {
  s->random = s->random * 6364136223846793005u + 1442695040888963407u;
  return ((double)(s->random >> 32) + 0.5) / 4294967296.0;
}

// Luby's restart sequence, from n = 1: 1 1 2 1 1 2 4 1 1 2 1 1 2 4 8 ...
static int64_t luby(int64_t n) {
  int64_t power = 1;
  while (2 * power <= n) power *= 2;
  return n == 2 * power - 1 ? power : luby(n - power + 1);
}

// Long-lived items are the hardest to fit in late, so they tend to go first.
static void draw_priorities(search *s, int strategy) {
  bool by_area = next_random(s) < STRATEGIES[strategy].by_area;
  double noise = next_random(s) < 0.5 ? 0 : next_random(s);
  for (int32_t i = 0; i < s->problem->item_count; i++) {
    const al_item *item = &s->problem->items[i];
    double length = item->life.last - item->life.first + 1;
    double share = (double)item->size / (double)(s->best_bytes + item->excess);
    s->priority[i] = (by_area ? length * share : length + share) * (1 + noise * next_random(s));
  }
}

static bool must_stop(search *s) {
  int64_t work = 0;
  for (int k = 0; k < STRATEGY_COUNT; k++) work += al_descent_work(s->descents[k]);
  if (work >= s->limits->work) s->stopped = true;
  if (work >= s->next_clock_read) {
    s->next_clock_read = work + WORK_BETWEEN_CLOCK_READS;
    if ((double)(al_now_ns() - s->start_ns) * 1e-9 >= s->limits->seconds) s->stopped = true;
    s->interrupted = s->limits->interruptible && al_interrupted();
  }
  return s->stopped || s->interrupted || s->out_of_memory;
}

static void keep_layout(search *s, const al_descent *descent) {
  s->best_bytes = 0;
  for (int32_t i = 0; i < s->problem->item_count; i++) {
    const al_item *item = &s->problem->items[i];
    s->offsets[item->block] = al_descent_offset(descent, i);
    int64_t top = s->offsets[item->block] + item->size - item->excess;
    if (top > s->best_bytes) s->best_bytes = top;
  }
}

static int64_t goal(const search *s) {
  return s->limits->capacity > s->least_bytes ? s->limits->capacity : s->least_bytes;
}

static int64_t choose_capacity(search *s, aim where) {
  int64_t capacity = where == AT_THE_GOAL ? goal(s) : s->best_bytes - 1;
  if (where == PART_OF_THE_WAY) {
    capacity -= (int64_t)((double)(capacity - goal(s)) * next_random(s) / 2);
  }
  return capacity - capacity % s->problem->grain;
}

static void descend(search *s, int strategy, int64_t failures) {
  al_descent *descent = s->descents[strategy];
  int64_t capacity = choose_capacity(s, STRATEGIES[strategy].aim);
  draw_priorities(s, strategy);
  al_descent_start(descent, capacity, (al_item_order){s->priority, STRATEGIES[strategy].snug});
  al_descent_state state = AL_DESCENT_GOING;
  while (state == AL_DESCENT_GOING && al_descent_failures(descent) < failures && !must_stop(s)) {
    state = al_descent_step(descent);
  }
  if (state == AL_DESCENT_FITS) keep_layout(s, descent);
  if (state == AL_DESCENT_IMPOSSIBLE) s->least_bytes = capacity + s->problem->grain;
  if (state == AL_DESCENT_NO_MEMORY) s->out_of_memory = true;
}

static void take_turns(search *s) {
  for (int64_t turn = 0; s->best_bytes > goal(s) && !must_stop(s); turn++) {
    int strategy = (int)(turn % STRATEGY_COUNT);
    int64_t length = luby(turn / STRATEGY_COUNT + 1);
    descend(s, strategy, FAILURES_IN_A_SHORT_DESCENT * length);
    // Blame feeds on itself, and would keep every later descent in the same rut.
    if (length >= STRATEGIES[strategy].patience) al_descent_forget(s->descents[strategy]);
  }
}

static void close_in(search *s) {
  s->priority = malloc((size_t)s->problem->item_count * sizeof *s->priority);
  s->out_of_memory = !s->priority;
  for (int k = 0; k < STRATEGY_COUNT; k++) {
    s->descents[k] = al_descent_create(s->problem);
    if (!s->descents[k]) s->out_of_memory = true;
  }
  if (s->limits->interruptible) al_interrupt_watch();
  if (!s->out_of_memory) take_turns(s);
  if (s->limits->interruptible) al_interrupt_unwatch();
  for (int k = 0; k < STRATEGY_COUNT; k++) al_descent_destroy(s->descents[k]);
  free(s->priority);
}

al_status al_pack_search(const al_block *blocks, int32_t count, int64_t alignment,
                         const al_search_limits *limits, int64_t *offsets, bool *optimal,
                         al_error *error) {
  al_problem problem;
  search s = {.problem = &problem, .limits = limits, .offsets = offsets, .start_ns = al_now_ns()};
  for (int32_t b = 0; b < count; b++) {
    if (offsets[b] + blocks[b].size > s.best_bytes) s.best_bytes = offsets[b] + blocks[b].size;
  }
  s.out_of_memory = !al_problem_init(&problem, blocks, count, alignment);
  s.least_bytes = problem.least_bytes;
  if (problem.alive && s.best_bytes > goal(&s)) close_in(&s);
  al_problem_free(&problem);
  *optimal = s.best_bytes <= s.least_bytes;
  if (s.out_of_memory) return al_fail(error, AL_NO_MEMORY, "no memory to plan %d blocks", count);
  if (s.interrupted) return al_fail(error, AL_CANCELLED, "the search for a layout was interrupted");
  return AL_OK;
}
