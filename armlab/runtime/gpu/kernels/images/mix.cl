// A pixel's channels enter a vector at its end. For each output channel, `weights` has a vector that
// lines up with them, and then one that starts with the offset.
#define TAKE(row, load, count)       \
  for (int k = 0; k < count; k++)      \
  channels = target_type4(channels.yzw, load(row + x * count + k))

target_type4 look_up(WITH int plane, int y, int x) {
  target_type4 channels = target_type4(0);
  TAKE_ALL
  return channels;
}

target_type element(WITH int plane, target_type4 channels, int channel) {
  PRECISE target_type4 terms = channels * weights_load4(8 * channel);
  PRECISE target_type sum = weights_load(8 * channel + 4) + terms.x + terms.y + terms.z + terms.w;
#if WHOLE
  return clamp((sum + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS, 0, 255);
#else
  return sum;
#endif
}
