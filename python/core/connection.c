#include "connection.h"

bool require_open(const Connection *connection) {
    if (connection->state != CONNECTION_OPEN) {
        raise_bad_input(connection->state == CONNECTION_CLOSED
                            ? "the store is closed"
                            : "this batch belongs to the process that took it, and not to its forked child");
    }
    return connection->state == CONNECTION_OPEN;
}

void nudge(Connection *connection) {
    connection->events++;
    if (connection->line != NULL) {
        line_nudge(connection->line);
    } else {
        ring_doorbell(connection->channel.file + CHANNEL_DOORBELL);
    }
}
