// Ends a weighted sum. One of integers is divided, rounded half up and saturated.
target_type4 finished(WITH source_type4 sum) {
#ifdef HIGHEST
  sum += DIVISOR >> 1;
  if (DIVISOR == 1 << SHIFT) sum >>= SHIFT;
  else sum = FLOOR_DIVIDE(sum, DIVISOR);
  return clamp(sum, int4(LOWEST), int4(HIGHEST));  // Oclgrind misreads scalar limits
#else
  return sum;
#endif
}
