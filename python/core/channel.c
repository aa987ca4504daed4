#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "idle.h"

#define CACHE_LINE_BYTES 64

static _Atomic int32_t *place_state(const Channel *channel, int place) {
    return SHARED(int32_t, channel->control + CONTROL_PLACE_STATES) + place;
}

static bool set_lock(const Channel *channel, int index, short type) {
    struct flock lock = {.l_type = type, .l_start = index, .l_len = 1};
    return fcntl(channel->lock_descriptor, F_OFD_SETLK, &lock) == 0;
}

static bool lock_free_place(Channel *channel) {
    for (int place = 0; place < CONTROL_PLACES; place++) {
        if (*place_state(channel, place) == CONTROL_FREE && set_lock(channel, place, F_WRLCK)) {
            if (*place_state(channel, place) == CONTROL_FREE) {
                channel->place = place;
                return true;
            }
            set_lock(channel, place, F_UNLCK);
        }
    }
    return false;
}

static void unmap_whole(const Channel *channel) {
    if (channel->whole != channel->file) {
        munmap(channel->whole, (size_t)channel->file_bytes);
    }
}

/* Every byte is reserved before it is touched, so a full file system never raises a bus error. */
static int grow(Channel *channel, int64_t bytes) {
    if (bytes <= channel->file_bytes) {
        return 0;
    }
    int error;
    do {
        error = posix_fallocate(channel->file_descriptor, 0, bytes);
    } while (error == EINTR);
    if (error != 0) {
        return error;
    }
    char *whole = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, channel->file_descriptor, 0);
    if (whole == MAP_FAILED) {
        return errno;
    }
    unmap_whole(channel);
    channel->whole = whole;
    channel->file_bytes = bytes;
    return 0;
}

static int create_file(Channel *channel, int directory_descriptor) {
    char name[32];
    snprintf(name, sizeof name, CHANNEL_NAME_PREFIX "%d", channel->place);
    unlinkat(directory_descriptor, name, 0);
    channel->file_descriptor = openat(directory_descriptor, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (channel->file_descriptor < 0) {
        return errno;
    }
    int error = grow(channel, CHANNEL_INITIAL_BYTES);
    if (error == 0) {
        channel->file = channel->whole;
        return 0;
    }
    unlinkat(directory_descriptor, name, 0);
    return error;
}

int channel_open(Channel *channel, int directory_descriptor, char *control) {
    *channel = (Channel){.control = control, .file_descriptor = -1, .reply_limit = CHANNEL_MIN_REPLY_LIMIT};
    channel->lock_descriptor = openat(directory_descriptor, CONTROL_LOCK_NAME, O_RDWR | O_CLOEXEC);
    if (channel->lock_descriptor < 0) {
        return errno;
    }
    int error = lock_free_place(channel) ? create_file(channel, directory_descriptor) : EUSERS;
    if (error != 0) {
        channel_close_descriptors(channel);
        return error;
    }
    put_i64(channel->file + CHANNEL_PID, getpid());
    *SHARED(int64_t, channel->file) = get_i64(CHANNEL_STAMP);
    *place_state(channel, channel->place) = CONTROL_CLAIMED;
    ring_doorbell(control + CONTROL_WARDEN_DOORBELL);
    return 0;
}

int channel_make_room(Channel *channel, size_t command_bytes) {
    return grow(channel, (int64_t)CHANNEL_REPLY_BODY + channel->reply_limit + (int64_t)command_bytes);
}

static void commit_record(char *record, int32_t type, int32_t bytes) {
    put_i32(record + sizeof(int32_t), type);
    atomic_store_explicit(SHARED(int32_t, record), bytes, memory_order_release);
}

/* Writes a record of Agrona's one-to-one ring. The ring cannot fill: the host has read all that came before a call by
 * the time that it replies, and a call is followed by at most a cancel and an interrupt. */
void channel_send(Channel *channel, int kind, const char *command, size_t command_bytes) {
    char *ring = channel->file + CHANNEL_RING;
    bool is_inline = command_bytes <= ENVELOPE_MAX_INLINE_BYTES;
    int32_t bytes = RECORD_HEADER_LENGTH + ENVELOPE_COMMAND + (is_inline ? (int32_t)command_bytes : 0);
    bytes = (bytes + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES;

    int32_t index = (int32_t)(channel->ring_tail % CHANNEL_RING_CAPACITY);
    if (bytes > CHANNEL_RING_CAPACITY - index) {
        put_i64(ring, 0);
        commit_record(ring + index, RING_PADDING_MSG_TYPE_ID, CHANNEL_RING_CAPACITY - index);
        channel->ring_tail += (uint64_t)(CHANNEL_RING_CAPACITY - index);
        index = 0;
    }
    channel->ring_tail += (uint64_t)bytes;
    put_i64(ring + channel->ring_tail % CHANNEL_RING_CAPACITY, 0);

    char *envelope = ring + index + RECORD_HEADER_LENGTH;
    char *body = is_inline ? envelope + ENVELOPE_COMMAND : channel->whole + CHANNEL_REPLY_BODY + channel->reply_limit;
    memcpy(body, command, command_bytes);
    put_i64(envelope + ENVELOPE_NUMBER, channel->number);
    put_i32(envelope + ENVELOPE_REPLY_LIMIT, channel->reply_limit);
    put_i32(envelope + ENVELOPE_LENGTH, (int32_t)command_bytes);
    commit_record(ring + index, kind, bytes);
    atomic_thread_fence(memory_order_seq_cst);
    if (*SHARED(int32_t, channel->file + CHANNEL_MUST_KNOCK) != 0) {
        atomic_fetch_or(SHARED(uint64_t, channel->control + CONTROL_KNOCKS), UINT64_C(1) << channel->place % 64);
    }
    ring_doorbell(channel->control + CONTROL_SEQUENCER_DOORBELL);
}

void channel_withdraw(Channel *channel) { *SHARED(int64_t, channel->file + CHANNEL_WITHDRAWN) = channel->number; }

bool channel_has_reply(const Channel *channel, int64_t number) {
    return *SHARED(int64_t, channel->file + CHANNEL_REPLY_NUMBER) == number;
}

bool channel_join_epoch(Channel *channel) {
    int32_t epoch = *SHARED(int32_t, channel->control + CONTROL_EPOCH);
    if (epoch == channel->epoch) {
        return false;
    }
    channel->epoch = epoch;
    channel->ring_tail = 0;
    memset(channel->file + CHANNEL_RING, 0, CHANNEL_RING_BYTES);
    *SHARED(int32_t, channel->file + CHANNEL_RING_EPOCH) = epoch;
    return true;
}

bool channel_shares_core(const Channel *channel) {
    int32_t core = sched_getcpu() + 1;
    if (*SHARED(int32_t, channel->file + CHANNEL_CORE) != core) {
        *SHARED(int32_t, channel->file + CHANNEL_CORE) = core;
    }
    return core != 0 && core == *SHARED(int32_t, channel->control + CONTROL_SEQUENCER_CORE);
}

bool channel_has_host_stopped(const Channel *channel) {
    return *SHARED(int32_t, channel->control + CONTROL_STOPPED) != 0;
}

bool channel_is_host_alive(const Channel *channel) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = CONTROL_HOST_LOCK, .l_len = 1};
    return !channel_has_host_stopped(channel) && fcntl(channel->lock_descriptor, F_OFD_GETLK, &lock) == 0 &&
           lock.l_type != F_UNLCK;
}

bool channel_is_dismissed(const Channel *channel) { return *place_state(channel, channel->place) == CONTROL_DISMISSED; }

bool channel_is_forgotten(const Channel *channel) { return *SHARED(int32_t, channel->file + CHANNEL_FORGOTTEN) != 0; }

void channel_say_farewell(Channel *channel, const char *reason, size_t reason_bytes) {
    if (reason != NULL) {
        size_t room = CHANNEL_REASON_BYTES - sizeof(int32_t);
        size_t kept = reason_bytes < room ? reason_bytes : room;
        put_i32(channel->file + CHANNEL_REASON, (int32_t)kept);
        memcpy(channel->file + CHANNEL_REASON + sizeof(int32_t), reason, kept);
    }
    *SHARED(int32_t, channel->file + CHANNEL_FAREWELL) = reason == NULL ? CHANNEL_CLOSED : CHANNEL_ABORTED;
    set_lock(channel, channel->place, F_UNLCK);
    ring_doorbell(channel->control + CONTROL_WARDEN_DOORBELL);
}

static void close_once(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
        *descriptor = -1;
    }
}

void channel_close_descriptors(Channel *channel) {
    close_once(&channel->file_descriptor);
    close_once(&channel->lock_descriptor);
}

void channel_unmap(Channel *channel) {
    unmap_whole(channel);
    munmap(channel->file, CHANNEL_INITIAL_BYTES);
}
