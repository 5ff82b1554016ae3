/** Ethernet's addresses. */
@NullMarked
package dev.weft.wire.ethernet;

import org.jspecify.annotations.NullMarked;
