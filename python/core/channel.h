/* One client's file and its place among the store's clients. Plain C: nothing here knows of Python. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "layout.h"
#include "words.h"

typedef struct {
    char *control;
    char *file;  /* The start of the file. It never moves, since threads watch it without the GIL. */
    char *whole; /* All of the file. It moves as the file grows. */
    int64_t file_bytes;
    int file_descriptor;
    int lock_descriptor;
    int place;
    int32_t epoch;
    int32_t reply_limit;
    uint64_t ring_tail;
    int64_t number; /* Of the last call. */
} Channel;

/* These two return 0 or an errno. A store with no free place gives EUSERS. */
int channel_open(Channel *channel, int directory_descriptor, char *control);
int channel_make_room(Channel *channel, size_t command_bytes);

void channel_send(Channel *channel, int kind, const char *command, size_t command_bytes);
/* No host begins the last call from now on, wherever it finds it. One may have applied it already. */
void channel_withdraw(Channel *channel);
bool channel_has_reply(const Channel *channel, int64_t number);
/* Returns whether a new host has taken over, in which case the last call must be sent again. */
bool channel_join_epoch(Channel *channel);

/* Shows the host which core this thread is on, and returns whether the sequencer was last on it too. */
bool channel_shares_core(const Channel *channel);

bool channel_has_host_stopped(const Channel *channel);
bool channel_is_host_alive(const Channel *channel);
bool channel_is_dismissed(const Channel *channel);
bool channel_is_forgotten(const Channel *channel);

/* The reason is why the client gives up; NULL if it has finished its work. */
void channel_say_farewell(Channel *channel, const char *reason, size_t reason_bytes);
void channel_close_descriptors(Channel *channel);
void channel_unmap(Channel *channel);
