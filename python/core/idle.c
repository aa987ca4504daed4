#include "idle.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "layout.h"
#include "words.h"

#define MAX_SPINS 512
#define MAX_SPIN_HALVINGS 6
#define YIELDING_NS 200000
#define SHARED_CORE_YIELD_NS 2000
#define LOST_SLICE_YIELD_NS 500000
#define SHORTEST_BAN_NS (20 * MILLISECOND_NS)
#define LONGEST_BAN_NS (2 * SECOND_NS)
#define BAN_GROWTH 4
#define MOST_BAN_PER_LOSS 256
#define YIELDS_TO_FORGET_A_BAN 256

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

void ring_doorbell(char *doorbell) {
    atomic_thread_fence(memory_order_seq_cst);
    if (*SHARED(uint32_t, doorbell) != DOORBELL_AWAKE) {
        *SHARED(uint32_t, doorbell) = DOORBELL_AWAKE;
        syscall(SYS_futex, doorbell, FUTEX_WAKE, INT_MAX);
    }
}

bool idle_spin(const Idle *idle, Condition is_met, const void *context) {
    for (int spins = MAX_SPINS >> idle->spin_halvings; spins > 0; spins--) {
        if (is_met(context)) {
            return true;
        }
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
    return false;
}

static void ban_yields(Idle *idle, int64_t lost_ns, int64_t at_ns) {
    int64_t longest_ns = MIN(LONGEST_BAN_NS, MOST_BAN_PER_LOSS * lost_ns);
    int64_t grown_ns = BAN_GROWTH * MAX(idle->ban_ns, lost_ns);
    idle->ban_ns = MIN(MAX(grown_ns, SHORTEST_BAN_NS), longest_ns);
    idle->no_yield_until_ns = at_ns + idle->ban_ns;
    idle->yields_since_loss = 0;
}

/* A slow yield means that somebody else wants this core, and spinning would only delay them. If they keep it for a
 * whole time slice, sleeping is better than yielding, since a sleeper is run as soon as it is woken. */
static int64_t yield_and_learn(Idle *idle, int64_t start_ns) {
    sched_yield();
    int64_t end_ns = now_ns();
    int halvings = idle->spin_halvings + (end_ns - start_ns > SHARED_CORE_YIELD_NS ? 1 : -1);
    if (halvings >= 0 && halvings <= MAX_SPIN_HALVINGS) {
        idle->spin_halvings = halvings;
    }
    if (end_ns - start_ns > LOST_SLICE_YIELD_NS) {
        ban_yields(idle, end_ns - start_ns, end_ns);
    } else if (idle->ban_ns != 0 && ++idle->yields_since_loss == YIELDS_TO_FORGET_A_BAN) {
        idle->ban_ns = 0;
    }
    return end_ns;
}

bool idle_yield(Idle *idle, bool shares_core, Condition is_met, const void *context) {
    int64_t at_ns = now_ns();
    int64_t until_ns = at_ns + YIELDING_NS;
    while (at_ns < until_ns && at_ns >= idle->no_yield_until_ns) {
        int64_t start_ns = at_ns;
        at_ns = yield_and_learn(idle, start_ns);
        if (is_met(context)) {
            return true;
        }
        if (shares_core && at_ns - start_ns <= SHARED_CORE_YIELD_NS) {
            break;
        }
    }
    return false;
}

/* Each sleeper arms the bell with a value of its own. With one value for all, a second thread could arm it again just
 * after it rang, and the first would then go to sleep on a ring that it had missed. */
static uint32_t arm(char *doorbell) {
    static _Atomic uint32_t sleeps;
    uint32_t value = atomic_fetch_add(&sleeps, 1) << 1 | 1;
    *SHARED(uint32_t, doorbell) = value;
    return value;
}

void idle_sleep(char *doorbell, int64_t until_ns, Condition is_met, const void *context) {
    uint32_t armed = arm(doorbell);
    int64_t left_ns = until_ns - now_ns();
    if (left_ns > 0 && !is_met(context)) {
        syscall(SYS_futex, doorbell, FUTEX_WAIT, armed, &(struct timespec){left_ns / SECOND_NS, left_ns % SECOND_NS});
    }
}
