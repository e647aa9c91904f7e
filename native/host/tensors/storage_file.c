// Storage mapped from a file descriptor: a file, a memfd, shared memory or a dma-buf.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/allocator.h"
#include "host/tensors/storage.h"
#include "runtime/error.h"

#ifdef __linux__
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#endif

typedef struct {
  al_storage storage;
  int descriptor;  // a duplicate, so that the caller may close theirs
  int64_t end;     // the file must stay this long
  size_t lead;     // mapped bytes before the data: a mapping starts at a page
} mapped_file;

static al_status refused(al_error *error, const char *action, int descriptor) {
  return al_fail(error, AL_SYSTEM, "cannot %s file descriptor %d: %s.", action, descriptor,
                 strerror(errno));
}

static void unmap_file(al_storage *storage) {
  const mapped_file *file = (mapped_file *)storage;
  munmap(storage->data - file->lead, file->lead + storage->bytes);
  close(file->descriptor);
}

// Touching a page past a file's end would kill the process.
static al_status check_not_cut(al_storage *storage, uint32_t mode, al_error *error) {
  (void)mode;
  const mapped_file *file = (mapped_file *)storage;
  struct stat facts;
  if (fstat(file->descriptor, &facts)) return refused(error, "examine", file->descriptor);
  if (facts.st_size >= file->end) return AL_OK;
  return al_fail(error, AL_SYSTEM,
                 "its file was cut to %" PRId64 " bytes after the import, and %" PRId64
                 " are needed. Restore its length, or import another.",
                 (int64_t)facts.st_size, file->end);
}

static const al_storage_kind plain_file = {
    .name = "file", .source = AL_SOURCE_FILE, .begin = check_not_cut, .destroy = unmap_file};

#ifdef __linux__
// Waits for the device and makes the processor's caches agree with it.
static int synchronise(al_storage *storage, uint64_t edge, uint32_t mode) {
  struct dma_buf_sync request = {.flags = edge | (mode & AL_READ ? DMA_BUF_SYNC_READ : 0) |
                                          (mode & AL_WRITE ? DMA_BUF_SYNC_WRITE : 0)};
  int result;
  do {
    result = ioctl(((mapped_file *)storage)->descriptor, DMA_BUF_IOCTL_SYNC, &request);
  } while (result && (errno == EINTR || errno == EAGAIN));
  return result;
}

static al_status begin_dma_buf(al_storage *storage, uint32_t mode, al_error *error) {
  if (!synchronise(storage, DMA_BUF_SYNC_START, mode)) return AL_OK;
  return al_fail(error, AL_SYSTEM, "cannot synchronise its dma-buf: %s.", strerror(errno));
}

static void end_dma_buf(al_storage *storage, uint32_t mode) {
  synchronise(storage, DMA_BUF_SYNC_END, mode);
}

static const al_storage_kind dma_buf = {.name = "dma_buf",
                                        .source = AL_SOURCE_DMA_BUF,
                                        .transient = true,
                                        .begin = begin_dma_buf,
                                        .end = end_dma_buf,
                                        .destroy = unmap_file};
#endif

static al_status examine(int descriptor, const al_storage_kind **kind, int64_t *length,
                         al_error *error) {
  struct stat facts;
  if (fstat(descriptor, &facts)) return refused(error, "examine", descriptor);
  *kind = &plain_file;
  *length = facts.st_size;
#ifdef __linux__
  struct statfs system;
  if (!fstatfs(descriptor, &system) && system.f_type == DMA_BUF_MAGIC) {
    *kind = &dma_buf;
    *length = lseek(descriptor, 0, SEEK_END);
  }
#endif
  // Shared memory on macOS, and a dma-buf, have no file type.
  if (S_ISREG(facts.st_mode) || !(facts.st_mode & S_IFMT)) return AL_OK;
  return al_fail(error, AL_INVALID,
                 "file descriptor %d is no file, memfd, shared memory or dma-buf, so it cannot be "
                 "mapped. Read its data and use copy_from().",
                 descriptor);
}

static al_status map_pages(mapped_file *file, int descriptor, int64_t offset, al_error *error) {
  file->lead = (size_t)(offset % sysconf(_SC_PAGESIZE));
  const size_t length = file->lead + file->storage.bytes;
  const off_t start = offset - (off_t)file->lead;
  uint8_t *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, start);
  if (pages == MAP_FAILED && (errno == EACCES || errno == EPERM)) {
    file->storage.read_only = true;
    pages = mmap(NULL, length, PROT_READ, MAP_SHARED, descriptor, start);
  }
  if (pages == MAP_FAILED) return refused(error, "map", descriptor);
  file->storage.data = pages + file->lead;
  file->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (file->descriptor >= 0) return AL_OK;
  const al_status status = refused(error, "duplicate", descriptor);
  munmap(pages, length);
  return status;
}

al_status al_storage_map_file(int descriptor, int64_t offset, size_t bytes, al_storage **storage,
                              al_error *error) {
  const al_storage_kind *kind = NULL;
  int64_t length = 0;
  al_status status = examine(descriptor, &kind, &length, error);
  if (status) return status;
  if (offset < 0 || offset > length || (uint64_t)(length - offset) < bytes) {
    return al_fail(error, AL_INVALID,
                   "it needs %zu bytes from offset %" PRId64 ", but the file has %" PRId64
                   " in all. Make the file longer, or check the shape and the row pitch.",
                   bytes, offset, length);
  }
  mapped_file *file = al_record_allocate(sizeof *file);
  if (!file) return al_fail(error, AL_NO_MEMORY, "out of memory");
  file->storage = (al_storage){.kind = kind, .references = 1, .bytes = bytes};
  file->end = offset + (int64_t)bytes;
  if ((status = map_pages(file, descriptor, offset, error))) {
    al_record_release(file);
    return status;
  }
  *storage = &file->storage;
  return AL_OK;
}
