/** Listeners, connection records, and the part of an endpoint's life that both transports share. */
@NullMarked
package dev.weft.cm.connection;

import org.jspecify.annotations.NullMarked;
