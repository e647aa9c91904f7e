"""Plan images: the compiler's product, how it is written, and how this process loads one."""
