#include "guard.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define LAST_WORDS_S 5

static const char EXPLANATION[] =
    "headrace: this process wrote to a read-only array of a store, which other readers share.\n"
    "The write was stopped and the process ends; the batches that it held go to other workers.\n"
    "The usual cause is an in-place operation on a tensor from torch.as_tensor, torch.from_numpy or DLPack.\n"
    "Copy first, with batch.torch(), tensor.clone() or array.copy(). PYTHONFAULTHANDLER=1 shows the line.\n";

/* Reused and never freed, since the handler walks the list on any thread, with no lock. */
struct Guard {
    _Atomic uintptr_t start;
    _Atomic size_t bytes; /* 0 if unused. */
    Guard *next;
};

static Guard *_Atomic guards;
static struct sigaction previous;

static bool is_guarded(uintptr_t address) {
    for (Guard *guard = guards; guard != NULL; guard = guard->next) {
        size_t bytes = guard->bytes;
        if (address - guard->start < bytes) {
            return true;
        }
    }
    return false;
}

/* A handler that was installed later, such as faulthandler's, passes a fault on by raising the signal anew, with no
 * address. Linux still puts that of the thread's last fault in the context. */
static uintptr_t fault_address(const siginfo_t *info, const ucontext_t *context __attribute__((unused))) {
    if (info->si_code > 0) {
        return (uintptr_t)info->si_addr;
    }
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_CR2];
#elif defined(__aarch64__)
    return (uintptr_t)context->uc_mcontext.fault_address;
#else
    return 0;
#endif
}

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_on(int number, siginfo_t *info, void *context) {
    if (!is_handler(&previous)) {
        sigaction(number, &previous, NULL);
        raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context) {
    static atomic_flag is_explained = ATOMIC_FLAG_INIT;
    if (!is_guarded(fault_address(info, context))) {
        pass_on(number, info, context);
        return;
    }
    if (atomic_flag_test_and_set(&is_explained)) {
        sleep(LAST_WORDS_S); /* The threads of one operation fault together, and must not cut the first one short. */
    } else {
        (void)!write(STDERR_FILENO, EXPLANATION, sizeof EXPLANATION - 1);
        pass_on(number, info, context); /* For its traceback. Should it return, the write would fault for ever. */
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* A handler that has displaced this one passes faults on to it, so going in front again would make a loop. */
static void install_handler(void) {
    static bool was_installed;
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    if (!was_installed || !is_handler(&action)) {
        was_installed = true;
        previous = action;
        /* The mask and the other flags stay, so that the previous handler runs as it asked to. */
        action.sa_sigaction = on_fault;
        action.sa_flags |= SA_SIGINFO;
        sigaction(SIGSEGV, &action, NULL);
    }
}

Guard *guard_start(const char *start, size_t bytes) {
    Guard *guard = guards;
    while (guard != NULL && guard->bytes != 0) {
        guard = guard->next;
    }
    if (guard == NULL) {
        guard = calloc(1, sizeof(Guard));
        if (guard == NULL) {
            return NULL;
        }
        guard->next = guards;
        guards = guard;
    }
    guard->start = (uintptr_t)start;
    guard->bytes = bytes;
    install_handler();
    return guard;
}

void guard_end(Guard **guard) {
    if (*guard != NULL) {
        (*guard)->bytes = 0;
        *guard = NULL;
    }
}
