/* Wrappers of the STDIO calls. A stream is known by its descriptor. */
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/descriptors.h"
#include "record/preload/names.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Negative for streams in memory, whose field glibc leaves 0 or sets below it. */
static inline int descriptor_of(const FILE *stream)
{
    enum { IS_FILE = 0x2000 };
    return stream && (stream->_flags & IS_FILE) ? stream->_fileno : -1;
}

static inline rks_mapped_file *file_of(const FILE *stream)
{
    return rks_descriptor_file(descriptor_of(stream), RKS_LAYER_STDIO);
}

static int64_t position_of(FILE *stream)
{
    int saved = errno;
    int64_t position = ftello(stream);
    errno = saved;
    return position;
}

/* Reading ahead fills a stream's buffer, and a seek or the close may throw that away. */
static void allow_for_buffer(const FILE *stream, rks_way way)
{
    rks_thread_add_buffered(way, (uint64_t)(stream->_IO_buf_end - stream->_IO_buf_base));
}

static FILE *opened(FILE *stream, const char *path, const char *mode, uint64_t start)
{
    if (!start) return stream;
    rks_call call = {start, rks_now()};
    if (!stream) {
        if (path) rks_count_failure(RKS_CALL_FAILED_OPEN, AT_FDCWD, path, call);
        return NULL;
    }
    int flags = mode[0] == 'w' ? O_TRUNC : mode[0] == 'a' ? O_APPEND : 0;
    flags |= strchr(mode, '+') ? O_RDWR : flags ? O_WRONLY : O_RDONLY;
    rks_descriptor_opened(descriptor_of(stream), RKS_LAYER_STDIO, AT_FDCWD, path, flags, 0, call);
    return stream;
}

#define OPENS(name, parameters, arguments, path, mode, replaced)                                   \
    RKS_WRAP(FILE *, name, parameters)                                                             \
    {                                                                                              \
        rks_descriptor_closing(descriptor_of(replaced), RKS_LAYER_STDIO);                          \
        uint64_t start = rks_begin();                                                              \
        return opened(RKS_NEXT(name) arguments, path, mode, start);                                \
    }

#define OPEN_FAMILY(bits)                                                                          \
    OPENS(fopen##bits, (const char *path, const char *mode), (path, mode), path, mode, NULL)       \
    OPENS(freopen##bits, (const char *path, const char *mode, FILE *old), (path, mode, old), path, \
          mode, old)                                                                               \
    OPENS(tmpfile##bits, (void), (), NULL, "w+", NULL)

OPEN_FAMILY()
OPEN_FAMILY(64)

/* Gives a descriptor that is open in one layer a record of the same name in the other. */
static void alias(int fd, rks_layer from, rks_layer to, uint64_t start)
{
    rks_call call = {start, rks_now()};
    rks_mapped_file *source = rks_descriptor_file(fd, from);
    if (!source || (rks_is_own(source) && rks_name_of(source)[0] != '/')) return;
    rks_mapped_file *file =
        rks_is_own(source) ? rks_file_named(to, rks_name_of(source), source->name_length) : source;
    rks_descriptor_set(fd, to, file);
    rks_mark_file(file, source->flags);
    rks_count_alias(file, RKS_RARE_ALIASES, call);
    rks_learn_placement(file, fd);
}

RKS_WRAP(FILE *, fdopen, (int fd, const char *mode))
{
    uint64_t start = rks_begin();
    FILE *stream = RKS_NEXT(fdopen)(fd, mode);
    if (stream && start) alias(fd, RKS_LAYER_POSIX, RKS_LAYER_STDIO, start);
    return stream;
}

#define REVEALS(name)                                                                              \
    RKS_WRAP(int, name, (FILE * stream))                                                           \
    {                                                                                              \
        int fd = RKS_NEXT(name)(stream);                                                           \
        if (rks_descriptor_peek(fd, RKS_LAYER_STDIO) && rks_recording())                           \
            alias(fd, RKS_LAYER_STDIO, RKS_LAYER_POSIX, rks_now());                                \
        return fd;                                                                                 \
    }

REVEALS(fileno)
REVEALS(fileno_unlocked)

#define CLOSES(name)                                                                               \
    RKS_WRAP(int, name, (FILE * stream))                                                           \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_closing(descriptor_of(stream), RKS_LAYER_STDIO);    \
        if (file) allow_for_buffer(stream, RKS_WAY_READ);                                          \
        uint64_t start = file ? rks_now() : 0;                                                     \
        int result = RKS_NEXT(name)(stream);                                                       \
        if (file) rks_count_close(file, (rks_call){start, rks_now()});                             \
        return result;                                                                             \
    }

CLOSES(fclose)
CLOSES(pclose)
CLOSES(endmntent)

#define FLUSHES(name)                                                                              \
    RKS_WRAP(int, name, (FILE * stream))                                                           \
    {                                                                                              \
        rks_mapped_file *file = file_of(stream);                                                   \
        uint64_t start = file ? rks_now() : 0;                                                     \
        int result = RKS_NEXT(name)(stream);                                                       \
        if (file && result == 0)                                                                   \
            rks_count_sync(file, RKS_RARE_SYNCS, (rks_call){start, rks_now()});                    \
        return result;                                                                             \
    }

FLUSHES(fflush)
FLUSHES(fflush_unlocked)

#define SEEKS(name, parameters, arguments)                                                         \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        rks_mapped_file *file = file_of(stream);                                                   \
        uint64_t start = file ? rks_now() : 0;                                                     \
        int result = RKS_NEXT(name) arguments;                                                     \
        if (!file || result != 0) return result;                                                   \
        rks_call call = {start, rks_now()};                                                        \
        allow_for_buffer(stream, RKS_WAY_READ);                                                    \
        rks_count_seek(file, position_of(stream), call);                                           \
        return result;                                                                             \
    }

SEEKS(fseek, (FILE * stream, long offset, int whence), (stream, offset, whence))
SEEKS(fseeko, (FILE * stream, off_t offset, int whence), (stream, offset, whence))
SEEKS(fseeko64, (FILE * stream, off_t offset, int whence), (stream, offset, whence))
SEEKS(fsetpos, (FILE * stream, const void *place), (stream, place))
SEEKS(fsetpos64, (FILE * stream, const void *place), (stream, place))

RKS_WRAP(void, rewind, (FILE * stream))
{
    rks_mapped_file *file = file_of(stream);
    uint64_t start = file ? rks_now() : 0;
    RKS_NEXT(rewind)(stream);
    if (!file) return;
    allow_for_buffer(stream, RKS_WAY_READ);
    rks_count_seek(file, 0, (rks_call){start, rks_now()});
}

static inline void transferred(rks_mapped_file *file, rks_way way, int64_t size, uint64_t start)
{
    if (size > 0)
        rks_count_transfer(file, way, RKS_AT_POSITION, (uint64_t)size, 0,
                           (rks_call){start, rks_now()});
}

/* `moved` is the number of bytes, in terms of `result`. */
#define TRANSFERS(type, name, way, parameters, arguments, stream, moved)                           \
    RKS_WRAP(type, name, parameters)                                                               \
    {                                                                                              \
        rks_mapped_file *file = file_of(stream);                                                   \
        if (!file) return RKS_NEXT(name) arguments;                                                \
        uint64_t start = rks_now();                                                                \
        type result = RKS_NEXT(name) arguments;                                                    \
        transferred(file, way, (int64_t)(moved), start);                                           \
        return result;                                                                             \
    }

#define READS(type, name, parameters, arguments, moved)                                            \
    TRANSFERS(type, name, RKS_WAY_READ, parameters, arguments, stream, moved)
#define WRITES(type, name, parameters, arguments, moved)                                           \
    TRANSFERS(type, name, RKS_WAY_WRITE, parameters, arguments, stream, moved)

#define LOCKING_FAMILY(kind)                                                                       \
    READS(size_t, fread##kind, (void *items, size_t size, size_t count, FILE *stream),             \
          (items, size, count, stream), result *size)                                              \
    READS(size_t, __fread##kind##_chk,                                                             \
          (void *items, size_t room, size_t size, size_t count, FILE *stream),                     \
          (items, room, size, count, stream), result *size)                                        \
    READS(char *, fgets##kind, (char *line, int size, FILE *stream), (line, size, stream),         \
          result ? strlen(result) : 0)                                                             \
    READS(char *, __fgets##kind##_chk, (char *line, size_t room, int size, FILE *stream),          \
          (line, room, size, stream), result ? strlen(result) : 0)                                 \
    READS(int, fgetc##kind, (FILE * stream), (stream), result != EOF)                              \
    READS(int, getc##kind, (FILE * stream), (stream), result != EOF)                               \
    TRANSFERS(int, getchar##kind, RKS_WAY_READ, (void), (), stdin, result != EOF)                  \
    WRITES(size_t, fwrite##kind, (const void *items, size_t size, size_t count, FILE *stream),     \
           (items, size, count, stream), result *size)                                             \
    WRITES(int, fputs##kind, (const char *text, FILE *stream), (text, stream),                     \
           result < 0 ? 0 : strlen(text))                                                          \
    WRITES(int, fputc##kind, (int byte, FILE *stream), (byte, stream), result != EOF)              \
    WRITES(int, putc##kind, (int byte, FILE *stream), (byte, stream), result != EOF)               \
    TRANSFERS(int, putchar##kind, RKS_WAY_WRITE, (int byte), (byte), stdout, result != EOF)

LOCKING_FAMILY()
LOCKING_FAMILY(_unlocked)

READS(int, _IO_getc, (FILE * stream), (stream), result != EOF)
READS(int, getw, (FILE * stream), (stream),
      result == EOF && (feof(stream) || ferror(stream)) ? 0 : sizeof(int))
READS(ssize_t, getline, (char **line, size_t *room, FILE *stream), (line, room, stream), result)
READS(ssize_t, getdelim, (char **line, size_t *room, int end, FILE *stream),
      (line, room, end, stream), result)
READS(ssize_t, __getdelim, (char **line, size_t *room, int end, FILE *stream),
      (line, room, end, stream), result)
WRITES(int, _IO_putc, (int byte, FILE *stream), (byte, stream), result != EOF)
WRITES(int, putw, (int word, FILE *stream), (word, stream), result == 0 ? sizeof word : 0)
WRITES(int, vfprintf, (FILE * stream, const char *format, va_list values), (stream, format, values),
       result)
WRITES(int, __vfprintf_chk, (FILE * stream, int level, const char *format, va_list values),
       (stream, level, format, values), result)
TRANSFERS(int, puts, RKS_WAY_WRITE, (const char *text), (text), stdout,
          result < 0 ? 0 : strlen(text) + 1)

#define PASSES_VALUES(name, parameters, call)                                                      \
    RKS_STAND_IN(int, name, parameters)                                                            \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int result = call;                                                                         \
        va_end(values);                                                                            \
        return result;                                                                             \
    }

PASSES_VALUES(fprintf, (FILE * stream, const char *format, ...),
              wrap_vfprintf(stream, format, values))
PASSES_VALUES(printf, (const char *format, ...), wrap_vfprintf(stdout, format, values))
PASSES_VALUES(__fprintf_chk, (FILE * stream, int level, const char *format, ...),
              wrap___vfprintf_chk(stream, level, format, values))
PASSES_VALUES(__printf_chk, (int level, const char *format, ...),
              wrap___vfprintf_chk(stdout, level, format, values))

RKS_STAND_IN(int, vprintf, (const char *format, va_list values))
{
    return wrap_vfprintf(stdout, format, values);
}

RKS_STAND_IN(int, __vprintf_chk, (int level, const char *format, va_list values))
{
    return wrap___vfprintf_chk(stdout, level, format, values);
}

/* dprintf() writes straight to a descriptor. */
#define PRINTS_TO_DESCRIPTOR(name, parameters, arguments)                                          \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);                          \
        uint64_t start = file ? rks_now() : 0;                                                     \
        int result = RKS_NEXT(name) arguments;                                                     \
        if (file) transferred(file, RKS_WAY_WRITE, result, start);                                 \
        return result;                                                                             \
    }

PRINTS_TO_DESCRIPTOR(vdprintf, (int fd, const char *format, va_list values), (fd, format, values))
PRINTS_TO_DESCRIPTOR(__vdprintf_chk, (int fd, int level, const char *format, va_list values),
                     (fd, level, format, values))
PASSES_VALUES(dprintf, (int fd, const char *format, ...), wrap_vdprintf(fd, format, values))
PASSES_VALUES(__dprintf_chk, (int fd, int level, const char *format, ...),
              wrap___vdprintf_chk(fd, level, format, values))

/* Only the position tells how much was scanned. In a pipe, only that within the buffer does. */
static int scan(__typeof__(&wrap_vfprintf) next, FILE *stream, const char *format, va_list values)
{
    rks_mapped_file *file = file_of(stream);
    if (!file) return next(stream, format, values);
    int64_t before = position_of(stream);
    const char *cursor = stream->_IO_read_ptr;
    uint64_t start = rks_now();
    int result = next(stream, format, values);
    if (!cursor || cursor > stream->_IO_read_ptr) cursor = stream->_IO_read_base;
    transferred(file, RKS_WAY_READ,
                before >= 0 ? position_of(stream) - before : stream->_IO_read_ptr - cursor, start);
    return result;
}

#define SCAN_FAMILY(standard, fallback)                                                            \
    RKS_WRAP_OR(int, standard##vfscanf, (FILE * stream, const char *format, va_list values),       \
                fallback)                                                                          \
    {                                                                                              \
        return scan(RKS_NEXT(standard##vfscanf), stream, format, values);                          \
    }                                                                                              \
    RKS_STAND_IN(int, standard##vscanf, (const char *format, va_list values))                      \
    {                                                                                              \
        return wrap_##standard##vfscanf(stdin, format, values);                                    \
    }                                                                                              \
    PASSES_VALUES(standard##fscanf, (FILE * stream, const char *format, ...),                      \
                  wrap_##standard##vfscanf(stream, format, values))                                \
    PASSES_VALUES(standard##scanf, (const char *format, ...),                                      \
                  wrap_##standard##vfscanf(stdin, format, values))

SCAN_FAMILY(, NULL)
SCAN_FAMILY(__isoc99_, NULL)

static int scan_as_c99(FILE *stream, const char *format, va_list values)
{
    return RKS_NEXT(__isoc99_vfscanf)(stream, format, values);
}

SCAN_FAMILY(__isoc23_, scan_as_c99)

/* The inlined getc_unlocked() and putc_unlocked() come here once for each buffer. Their bytes are
 * not counted, and that is no loss unless the stream is on recorded storage. */
static void buffer_turned(const FILE *stream, rks_way way)
{
    const rks_mapped_file *file = file_of(stream);
    if (file && (rks_is_outside(file) || file->flags & RKS_FILE_NOT_STORAGE))
        allow_for_buffer(stream, way);
}

RKS_WRAP(int, __uflow, (FILE * stream))
{
    buffer_turned(stream, RKS_WAY_READ);
    return RKS_NEXT(__uflow)(stream);
}

RKS_WRAP(int, __overflow, (FILE * stream, int byte))
{
    buffer_turned(stream, RKS_WAY_WRITE);
    return RKS_NEXT(__overflow)(stream, byte);
}
