/* Waiting for answers, with an eye on the timeout and on signals. What to make of a silent host is the watch's affair.
 */
#pragma once

#include "call.h"

bool await_answer(Connection *connection, Call *call, int64_t deadline_ns);
/* Like await_answer, and raises a refusal. */
bool perform(Connection *connection, Call *call, int64_t deadline_ns);
void await_sent(Connection *connection);
void await_ownerless(Connection *connection);
void await_current(Connection *connection);
void await_forgotten(Connection *connection);
