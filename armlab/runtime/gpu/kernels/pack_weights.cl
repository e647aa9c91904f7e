// Packs weights that are not constant, as convolution.py packs those that are. An invocation writes
// one weight of four output channels; z counts planes.
packed_type weight(WITH int at, int channel) {
  packed_type value = packed_type(weights_load(at + channel * OUTPUT_STEP)) - WEIGHT_ZERO;
#if SCALED
  value *= scales_load(channel);
#endif
  return value;
}

void compute(WITH int x, int y, int z) {
  int lane = 4 * x % BLOCK, rest = 4 * x / BLOCK, at = z * PLANE_STEP;
  at += rest % INPUTS * INPUT_STEP, rest /= INPUTS;
  at += rest % TAPS_X * COLUMN_STEP, rest /= TAPS_X;
  at += rest % TAPS_Y * ROW_STEP, rest /= TAPS_Y;
  int4 in_group = rest % BLOCKS * BLOCK + lane + int4(0, 1, 2, 3);
  int4 channels = rest / BLOCKS * OUTPUTS + min(in_group, int4(OUTPUTS - 1));
  packed_type4 four = packed_type4(weight(USING at, channels.x), weight(USING at, channels.y),
                                   weight(USING at, channels.z), weight(USING at, channels.w));
  packed_store4(4 * (z * GRID_X + x), four);
}
