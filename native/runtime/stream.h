// A stream's part in making a plan.
#pragma once

#include "runtime/plan.h"

// Before the steps are prepared: marks those of the stream, and checks where its rings lie.
al_status al_claim_steps(al_plan *plan, const al_plan_description *description,
                         al_prepared_stream *stream, al_error *error);

// The ring that the operand lies in, or NULL. `stream` may be NULL.
const al_ring *al_ring_of(const al_stream *stream, const al_operand *operand);

// After they are prepared: rehearses the turns, and refuses them unless each finds its rows in the
// rings, and each row of every other output is written exactly once.
al_status al_check_turns(const al_plan *plan, al_prepared_stream *stream, al_error *error);
