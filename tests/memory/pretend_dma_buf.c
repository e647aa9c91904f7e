// Preloaded into a test's process: it makes every file look like a dma-buf, and prints each
// synchronisation. Few machines that run tests have a device that exports real ones.
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs(int descriptor, struct statfs *system) {
  (void)descriptor;
  *system = (struct statfs){.f_type = DMA_BUF_MAGIC};
  return 0;
}

int ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  if (request != DMA_BUF_IOCTL_SYNC) return (int)syscall(SYS_ioctl, descriptor, request, argument);
  const __u64 flags = ((struct dma_buf_sync *)argument)->flags;
  dprintf(STDOUT_FILENO, "%s%s%s\n", flags & DMA_BUF_SYNC_END ? "end" : "start",
          flags & DMA_BUF_SYNC_READ ? " read" : "", flags & DMA_BUF_SYNC_WRITE ? " write" : "");
  return 0;
}
