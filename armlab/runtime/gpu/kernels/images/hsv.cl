// RGB to HSV in integers, since a device does not promise how it rounds a division of floats.

// Rounded half to even. Neither number is negative.
int quotient(int dividend, int divisor) {
  int twice = 2 * max(divisor, 1), raised = 2 * dividend + divisor, whole = raised / twice;
  return whole * twice == raised ? whole - (whole & 1) : whole;
}

target_type4 look_up(WITH int plane, int y, int x) {
  int at = image_ROW(plane, y) + x * image_CHANNELS;
  int r = image_load(at + RED), g = image_load(at + 1), b = image_load(at + 2 - RED);
  int value = max(max(r, g), b), spread = value - min(min(r, g), b);
  int sixths = value == r ? g - b + 6 * spread : value == g ? b - r + 2 * spread : r - g + 4 * spread;
  int hue = quotient(SIXTH * sixths, spread) % (6 * SIXTH);
  return target_type4(hue, quotient(255 * spread, value), value, 0);
}

target_type element(WITH int plane, target_type4 hsv, int channel) {
  return channel == 0 ? hsv.x : channel == 1 ? hsv.y : hsv.z;
}
