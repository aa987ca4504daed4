#include "frames.h"

#include "layout.h"
#include "words.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>

void put_call_header(char *header, int64_t number, int64_t timeout_ns, int64_t payload_bytes, size_t command_bytes) {
    put_i64(header + NETWORK_CALL_NUMBER, number);
    put_i64(header + NETWORK_CALL_TIMEOUT, timeout_ns);
    put_i64(header + NETWORK_CALL_PAYLOAD, payload_bytes);
    put_i32(header + NETWORK_CALL_LENGTH, (int32_t)command_bytes);
}

/* Also passes over any that are empty. */
static void consume(Stretches *stretches, size_t bytes) {
    for (; is_left(stretches) && bytes >= stretches->next->iov_len; stretches->next++) {
        bytes -= stretches->next->iov_len;
    }
    if (is_left(stretches)) {
        *stretches->next = (struct iovec){(char *)stretches->next->iov_base + bytes, stretches->next->iov_len - bytes};
    }
}

static struct msghdr message_of(const Stretches *stretches) {
    size_t count = (size_t)(stretches->end - stretches->next);
    return (struct msghdr){.msg_iov = stretches->next, .msg_iovlen = MIN(count, IOV_MAX)};
}

static bool has_failed_for_now(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

bool send_some(int socket, Stretches *unsent) {
    struct msghdr message = message_of(unsent);
    ssize_t sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
        consume(unsent, (size_t)sent);
    }
    return sent >= 0 || has_failed_for_now(sent);
}

bool receive_some(int socket, Incoming *in) {
    ssize_t received;
    if (in->has_header) {
        struct msghdr message = message_of(&in->unfilled);
        received = recvmsg(socket, &message, MSG_DONTWAIT);
        consume(&in->unfilled, (size_t)MAX(received, 0));
    } else {
        in->unread_to -= in->unread_from;
        memmove(in->inbox, in->inbox + in->unread_from, in->unread_to);
        in->unread_from = 0;
        received = recv(socket, in->inbox + in->unread_to, INBOX_BYTES - in->unread_to, MSG_DONTWAIT);
        in->unread_to += (size_t)MAX(received, 0);
    }
    return received > 0 || has_failed_for_now(received);
}

bool incoming_needs_bytes(const Incoming *in) {
    return in->has_header ? is_left(&in->unfilled) : in->unread_to - in->unread_from < NETWORK_REPLY_BYTES;
}

static void fill_from_inbox(Incoming *in) {
    consume(&in->unfilled, 0);
    while (is_left(&in->unfilled) && in->unread_from < in->unread_to) {
        size_t bytes = MIN(in->unfilled.next->iov_len, in->unread_to - in->unread_from);
        memcpy(in->unfilled.next->iov_base, in->inbox + in->unread_from, bytes);
        in->unread_from += bytes;
        consume(&in->unfilled, bytes);
    }
}

ReplyState incoming_parse(Incoming *in, Spares *spares) {
    if (!in->has_header && !incoming_needs_bytes(in)) {
        const char *header = in->inbox + in->unread_from;
        int64_t body_bytes = get_i32(header + NETWORK_REPLY_LENGTH);
        int64_t payload_bytes = get_i64(header + NETWORK_REPLY_PAYLOAD);
        Reply *reply = &in->reply;
        if (body_bytes < 0 || payload_bytes < 0) {
            return REPLY_MALFORMED;
        }
        if (!buffer_take(spares, (size_t)body_bytes, &reply->body) ||
            !buffer_take(spares, (size_t)payload_bytes, &reply->payload)) {
            return REPLY_TOO_LARGE;
        }
        reply->number = get_i64(header + NETWORK_REPLY_NUMBER);
        reply->status = get_i32(header + NETWORK_REPLY_STATUS);
        in->targets[0] = (struct iovec){reply->body.start, reply->body.bytes};
        in->targets[1] = (struct iovec){reply->payload.start, reply->payload.bytes};
        in->unfilled = (Stretches){in->targets, in->targets + 2};
        in->unread_from += NETWORK_REPLY_BYTES;
        in->has_header = true;
        fill_from_inbox(in);
    }
    return incoming_needs_bytes(in) ? REPLY_UNFINISHED : REPLY_WHOLE;
}

void incoming_pass(Incoming *in, Spares *spares) {
    buffer_give_back(spares, &in->reply.body);
    buffer_give_back(spares, &in->reply.payload);
    in->has_header = false;
}
