/* Moves a frame's bytes through a socket, as far as that can be done without waiting, and remembers how far it got. The
 * frames are those of the engine's `NetworkLayout`. Plain C: nothing here knows of Python. */
#pragma once

#include "buffers.h"

#include <stdint.h>
#include <sys/uio.h>

#define INBOX_BYTES (64 << 10)

/* Stretches of memory that are still to be sent or filled. */
typedef struct {
    struct iovec *next, *end;
} Stretches;

typedef struct {
    int64_t number;
    int32_t status;
    Buffer body, payload;
} Reply;

/* A short reply comes whole through the inbox, in one system call. The rest of a long one goes straight to its buffers.
 */
typedef struct {
    Reply reply;
    bool has_header;
    struct iovec targets[2];
    Stretches unfilled;
    size_t unread_from, unread_to;
    char inbox[INBOX_BYTES];
} Incoming;

typedef enum { REPLY_UNFINISHED, REPLY_WHOLE, REPLY_MALFORMED, REPLY_TOO_LARGE } ReplyState;

static inline bool is_left(const Stretches *stretches) { return stretches->next < stretches->end; }

void put_call_header(char *header, int64_t number, int64_t timeout_ns, int64_t payload_bytes, size_t command_bytes);

/* These two return false if the connection has ended. */
bool send_some(int socket, Stretches *unsent);
bool receive_some(int socket, Incoming *in);

bool incoming_needs_bytes(const Incoming *in);
/* Makes what it can of the bytes that have come. */
ReplyState incoming_parse(Incoming *in, Spares *spares);
/* Lets go of the reply, to begin on the next. */
void incoming_pass(Incoming *in, Spares *spares);
