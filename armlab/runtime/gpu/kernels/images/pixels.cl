// An invocation writes four pixels, which fill whole vectors whatever their channels. The body above
// has `look_up`, for what a pixel's channels have in common, and `element`, which makes one of them.
void compute(WITH int x, int y, int z) {
  if (IS_PAST_GRID(x, y)) return;
  int at = target_ROW(z, y) + 4 * x * target_CHANNELS, count = 0;
  target_type4 latest = target_type4(0);
  for (int column = 4 * x; column < min(4 * x + 4, target_WIDTH); column++) {
    target_type4 found = look_up(USING z, y, column);
    for (int channel = 0; channel < target_CHANNELS; channel++) {
      latest = target_type4(latest.yzw, element(USING z, found, channel));
      count++;
      if ((count & 3) == 0) target_store4(at + count - 4, latest);
    }
  }
  for (; (count & 3) != 0; count--) {
    target_store(at + count - 1, latest.w);
    latest = latest.wxyz;
  }
}
