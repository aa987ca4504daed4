#include "line.h"

#include "column.h"
#include "slab.h"
#include "words.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* A call that is sent to a gateway which has died has an unknown outcome, so after a pause the socket is checked. */
#define PAUSE_NS (50 * MILLISECOND_NS)

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void drop_socket(Line *line) {
    close_descriptor(&line->socket);
    line->has_failed = false;
    line->unsent = (Stretches){0};
    incoming_pass(&line->in, &line->spares);
    line->in.unread_from = line->in.unread_to = 0;
}

static bool has_peer_gone(const Line *line) {
    struct pollfd socket = {.fd = line->socket, .events = POLLIN};
    return poll(&socket, 1, 0) > 0;
}

static Py_ssize_t count_of(PyObject *columns) { return columns == NULL ? 0 : PyList_Size(columns); }

static void send_now(Line *line) {
    if (!send_some(line->socket, &line->unsent)) {
        line->has_failed = true;
    }
}

/* A long one is left to the watcher, which does not hold the GIL. */
static void send_call(Line *line) {
    int64_t at_ns = now_ns(), payload_bytes = 0;
    if (at_ns - line->heard_ns > PAUSE_NS && has_peer_gone(line)) {
        drop_socket(line);
        return;
    }
    struct iovec *part = line->parts;
    *part++ = (struct iovec){line->frame.start, line->frame.bytes};
    for (Py_ssize_t i = 0, count = count_of(line->columns); i < count; i++) {
        const Column *column = (Column *)PyList_GetItem(line->columns, i);
        for (const Py_buffer *piece = column->pieces; piece < column_end(column); piece++) {
            *part++ = (struct iovec){piece->buf, (size_t)piece->len};
        }
        payload_bytes += column->bytes;
    }
    int64_t timeout_ns = line->deadline_ns == FOREVER ? NETWORK_FOREVER : Py_MAX(0, line->deadline_ns - at_ns);
    put_call_header(line->frame.start, line->number, timeout_ns, payload_bytes, line->frame.bytes - NETWORK_CALL_BYTES);
    line->unsent = (Stretches){line->parts, part};
    line->last_sent = line->number;
    line->interruption = line->interruption == UNINTERRUPTED ? UNINTERRUPTED : INTERRUPT_DUE;
    if (payload_bytes < GIL_FREE_COPY_BYTES) {
        send_now(line);
    }
}

static void send_interrupt_if_due(Line *line) {
    if (line->interruption == INTERRUPT_DUE && line->socket >= 0 && !is_left(&line->unsent)) {
        put_call_header(line->interrupt, line->number, 0, 0, 0);
        line->parts[0] = (struct iovec){line->interrupt, sizeof line->interrupt};
        line->unsent = (Stretches){line->parts, line->parts + 1};
        line->interruption = INTERRUPT_SENT;
        send_now(line);
    }
}

static void forget_call(Line *line) {
    line->is_pending = false;
    buffer_give_back(&line->spares, &line->frame);
    PyMem_Free(line->parts);
    line->parts = NULL;
    Py_CLEAR(line->note);
    Py_CLEAR(line->columns);
}

int line_begin_call(Line *line, const char *command, size_t command_bytes, PyObject *columns, int64_t deadline_ns) {
    if (command_bytes > NETWORK_MAX_COMMAND_BYTES) {
        return EMSGSIZE;
    }
    size_t part_count = 1;
    for (Py_ssize_t i = 0, count = count_of(columns); i < count; i++) {
        part_count += (size_t)Py_SIZE(PyList_GetItem(columns, i));
    }
    incoming_pass(&line->in, &line->spares);
    line->parts = PyMem_New(struct iovec, part_count);
    if (line->parts == NULL || !buffer_take(&line->spares, NETWORK_CALL_BYTES + command_bytes, &line->frame)) {
        forget_call(line);
        return ENOMEM;
    }
    memcpy(line->frame.start + NETWORK_CALL_BYTES, command, command_bytes);
    line->columns = Py_XNewRef(columns);
    line->deadline_ns = deadline_ns;
    line->number++;
    line->is_pending = true;
    line->is_withdrawn = false;
    line->interruption = UNINTERRUPTED;
    if (line->socket >= 0 && !line->has_failed) {
        send_call(line);
    }
    return 0;
}

void line_interrupt(Line *line) {
    if (line->is_pending && line->interruption == UNINTERRUPTED) {
        line->interruption = INTERRUPT_DUE;
        if (line->is_watched) {
            line_nudge(line);
        } else {
            send_interrupt_if_due(line);
        }
    }
}

void line_withdraw(Line *line) {
    line->is_withdrawn = true;
    if (count_of(line->columns) > 0 && line->interruption != INTERRUPT_SENT && is_left(&line->unsent)) {
        line_cut(line);
    }
}

/* In the gateway's place. The inbox is empty, since its socket has gone. */
static bool refuse(Line *line, Answer *answer, int32_t status, const char *text) {
    size_t bytes = strlen(text);
    put_i32(line->in.inbox, (int32_t)bytes);
    memcpy(line->in.inbox + sizeof(int32_t), text, bytes);
    *answer = (Answer){status, line->in.inbox, (int32_t)(sizeof(int32_t) + bytes)};
    forget_call(line);
    return true;
}

static void keep_note(Line *line, const Buffer *body) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(line->note);
    line->note = PyBytes_FromStringAndSize(body->start, (Py_ssize_t)body->bytes);
    PyErr_Restore(type, value, traceback);
}

static bool is_well_formed(const Line *line, const Reply *reply) {
    const Buffer *body = &reply->body;
    return reply->number == line->number &&
           (reply->status <= COMMAND_ENDED ||
            (body->bytes >= sizeof(int32_t) && (size_t)get_i32(body->start) == body->bytes - sizeof(int32_t)));
}

static ReplyState read_reply(Line *line) {
    for (const Reply *reply = &line->in.reply;; incoming_pass(&line->in, &line->spares)) {
        ReplyState state = incoming_parse(&line->in, &line->spares);
        if (state != REPLY_WHOLE) {
            return state;
        }
        if (!is_well_formed(line, reply)) {
            return REPLY_MALFORMED;
        }
        if (reply->status != NETWORK_STILL_WAITING) {
            return state;
        }
        keep_note(line, &reply->body);
    }
}

static void change_sockets(Line *line) {
    if (line->has_failed || line->next_socket >= 0) {
        drop_socket(line);
        line->socket = line->next_socket;
        line->next_socket = -1;
        line->heard_ns = now_ns();
        if (line->socket >= 0 && line->is_pending && !line->is_withdrawn) {
            send_call(line);
        }
    }
}

bool line_has_answer(Line *line, Answer *answer) {
    if (line->is_watched || !line->is_pending) {
        return false;
    }
    ReplyState state = read_reply(line);
    if (state == REPLY_WHOLE) {
        const Reply *reply = &line->in.reply;
        *answer = (Answer){reply->status, reply->body.start, (int32_t)reply->body.bytes};
        if (is_left(&line->unsent)) {
            line_cut(line);
        }
        line->heard_ns = now_ns();
        forget_call(line);
        return true;
    }
    if (state != REPLY_UNFINISHED) {
        line_cut(line);
        drop_socket(line);
        return state == REPLY_TOO_LARGE
                   ? refuse(line, answer, COMMAND_HOST_ERROR, "this process has no memory for the store's reply")
                   : refuse(line, answer, NETWORK_HOST_LOST, "the store's gateway has sent a malformed reply");
    }
    bool is_lost = line->socket < 0 || line->has_failed || line->next_socket >= 0;
    change_sockets(line);
    if (is_lost && line->is_withdrawn) {
        return refuse(line, answer, NETWORK_HOST_LOST, "the connection was lost");
    }
    send_interrupt_if_due(line);
    return false;
}

Buffer line_take_payload(Line *line) {
    Buffer payload = line->in.reply.payload;
    line->in.reply.payload = (Buffer){0};
    return payload;
}

void line_recycle(Line *line, Buffer *payload) { buffer_give_back(line->is_closed ? NULL : &line->spares, payload); }

/* Without the GIL. It also comes back once the call has been sent, if an interrupt is to follow. */
static void watch(Line *line, int64_t until_ns, bool is_interrupt_due) {
    while (!line->has_failed && incoming_needs_bytes(&line->in) && (!is_interrupt_due || is_left(&line->unsent))) {
        int64_t left_ns = until_ns - now_ns();
        struct pollfd watched[] = {{.fd = line->socket, .events = POLLIN | (is_left(&line->unsent) ? POLLOUT : 0)},
                                   {.fd = line->bell, .events = POLLIN}};
        struct timespec left = {Py_MAX(left_ns, 0) / SECOND_NS, Py_MAX(left_ns, 0) % SECOND_NS};
        if (ppoll(watched, 2, &left, NULL) <= 0) {
            return;
        }
        short events = watched[0].revents;
        if (((events & POLLOUT) && !send_some(line->socket, &line->unsent)) ||
            ((events & ~POLLOUT) && !receive_some(line->socket, &line->in))) {
            line->has_failed = true;
        }
        if (watched[1].revents != 0) {
            eventfd_read(line->bell, &(eventfd_t){0});
            return;
        }
        if (left_ns <= 0) {
            return;
        }
    }
}

typedef struct {
    const Line *line;
    uint32_t turns;
} Turn;

static bool has_turned(const void *turn) { return ((const Turn *)turn)->line->turns != ((const Turn *)turn)->turns; }

static void end_turn(Line *line) {
    line->turns++;
    ring_doorbell((char *)&line->doorbell);
}

void line_rest(Line *line, int64_t until_ns) {
    if (line->is_watched) {
        Turn turn = {line, line->turns};
        PyThreadState *thread = PyEval_SaveThread();
        idle_sleep((char *)&line->doorbell, until_ns, has_turned, &turn);
        PyEval_RestoreThread(thread);
    } else if (line->is_pending && line->next_socket < 0) {
        bool is_interrupt_due = line->interruption == INTERRUPT_DUE && line->socket >= 0;
        line->is_watched = true;
        PyThreadState *thread = PyEval_SaveThread();
        watch(line, until_ns, is_interrupt_due);
        PyEval_RestoreThread(thread);
        line->is_watched = false;
        end_turn(line);
        if (line->is_closed) {
            line_close(line);
        }
    }
}

void line_nudge(Line *line) {
    if (line->is_watched) {
        eventfd_write(line->bell, 1);
    }
    end_turn(line);
}

void line_cut(Line *line) {
    if (line->socket >= 0) {
        shutdown(line->socket, SHUT_RDWR);
        line->has_failed = true;
    }
}

void line_close(Line *line) {
    line->is_closed = true;
    close_descriptor(&line->next_socket);
    if (line->is_watched) {
        line_nudge(line);
        return;
    }
    drop_socket(line);
    close_descriptor(&line->bell);
    spares_free(&line->spares);
    forget_call(line);
}

void line_disown(Line *line) {
    line->is_closed = true;
    line->is_watched = false;
    close_descriptor(&line->socket);
    close_descriptor(&line->next_socket);
    close_descriptor(&line->bell);
}
