// Runs an elementwise program, which stands above as `evaluate`. An invocation computes four
// neighbours in a row, or the fewer that end it; y counts rows and z planes.
//
// INPUTS_AT(i) lists what each input gives to element i of the row. LOAD_FOUR(i) loads that for four
// elements, and LANE(k) then lists it for one of them.
void compute(WITH int x, int y, int z) {
  int at = 4 * x, row = z * result_PLANE + y * result_PITCH;
  if (at + 4 > LENGTH) {
    for (int i = at; i < LENGTH; i++) result_store(row + i, evaluate(USING INPUTS_AT(i), i));
    return;
  }
  LOAD_FOUR(at)
  result_type4 four = result_type4(evaluate(USING LANE(x), at), evaluate(USING LANE(y), at + 1),
                                   evaluate(USING LANE(z), at + 2), evaluate(USING LANE(w), at + 3));
  result_store4(row + at, four);
}
