// A pixel's three colours, from its 3 by 3 neighbours in the mosaic.
target_type4 look_up(WITH int plane, int y, int x) {
  int row = clamp(y, 1, source_HEIGHT - 2), column = clamp(x, 1, source_WIDTH - 2);
  int at = source_ROW(plane, row) + column, up = at - source_PITCH, down = at + source_PITCH;
  int centre = source_load(at), beside = source_load(at - 1) + source_load(at + 1);
  int around = source_load(up) + source_load(down);
  int corners = source_load(up - 1) + source_load(up + 1) + source_load(down - 1) + source_load(down + 1);
  int other_row = (row ^ FIRST_ROW) & 1;
  bool is_green = other_row != ((column ^ FIRST_COLUMN) & 1);
  int own = is_green ? (beside + 1) >> 1 : centre, other = is_green ? (around + 1) >> 1 : (corners + 2) >> 2;
  int green = is_green ? centre : (beside + around + 2) >> 2;
  return other_row == 0 ? target_type4(own, green, other, 0) : target_type4(other, green, own, 0);
}

target_type element(WITH int plane, target_type4 colours, int channel) {
  return channel == 0 ? colours.x : channel == 1 ? colours.y : colours.z;
}
