// Fills the arena from the bottom up. If any layout fits, so does a settled one, in which no item
// could move to a lower place. Only those are searched.
//
// Each waiting item has a lowest possible offset. An item is ready when none of its neighbours (the
// waiting items that share a section with it) can lie lower. A ready item is either placed there,
// or lifted: it must then rest on one of its neighbours. A branch dies when the items that wait in
// a section no longer fit above the lowest of them.
//
// Two things keep the tree small. A dead end names the sections that caused it, and the search
// jumps back over every move that did not touch them. And each move is made in the section with the
// fewest choices for the trouble that it has given, so that hard parts are settled first.
#include "host/packing/descent.h"

#include <stdlib.h>

typedef struct {
  int64_t lowest;  // its offset, once it is placed
  int64_t ground;  // the highest top of its placed neighbours; below `lowest` if it was lifted
  bool placed;
} item_state;

typedef struct {
  int64_t floor;        // the lowest offset of its waiting items; INT64_MAX if there are none
  int64_t slack;        // the bytes above the floor that they leave free
  int32_t choices;      // how many of them could lie on the floor
  int32_t level_until;  // the last section of the run that has this floor
  double trouble;
} section_state;

typedef struct {
  int32_t item;
  item_state before;
} change;

typedef struct {
  int32_t item;
  bool lifted;
  size_t first_change;
  al_sections touched;  // the lives of the items that it changed
  al_sections reason;   // the sections that justify it
} move;

struct al_descent {
  const al_problem *problem;
  al_item_order order;
  int64_t capacity, work, failures;
  double trouble_step;
  item_state *items;
  section_state *sections;
  int32_t *neighbours;
  change *changes;
  move *moves;
  size_t change_count, change_room, move_count, move_room;
  al_sections stale;  // where the sections' states lag behind the items'
};

static const al_sections NO_SECTIONS = {INT32_MAX, -1};

static al_sections hull(al_sections a, al_sections b) {
  return (al_sections){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

static bool meet(al_sections a, al_sections b) { return a.first <= b.last && b.first <= a.last; }

// Lists the neighbours of `item` in `d->neighbours`, and counts them.
static int32_t find_neighbours(al_descent *d, int32_t item) {
  const al_problem *p = d->problem;
  al_sections life = p->items[item].life;
  int32_t count = 0;
  for (int32_t at = p->alive_from[life.first]; at < p->alive_from[life.first + 1]; at++) {
    int32_t other = p->alive[at];
    if (other != item && !d->items[other].placed) d->neighbours[count++] = other;
  }
  for (int32_t other = p->born_from[life.first + 1]; other < p->born_from[life.last + 1]; other++) {
    if (!d->items[other].placed) d->neighbours[count++] = other;
  }
  d->work += count;
  return count;
}

static void measure_section(al_descent *d, int32_t s) {
  const al_problem *p = d->problem;
  int64_t floor = INT64_MAX, bytes = 0, excess = 0;
  int32_t choices = 0;
  for (int32_t at = p->alive_from[s]; at < p->alive_from[s + 1]; at++) {
    const item_state *state = &d->items[p->alive[at]];
    if (state->placed) continue;
    const al_item *item = &p->items[p->alive[at]];
    bytes += item->size;
    if (item->excess > excess) excess = item->excess;
    if (state->lowest < floor) floor = state->lowest, choices = 0;
    choices += state->lowest == floor;
  }
  d->work += p->alive_from[s + 1] - p->alive_from[s];
  section_state *section = &d->sections[s];
  section->floor = floor;
  section->choices = choices;
  section->slack = choices ? d->capacity - floor - (bytes - excess) : 0;
}

// Brings the stale sections up to date, or stops at one that overflows and returns it.
static int32_t find_overflow(al_descent *d) {
  for (; d->stale.first <= d->stale.last; d->stale.first++) {
    measure_section(d, d->stale.first);
    if (d->sections[d->stale.first].slack < 0) return d->stale.first;
  }
  d->stale = NO_SECTIONS;
  return -1;
}

static bool live_alike(const al_descent *d, int32_t a, int32_t b) {
  const al_item *shapes = d->problem->items;
  return shapes[a].life.first == shapes[b].life.first && shapes[a].life.last == shapes[b].life.last;
}

static bool is_ready(const al_descent *d, int32_t item) {
  const al_item *shape = &d->problem->items[item];
  const section_state *first = &d->sections[shape->life.first];
  return !d->items[item].placed && d->items[item].lowest == first->floor &&
         shape->life.last <= first->level_until;
}

// A section with slack has one more kind of choice: to leave its floor empty.
static double urgency(const section_state *section) {
  return section->trouble / (section->choices * (section->slack > 0 ? 4 : 1));
}

// How well an item's end fits against the section `beside` it. Steps in the floor are hard to fill.
static double snugness(const al_descent *d, int32_t item, int32_t beside) {
  bool inside = beside >= 0 && beside < d->problem->section_count;
  int64_t floor = inside ? d->sections[beside].floor : INT64_MAX, bottom = d->items[item].lowest;
  if (floor == bottom) return 1;
  return floor == bottom + d->problem->items[item].size ? 12 : 3;
}

static int32_t best_ready_item(const al_descent *d, int32_t section) {
  const al_problem *p = d->problem;
  int32_t best = -1;
  double most = 0;
  for (int32_t at = p->alive_from[section]; at < p->alive_from[section + 1]; at++) {
    int32_t i = p->alive[at];
    if (!is_ready(d, i)) continue;
    al_sections life = p->items[i].life;
    double merit = d->order.priority[i];
    if (d->order.snug) merit *= snugness(d, i, life.first - 1) * snugness(d, i, life.last + 1);
    if (best < 0 || merit > most) best = i, most = merit;
  }
  for (int32_t i = best - 1; i >= 0 && live_alike(d, i, best); i--) {
    if (is_ready(d, i)) best = i;  // see may_place
  }
  return best;
}

// The ready item to move next, or -1 if all are placed.
static int32_t choose_item(al_descent *d) {
  const al_problem *p = d->problem;
  section_state *sections = d->sections;
  for (int32_t s = p->section_count - 1; s >= 0; s--) {
    bool level = s + 1 < p->section_count && sections[s + 1].floor == sections[s].floor;
    sections[s].level_until = level ? sections[s + 1].level_until : s;
  }
  d->work += p->section_count + p->item_count;
  int32_t urgent = -1, unseen = 0;
  double most = 0;
  for (int32_t i = 0; i < p->item_count; i++) {
    if (!is_ready(d, i)) continue;
    if (d->items[i].ground < d->items[i].lowest) return i;  // it can only be lifted further
    al_sections life = p->items[i].life;
    for (unseen = unseen > life.first ? unseen : life.first; unseen <= life.last; unseen++) {
      double value = urgency(&sections[unseen]);
      if (urgent < 0 || value > most) urgent = unseen, most = value;
    }
  }
  return urgent < 0 ? -1 : best_ready_item(d, urgent);
}

// Makes room for one more move, which changes each item at most once.
static bool reserve_move(al_descent *d) {
  size_t changes_needed = d->change_count + (size_t)d->problem->item_count;
  if (changes_needed > d->change_room) {
    change *grown = realloc(d->changes, 2 * changes_needed * sizeof *grown);
    if (!grown) return false;
    d->changes = grown;
    d->change_room = 2 * changes_needed;
  }
  if (d->move_count == d->move_room) {
    move *grown = realloc(d->moves, (2 * d->move_room + 1) * sizeof *grown);
    if (!grown) return false;
    d->moves = grown;
    d->move_room = 2 * d->move_room + 1;
  }
  return true;
}

static void begin_move(al_descent *d, int32_t item, bool lifted, al_sections reason) {
  d->moves[d->move_count++] = (move){item, lifted, d->change_count, NO_SECTIONS, reason};
}

// The item's state, which the current move may now change.
static item_state *edit(al_descent *d, int32_t item) {
  move *current = &d->moves[d->move_count - 1];
  d->changes[d->change_count++] = (change){item, d->items[item]};
  current->touched = hull(current->touched, d->problem->items[item].life);
  d->stale = hull(d->stale, current->touched);
  return &d->items[item];
}

static move undo_move(al_descent *d) {
  move last = d->moves[--d->move_count];
  while (d->change_count > last.first_change) {
    const change *undone = &d->changes[--d->change_count];
    d->items[undone->item] = undone->before;
  }
  d->stale = hull(d->stale, last.touched);
  return last;
}

// Twins can swap places, and so can two items with one life that lie directly on each other. Of
// such layouts, only the one with the earlier item below is searched.
static bool may_place(const al_descent *d, int32_t item) {
  const al_problem *p = d->problem;
  if (p->items[item].is_twin && !d->items[item - 1].placed) return false;
  for (int32_t later = item + 1; later < p->item_count && live_alike(d, item, later); later++) {
    int64_t top = d->items[later].lowest + p->items[later].size;
    if (d->items[later].placed && top == d->items[item].lowest) return false;
  }
  return d->items[item].ground == d->items[item].lowest;
}

static void place(al_descent *d, int32_t item) {
  begin_move(d, item, false, d->problem->items[item].life);
  edit(d, item)->placed = true;
  int64_t top = d->items[item].lowest + d->problem->items[item].size;
  for (int32_t n = find_neighbours(d, item); n-- > 0;) {
    if (d->items[d->neighbours[n]].ground >= top) continue;
    item_state *other = edit(d, d->neighbours[n]);
    other->ground = top;
    if (other->lowest < top) other->lowest = top;
  }
}

// False if no neighbour can get in the item's way, so that it would drop back to its ground.
static bool lift(al_descent *d, int32_t item, al_sections reason) {
  const al_item *shapes = d->problem->items;
  int64_t lowest_bottom = INT64_MAX, lowest_top = INT64_MAX;
  for (int32_t n = find_neighbours(d, item); n-- > 0;) {
    int32_t other = d->neighbours[n];
    int64_t bottom = d->items[other].lowest, top = bottom + shapes[other].size;
    if (bottom < lowest_bottom) lowest_bottom = bottom;
    if (top < lowest_top) lowest_top = top;
  }
  if (lowest_bottom >= d->items[item].ground + shapes[item].size) return false;
  begin_move(d, item, true, reason);
  edit(d, item)->lowest = lowest_top;
  return true;
}

// Recent trouble counts for more than old trouble.
static void note_trouble(al_descent *d, al_sections where) {
  d->failures++;
  for (int32_t s = where.first; s <= where.last; s++) {
    d->sections[s].trouble += d->trouble_step / (where.last - where.first + 1);
  }
  d->trouble_step *= 1.001;
  if (d->trouble_step < 1e100) return;
  for (int32_t s = 0; s < d->problem->section_count; s++) {
    d->sections[s].trouble = d->sections[s].trouble / d->trouble_step + 1e-100;
  }
  d->trouble_step = 1;
}

// Undoes moves up to the last placement that is to blame for `cause`, and lifts that item instead.
static al_descent_state backtrack(al_descent *d, al_sections cause) {
  note_trouble(d, cause);
  while (d->move_count > 0) {
    move undone = undo_move(d);
    if (!meet(undone.touched, cause)) continue;
    cause = hull(cause, undone.reason);
    if (!undone.lifted && lift(d, undone.item, cause)) return AL_DESCENT_GOING;
  }
  return AL_DESCENT_IMPOSSIBLE;
}

al_descent_state al_descent_step(al_descent *d) {
  int32_t overflowing = find_overflow(d);
  if (overflowing >= 0) return backtrack(d, (al_sections){overflowing, overflowing});
  int32_t item = choose_item(d);
  if (item < 0) return AL_DESCENT_FITS;
  if (!reserve_move(d)) return AL_DESCENT_NO_MEMORY;
  al_sections life = d->problem->items[item].life;
  if (may_place(d, item)) {
    place(d, item);
  } else if (!lift(d, item, life)) {
    return backtrack(d, life);
  }
  return AL_DESCENT_GOING;
}

void al_descent_start(al_descent *d, int64_t capacity, al_item_order order) {
  d->capacity = capacity;
  d->order = order;
  d->failures = 0;
  d->change_count = d->move_count = 0;
  d->stale = (al_sections){0, d->problem->section_count - 1};
  for (int32_t i = 0; i < d->problem->item_count; i++) d->items[i] = (item_state){0};
}

void al_descent_forget(al_descent *d) {
  d->trouble_step = 1;
  for (int32_t s = 0; s < d->problem->section_count; s++) d->sections[s].trouble = 1;
}

al_descent *al_descent_create(const al_problem *problem) {
  al_descent *d = malloc(sizeof *d);
  if (!d) return NULL;
  *d = (al_descent){
      .problem = problem,
      .items = calloc((size_t)problem->item_count, sizeof *d->items),
      .sections = calloc((size_t)problem->section_count, sizeof *d->sections),
      .neighbours = calloc((size_t)problem->item_count, sizeof *d->neighbours),
  };
  if (!d->items || !d->sections || !d->neighbours) {
    al_descent_destroy(d);
    return NULL;
  }
  al_descent_forget(d);
  return d;
}

void al_descent_destroy(al_descent *d) {
  if (!d) return;
  free(d->items);
  free(d->sections);
  free(d->neighbours);
  free(d->changes);
  free(d->moves);
  free(d);
}

int64_t al_descent_offset(const al_descent *d, int32_t item) { return d->items[item].lowest; }
int64_t al_descent_work(const al_descent *d) { return d->work; }
int64_t al_descent_failures(const al_descent *d) { return d->failures; }
