/* A stand-in for libcuda.so.1, for tests on machines with no GPU. It is as unforgiving as the driver's documentation
 * allows a real one to be:
 *
 * - Queued work runs only when its stream or event is waited on, or has been polled three times.
 * - Device addresses cannot be read by the CPU, are never reused, and start out as garbage.
 * - Memory is limited.
 * - The device sees registered host memory only if it was mapped, and then at another address than the host does.
 * - Pinning, and a wait for an event, last for as long as a test says.
 * - A wrong context, a dead handle, a double registration, and memory that is freed or unpinned under a copy are faults.
 *
 * It lacks cuCtxSynchronize and cuMemFree, which wait for the whole device: calling a missing function ends the process.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    NOT_SUPPORTED = 801,
};
enum { DEVICES = 2, STACK_DEPTH = 8, POLLS_UNTIL_READY = 3, GARBAGE = 0xA5, REGISTER_DEVICEMAP = 2 };

typedef struct Context Context;
typedef struct Stream Stream;

/* A device allocation, or a registered range of host memory. */
typedef struct Range {
    uintptr_t start;
    size_t bytes;
    Context *context;
    char *backing;
    bool is_ready, is_freed, is_mapped;
    int64_t uploaded_bytes;
    struct Range *next;
} Range;

typedef struct Work {
    enum { ALLOCATE, FREE, COPY, WAIT } kind;
    Range *range;
    uintptr_t to, from;
    size_t bytes;
    Stream *awaited;
    uint64_t awaited_position;
    struct Work *next;
} Work;

/* Streams and events are never freed, so that a dead handle can be told from a live one. */
struct Stream {
    Context *context;
    bool is_live;
    Work *first, *last;
    uint64_t queued, done;
    Stream *next;
};

typedef struct {
    Context *context;
    bool is_live;
    Stream *stream;
    uint64_t position;
    int polls;
} Event;

struct Context {
    int references;
    int64_t objects, used_bytes;
    Stream *default_stream;
};

/* The tests read and set these. */
int64_t double_faults, double_objects, double_queued_copies, double_pageable_bytes, double_default_stream_copies;
int64_t double_device_bytes = INT64_MAX, double_largest_registration = INT64_MAX;
/* While one of the first two is set, those calls do not return. The last counts the threads that are in them. */
_Atomic int64_t double_stalls_pinning, double_stalls_events, double_stalled;

static const uintptr_t DEVICE_SPACE = (uintptr_t)1 << 60, MAPPED_SPACE = (uintptr_t)1 << 61;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_initialized;
static Context contexts[DEVICES];
static Range *allocations, *registrations;
static Stream *streams;
static uintptr_t device_space_used;
static __thread Context *stack[STACK_DEPTH];
static __thread int depth;

static void unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&mutex);
}

static int fault(int result, const char *function, const char *what) {
    fprintf(stderr, "libcuda double: %s: %s\n", function, what);
    double_faults++;
    return result;
}

#define LOCKED __attribute__((cleanup(unlock))) const int locked = pthread_mutex_lock(&mutex)
#define REQUIRE(condition, result, what) \
    if (!(condition)) return fault(result, __func__, what)
#define ENTER \
    LOCKED;   \
    REQUIRE(is_initialized, NOT_INITIALIZED, "before cuInit")
#define ENTER_CONTEXT                                      \
    ENTER;                                                 \
    Context *context = depth > 0 ? stack[depth - 1] : NULL; \
    REQUIRE(context != NULL && context->references > 0, INVALID_CONTEXT, "no live context is current")
#define REQUIRE_OWN(handle) \
    REQUIRE((handle)->is_live && (handle)->context == context, INVALID_HANDLE, "a dead or foreign " #handle)
#define ENTER_STREAM                                     \
    ENTER_CONTEXT;                                       \
    if (stream == NULL) stream = context->default_stream; \
    REQUIRE_OWN(stream)

static void stall_while(const _Atomic int64_t *is_set) {
    if (*is_set) {
        double_stalled++;
        while (*is_set) {
            usleep(1000);
        }
        double_stalled--;
    }
}

static void count_object(Context *context, int change) {
    context->objects += change;
    double_objects += change;
}

static Range *range_holding(Range *ranges, uintptr_t start, size_t bytes) {
    while (ranges != NULL && (start < ranges->start || start + bytes > ranges->start + ranges->bytes)) {
        ranges = ranges->next;
    }
    return ranges;
}

static bool overlaps(const Range *range, uintptr_t start, size_t bytes) {
    start &= ~MAPPED_SPACE;
    return start < range->start + range->bytes && range->start < start + bytes;
}

static Range *add_range(Range **ranges, Context *context, uintptr_t start, size_t bytes) {
    Range *range = malloc(sizeof *range);
    *range = (Range){.start = start, .bytes = bytes, .context = context, .next = *ranges};
    count_object(context, 1);
    return *ranges = range;
}

static void remove_range(Range **ranges, Range *range) {
    while (*ranges != range) {
        ranges = &(*ranges)->next;
    }
    *ranges = range->next;
    count_object(range->context, -1);
    free(range->backing);
    free(range);
}

static Stream *new_stream(Context *context) {
    Stream *stream = malloc(sizeof *stream);
    *stream = (Stream){.context = context, .is_live = true, .next = streams};
    return streams = stream;
}

static int enqueue(Stream *stream, Work work) {
    Work *queued = memcpy(malloc(sizeof work), &work, sizeof work);
    *(stream->first == NULL ? &stream->first : &stream->last->next) = queued;
    stream->last = queued;
    stream->queued++;
    return SUCCESS;
}

static char *bytes_at(uintptr_t address, size_t bytes) {
    if (address < DEVICE_SPACE) {
        return (char *)address;
    }
    if (address >= MAPPED_SPACE) {
        return (char *)(address - MAPPED_SPACE);
    }
    Range *range = range_holding(allocations, address, bytes);
    return range == NULL || !range->is_ready ? NULL : range->backing + (address - range->start);
}

static int run_copy(const Work *work) {
    char *to = bytes_at(work->to, work->bytes), *from = bytes_at(work->from, work->bytes);
    double_queued_copies--;
    REQUIRE(to != NULL && from != NULL, ILLEGAL_ADDRESS, "device memory used after its free, or before its allocation");
    memcpy(to, from, work->bytes);
    return SUCCESS;
}

static int run_until(Stream *stream, uint64_t position) {
    int result = SUCCESS;
    while (stream != NULL && stream->done < position) {
        Work *work = stream->first;
        stream->first = work->next;
        stream->done++;
        int outcome = SUCCESS;
        switch (work->kind) {
        case ALLOCATE:
            work->range->is_ready = true;
            break;
        case FREE:
            work->range->context->used_bytes -= (int64_t)work->range->bytes;
            remove_range(&allocations, work->range);
            break;
        case COPY:
            outcome = run_copy(work);
            break;
        case WAIT:
            outcome = run_until(work->awaited, work->awaited_position);
            break;
        }
        result = result == SUCCESS ? outcome : result;
        free(work);
    }
    return result;
}

static bool is_under_a_copy(const Range *range) {
    for (const Stream *stream = streams; stream != NULL; stream = stream->next) {
        for (const Work *work = stream->first; work != NULL; work = work->next) {
            if (work->kind == COPY && (overlaps(range, work->to, work->bytes) || overlaps(range, work->from, work->bytes))) {
                return true;
            }
        }
    }
    return false;
}

static int check_end(Context *context, uintptr_t address, size_t bytes, bool is_on_device, bool is_source) {
    if (is_on_device && address >= MAPPED_SPACE) {
        const Range *range = range_holding(registrations, address - MAPPED_SPACE, bytes);
        REQUIRE(range != NULL && range->is_mapped, INVALID_VALUE, "not inside a mapped registration");
        return SUCCESS;
    }
    if (is_on_device) {
        const Range *range = range_holding(allocations, address, bytes);
        REQUIRE(range != NULL && !range->is_freed, INVALID_VALUE, "not inside a live device allocation");
        REQUIRE(range->context == context, INVALID_CONTEXT, "another device's memory");
        return SUCCESS;
    }
    REQUIRE(address != 0 && address < DEVICE_SPACE, INVALID_VALUE, "not a host address");
    for (Range *range = registrations; range != NULL; range = range->next) {
        if (overlaps(range, address, bytes)) {
            REQUIRE(range_holding(range, address, bytes) == range, INVALID_VALUE, "only partly registered");
            range->uploaded_bytes += is_source ? (int64_t)bytes : 0;
            return SUCCESS;
        }
    }
    double_pageable_bytes += (int64_t)bytes;
    return SUCCESS;
}

static int copy(uintptr_t to, bool to_device, uintptr_t from, bool from_device, size_t bytes, Stream *stream) {
    ENTER_STREAM;
    int result = check_end(context, to, bytes, to_device, false);
    result = result == SUCCESS ? check_end(context, from, bytes, from_device, true) : result;
    if (result != SUCCESS) {
        return result;
    }
    double_queued_copies++;
    double_default_stream_copies += stream == context->default_stream;
    return enqueue(stream, (Work){.kind = COPY, .to = to, .from = from, .bytes = bytes});
}

/* How much has been copied to a device from the registration that starts here; -1 if there is none. */
int64_t double_uploaded_from(uintptr_t start) {
    LOCKED;
    const Range *range = range_holding(registrations, start, 1);
    return range == NULL ? -1 : range->uploaded_bytes;
}

int cuInit(unsigned flags) {
    LOCKED;
    REQUIRE(flags == 0, INVALID_VALUE, "flags");
    is_initialized = true;
    return SUCCESS;
}

int cuDriverGetVersion(int *version) {
    *version = 12060;
    return SUCCESS;
}

int cuDeviceGetCount(int *count) {
    ENTER;
    *count = DEVICES;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    ENTER;
    REQUIRE(ordinal >= 0 && ordinal < DEVICES, INVALID_DEVICE, "no such device");
    *device = ordinal;
    return SUCCESS;
}

int cuDeviceGetName(char *name, int length, int device) {
    ENTER;
    snprintf(name, (size_t)length, "Headrace test double %d", device);
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(Context **retained, int device) {
    ENTER;
    Context *context = *retained = &contexts[device];
    context->default_stream = context->default_stream == NULL ? new_stream(context) : context->default_stream;
    context->references++;
    double_objects++;
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER;
    Context *context = &contexts[device];
    REQUIRE(context->references > 0, INVALID_CONTEXT, "not retained");
    double_objects--;
    REQUIRE(--context->references > 0 || context->objects == 0, SUCCESS, "the context ends with objects still in it");
    return SUCCESS;
}

int cuCtxPushCurrent_v2(Context *context) {
    ENTER;
    REQUIRE(context != NULL && context->references > 0 && depth < STACK_DEPTH, INVALID_CONTEXT, "a dead context");
    stack[depth++] = context;
    return SUCCESS;
}

int cuCtxPopCurrent_v2(Context **popped) {
    ENTER;
    REQUIRE(depth > 0, INVALID_CONTEXT, "no context is current");
    *popped = stack[--depth];
    return SUCCESS;
}

int cuCtxGetCurrent(Context **current) {
    ENTER;
    *current = depth > 0 ? stack[depth - 1] : NULL;
    return SUCCESS;
}

int cuMemAllocAsync(uintptr_t *address, size_t bytes, Stream *stream) {
    ENTER_STREAM;
    REQUIRE(bytes > 0, INVALID_VALUE, "no bytes");
    char *backing = (int64_t)bytes > double_device_bytes - context->used_bytes ? NULL : malloc(bytes);
    if (backing == NULL) {
        return OUT_OF_MEMORY;
    }
    *address = DEVICE_SPACE + device_space_used;
    device_space_used += (bytes / 256 + 2) * 256;
    context->used_bytes += (int64_t)bytes;
    Range *range = add_range(&allocations, context, *address, bytes);
    range->backing = memset(backing, GARBAGE, bytes);
    return enqueue(stream, (Work){.kind = ALLOCATE, .range = range});
}

int cuMemFreeAsync(uintptr_t address, Stream *stream) {
    ENTER_STREAM;
    Range *range = range_holding(allocations, address, 1);
    REQUIRE(range != NULL && range->start == address && !range->is_freed, INVALID_VALUE, "not a live allocation");
    REQUIRE(range->context == context, INVALID_CONTEXT, "another device's memory");
    range->is_freed = true;
    return enqueue(stream, (Work){.kind = FREE, .range = range});
}

int cuMemHostRegister_v2(void *start, size_t bytes, unsigned flags) {
    stall_while(&double_stalls_pinning);
    ENTER_CONTEXT;
    REQUIRE(start != NULL && bytes > 0 && flags < 16, INVALID_VALUE, "an empty range, or unknown flags");
    for (const Range *range = registrations; range != NULL; range = range->next) {
        REQUIRE(!overlaps(range, (uintptr_t)start, bytes), ALREADY_REGISTERED, "already registered");
    }
    if ((int64_t)bytes > double_largest_registration) {
        return NOT_SUPPORTED;
    }
    add_range(&registrations, context, (uintptr_t)start, bytes)->is_mapped = flags & REGISTER_DEVICEMAP;
    return SUCCESS;
}

int cuMemHostGetDevicePointer_v2(uintptr_t *address, void *start, unsigned flags) {
    ENTER_CONTEXT;
    const Range *range = range_holding(registrations, (uintptr_t)start, 1);
    REQUIRE(range != NULL && range->is_mapped && flags == 0, INVALID_VALUE, "not registered as mapped, or flags");
    *address = MAPPED_SPACE + (uintptr_t)start;
    return SUCCESS;
}

int cuMemHostUnregister(void *start) {
    ENTER_CONTEXT;
    Range *range = range_holding(registrations, (uintptr_t)start, 1);
    REQUIRE(range != NULL && range->start == (uintptr_t)start, NOT_REGISTERED, "not registered");
    REQUIRE(!is_under_a_copy(range), INVALID_VALUE, "a copy is still queued");
    remove_range(&registrations, range);
    return SUCCESS;
}

int cuMemcpyHtoDAsync_v2(uintptr_t to, const void *from, size_t bytes, Stream *stream) {
    return copy(to, true, (uintptr_t)from, false, bytes, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, uintptr_t from, size_t bytes, Stream *stream) {
    return copy((uintptr_t)to, false, from, true, bytes, stream);
}

int cuMemcpyDtoDAsync_v2(uintptr_t to, uintptr_t from, size_t bytes, Stream *stream) {
    return copy(to, true, from, true, bytes, stream);
}

int cuStreamCreate(Stream **created, unsigned flags) {
    ENTER_CONTEXT;
    REQUIRE(flags == 1, INVALID_VALUE, "a stream that synchronises with the default one");
    *created = new_stream(context);
    count_object(context, 1);
    return SUCCESS;
}

int cuStreamDestroy_v2(Stream *stream) {
    ENTER_STREAM;
    stream->is_live = false;
    count_object(context, -1);
    return SUCCESS;
}

int cuStreamSynchronize(Stream *stream) {
    ENTER_STREAM;
    return run_until(stream, stream->queued);
}

int cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
    ENTER_STREAM;
    REQUIRE(event->is_live && flags == 0, INVALID_HANDLE, "a dead event, or flags");
    return enqueue(stream, (Work){.kind = WAIT, .awaited = event->stream, .awaited_position = event->position});
}

int cuEventCreate(Event **created, unsigned flags) {
    ENTER_CONTEXT;
    REQUIRE(flags < 4, INVALID_VALUE, "flags");
    *created = malloc(sizeof **created);
    **created = (Event){.context = context, .is_live = true};
    count_object(context, 1);
    return SUCCESS;
}

int cuEventDestroy_v2(Event *event) {
    ENTER_CONTEXT;
    REQUIRE_OWN(event);
    event->is_live = false;
    count_object(context, -1);
    return SUCCESS;
}

int cuEventRecord(Event *event, Stream *stream) {
    ENTER_STREAM;
    REQUIRE_OWN(event);
    *event = (Event){.context = context, .is_live = true, .stream = stream, .position = stream->queued};
    return SUCCESS;
}

int cuEventQuery(Event *event) {
    ENTER_CONTEXT;
    REQUIRE_OWN(event);
    bool has_passed = event->stream == NULL || event->stream->done >= event->position;
    return has_passed || ++event->polls >= POLLS_UNTIL_READY ? run_until(event->stream, event->position) : NOT_READY;
}

int cuEventSynchronize(Event *event) {
    stall_while(&double_stalls_events);
    ENTER_CONTEXT;
    REQUIRE_OWN(event);
    return run_until(event->stream, event->position);
}
