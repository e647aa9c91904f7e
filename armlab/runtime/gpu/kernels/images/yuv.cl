// `weights` has three weights and an offset for each channel. A target that is packed as YUV is seen
// as rows of single samples.

// The three channels of a pixel of the source, less 128.
int4 centred(WITH int plane, int y, int x) {
  int row = source_ROW(plane, y), luma = row + x * source_CHANNELS, u, v;
  if (FROM == PIXELS) {
    u = luma + min(1, source_CHANNELS - 1);
    v = luma + min(2, source_CHANNELS - 1);
  } else if (FROM == YUYV || FROM == UYVY) {
    luma += FROM == UYVY ? 1 : 0;
    u = row + 4 * (x >> 1) + (FROM == UYVY ? 0 : 1);
    v = u + 2;
  } else if (FROM == I420) {
    int u_half = y >> 1, v_half = u_half + (HEIGHT >> 1), width = source_WIDTH >> 1;
    u = source_ROW(plane, HEIGHT + (u_half >> 1)) + (u_half & 1) * width + (x >> 1);
    v = source_ROW(plane, HEIGHT + (v_half >> 1)) + (v_half & 1) * width + (x >> 1);
  } else {
    int pair = source_ROW(plane, HEIGHT + (y >> 1)) + (x & ~1);
    u = pair + (FROM == NV21 ? 1 : 0);
    v = pair + (FROM == NV21 ? 0 : 1);
  }
  return int4(max(source_load(luma), LOWEST_LUMA), source_load(u), source_load(v), 128) - 128;
}

// Four times the mean of the pixels that share a sample, and then the sample's channel.
int4 look_up(WITH int plane, int y, int x) {
  int channel = 0, pixels = 1;
  if (TO == YUYV || TO == UYVY) {
    bool is_luma = (x & 1) == (TO == UYVY ? 1 : 0);
    channel = is_luma ? 0 : 1 + (x >> 1 & 1);
    pixels = is_luma ? 1 : 2;
    x = (x >> 1) & -pixels;
  } else if (y >= HEIGHT && TO == I420) {
    int width = target_WIDTH >> 1, side = x >= width ? 1 : 0;
    y = 4 * (y - HEIGHT) + 2 * side;
    channel = y >= HEIGHT ? 2 : 1;
    pixels = 4;
    y -= (channel - 1) * HEIGHT;
    x = 2 * (x - side * width);
  } else if (y >= HEIGHT) {
    channel = TO == NV12 ? 1 + (x & 1) : 2 - (x & 1);
    pixels = 4;
    y = 2 * (y - HEIGHT);
    x &= ~1;
  }
  int4 total = int4(0);
  for (int k = 0; k < pixels; k++) total += centred(USING plane, y + (k >> 1), x + (k & 1));
  return int4(total.xyz * (4 >> (pixels >> 1)), channel);
}

int element(WITH int plane, int4 found, int channel) {
  int4 row = weights_load4(4 * (found.w + channel)), terms = (found * row + 256) >> 9;
  return clamp((row.w + terms.x + terms.y + terms.z) >> 6, 0, 255);
}
