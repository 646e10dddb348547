/* One turn of the node's loop. It calls down into every other file, and none calls back. */
#include "node/node_internal.h"

void qapla_node_serve(qapla_node *node) {
    qapla_console_serve(node);
    qapla_watch_serve(node);
    qapla_button_serve(node);
    qapla_reporting_serve(node);
    qapla_learning_serve(node);
    qapla_node_adopt_changes(node);
    qapla_klingon_serve(node);
    if (node->settings.role == QAPLA_ROLE_RECEIVER)
        qapla_receiver_listen(node);
}

qapla_sleep qapla_node_run(qapla_node *node) {
    node->port->board.feed_watchdog(node->port->board.context);
    if (qapla_node_reading_due_in_ms(node) == 0)
        qapla_node_read(node);
    qapla_node_serve(node);
    return qapla_node_rest(node);
}
