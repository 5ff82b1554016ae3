/** Management datagrams: the common header, and the connection manager's messages. */
@NullMarked
package dev.weft.wire.mad;

import org.jspecify.annotations.NullMarked;
