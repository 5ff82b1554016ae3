/** The InfiniBand client: the CM's handshakes on QP 1. */
@NullMarked
package dev.weft.cm.ib;

import org.jspecify.annotations.NullMarked;
