/* Waiting for another process: spin, then yield, then sleep on a doorbell. It follows the engine's SpinThenSleep
 * and Contention. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define FOREVER INT64_MAX

/* What yields have shown of who else wants this core. Zeroes are a valid start; threads may share one. */
typedef struct {
    _Atomic int spin_halvings;
    _Atomic int yields_since_loss;
    _Atomic int64_t ban_ns;
    _Atomic int64_t no_yield_until_ns;
} Idle;

typedef bool (*Condition)(const void *context);

int64_t now_ns(void);
void ring_doorbell(char *doorbell);

/* Returns whether the condition came true within a few microseconds. */
bool idle_spin(const Idle *idle, Condition is_met, const void *context);
/* The same, within a fraction of a millisecond, and leaving the core to whoever wants it. If that is the peer, it stops
 * at a yield that lets nobody run: Linux yields only within a scheduling group, such as a session. */
bool idle_yield(Idle *idle, bool shares_core, Condition is_met, const void *context);
/* Returns when the condition is true, the bell rings, a signal arrives or the time is up. */
void idle_sleep(char *doorbell, int64_t until_ns, Condition is_met, const void *context);
